"""Linear heads on a pretrained encoder, from a file that names it."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors import safe_open

from lowtone.features.instance import Array
from lowtone.features.text.encoders import Encoder, load_encoder


def open_heads(path: Path, *, adapts: bool = False) -> tuple[Encoder, Callable[[Array], Array]]:
    """The encoder, and the function from its vectors to logits. With `adapts`, the file also updates its weights."""
    with safe_open(path, "numpy") as file:
        about = file.metadata()
        slopes, offsets = (file.get_tensor(f"head.{part}").astype(float) for part in ("weight", "bias"))
    encoder = load_encoder(about["encoder"], about["revision"], adapter=path if adapts else None)
    return encoder, lambda vectors: vectors @ slopes.T + offsets


def logistic(logits: Array) -> Array:
    return (1 + np.tanh(logits / 2)) / 2


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)
