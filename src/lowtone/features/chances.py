"""From logits to chances, without overflow and without importing SciPy or torch."""

import numpy as np

from lowtone.features.instance import Array


def logistic(logits: Array) -> Array:
    return (1 + np.tanh(logits / 2)) / 2


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)


def ramp(values: Array, start: float, end: float) -> Array:
    """From 0 at `start` to 1 at `end`: a threshold across which nothing jumps."""
    return ((values - start) / (end - start)).clip(0, 1)
