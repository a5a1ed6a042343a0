"""Linear heads on a pretrained encoder, from a file that names it."""

from collections.abc import Callable
from pathlib import Path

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
