"""Metrics, intervals, evidence checks and audits, and the evaluation of a trained model."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lowtone.evaluation.trained import evaluate

__all__ = ["evaluate"]


def __getattr__(name: str) -> Any:
    """The statistics are usable without loading a model's libraries."""
    if name != "evaluate":
        raise AttributeError(name)
    from lowtone.evaluation.trained import evaluate

    return evaluate
