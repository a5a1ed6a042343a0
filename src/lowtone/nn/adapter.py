"""A pretrained network's weights with an adapter's updates."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor

from lowtone.errors import InputError


class Adapted(Mapping[str, Tensor]):
    """`weights` plus the file's `NAME.up @ NAME.down`, or its tensor called `NAME`. `head.*` is not read.

    Each sum is made when it is asked for, so that a second copy of the whole network is never held.
    """

    def __init__(self, weights: Mapping[str, Tensor], adapter: Path) -> None:
        self._weights, self._updates = weights, load_file(adapter)
        for key, update in self._updates.items():
            if key.startswith("head.") or key.endswith(".down"):
                continue
            name = key.removesuffix(".up")
            shape = update.shape if name == key else (len(update), self._updates[f"{name}.down"].shape[1])
            if name not in weights or weights[name].shape != shape:
                raise InputError(f"{adapter} was made for another encoder: this one has no such weight as '{name}'.")

    def __getitem__(self, name: str) -> Tensor:
        weight, updates = self._weights[name], self._updates
        if f"{name}.up" in updates:
            return weight.float().addmm(updates[f"{name}.up"].float(), updates[f"{name}.down"].float())
        return weight.float() + updates[name] if name in updates else weight

    def __iter__(self) -> Iterator[str]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)
