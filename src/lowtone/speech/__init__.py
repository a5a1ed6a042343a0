"""Voice activity, who spoke when, and recognition. Importing this package does not import torch."""

from lowtone.speech.completion import complete_transcripts

__all__ = ["complete_transcripts"]
