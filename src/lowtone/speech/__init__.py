"""Voice activity, who spoke when, and recognition. Importing this package does not import torch."""

from lowtone.speech.catalogue import fetch_models
from lowtone.speech.completion import complete_transcripts

__all__ = ["complete_transcripts", "fetch_models"]
