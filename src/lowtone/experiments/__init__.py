"""`compare` and `reproduce`: many runs, here or on a cluster."""

from lowtone.experiments.comparing import compare
from lowtone.experiments.contenders import LanguageModel
from lowtone.experiments.reproducing import reproduce
from lowtone.experiments.results import load_comparison
from lowtone.experiments.session import Where

__all__ = ["LanguageModel", "Where", "compare", "load_comparison", "reproduce"]
