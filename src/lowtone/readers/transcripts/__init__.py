"""Transcripts, one format a module."""

from lowtone.readers.transcripts.cleaning import clean_text
from lowtone.readers.transcripts.formats import read_transcript
from lowtone.readers.transcripts.joining import read_transcripts
from lowtone.readers.transcripts.table import transcript_csv

__all__ = ["clean_text", "read_transcript", "read_transcripts", "transcript_csv"]
