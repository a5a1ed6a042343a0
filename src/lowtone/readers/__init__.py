"""Studies, recordings, transcripts and tables as users have them, and the checks that need no model."""

from lowtone.readers.inputs import load_inputs
from lowtone.readers.manifest import load_study
from lowtone.readers.options import ReadOptions

__all__ = ["ReadOptions", "load_inputs", "load_study"]
