"""A small network on a pretrained encoder, from a file that names it."""

from collections.abc import Callable
from pathlib import Path

from safetensors import safe_open

from lowtone.features.chances import logistic
from lowtone.features.instance import Array
from lowtone.features.text.encoders import Encoder, load_encoder


def open_heads(path: Path, *, adapts: bool = False) -> tuple[Encoder, Callable[[Array], Array]]:
    """The encoder, and the function from its vectors to logits.

    With `adapts`, the file updates the encoder's own weights. Without, it has a hidden layer.
    """
    with safe_open(path, "numpy") as file:
        about = file.metadata()
        *hidden, (slopes, offsets) = (
            [file.get_tensor(f"{layer}.{part}").astype("float32") for part in ("weight", "bias")]
            for layer in (["head"] if adapts else ["hidden", "head"])
        )

    def logits(vectors: Array) -> Array:
        for weight, bias in hidden:
            sums = vectors @ weight.T + bias
            vectors = sums * logistic(sums)
        return vectors.astype(float) @ slopes.T + offsets

    return load_encoder(about["encoder"], about["revision"], adapter=path if adapts else None), logits
