"""A run's weights, optimiser and history in one safetensors file."""

import hashlib
import json
import math
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from lowtone.progress import log
from lowtone.storage import atomic_file

Weights = dict[str, Tensor]


@dataclass
class History:
    curve: list[tuple[float, float]] = field(default_factory=list)  # training loss and dev error of each epoch

    @property
    def epochs(self) -> int:
        return len(self.curve)

    @property
    def best_epoch(self) -> int:
        """Counted from 1."""
        errors = [error if math.isfinite(error) else math.inf for _, error in self.curve]
        return errors.index(min(errors)) + 1

    @property
    def best_error(self) -> float:
        return self.curve[self.best_epoch - 1][1]

    def finished(self, epochs: int, patience: int | None) -> bool:
        stalled = patience is not None and self.epochs > 0 and self.epochs - self.best_epoch >= patience
        return stalled or self.epochs >= epochs


def trained_state(network: nn.Module) -> Weights:
    """A copy of what training changes; frozen parameters are left out."""
    frozen = {name for name, parameter in network.named_parameters() if not parameter.requires_grad}
    return {
        name: value.to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, value in network.state_dict().items()
        if name not in frozen
    }


def save_checkpoint(
    path: Path, network: nn.Module, optimizer: torch.optim.Optimizer, history: History, best: Weights
) -> None:
    tensors = {f"now/{name}": value for name, value in trained_state(network).items()}
    tensors |= {f"best/{name}": value for name, value in best.items()}
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value.cpu().contiguous() for name, value in moments.items()}
    curve = json.dumps(history.curve)
    with atomic_file(path, overwrite=True) as draft:
        draft.write_bytes(save(tensors, {"curve": curve, "sha256": _checksum(curve, tensors)}))


def load_checkpoint(path: Path | None, network: nn.Module, optimizer: torch.optim.Optimizer) -> tuple[History, Weights]:
    """Put the network and optimiser back as they were. With no usable checkpoint, the history is empty."""
    if path is None or not path.exists():
        return History(), {}
    try:
        with safe_open(path, "pt") as stored:
            facts = stored.metadata() or {}
            tensors = {key: stored.get_tensor(key).clone() for key in stored.keys()}  # noqa: SIM118 (not a dict)
        if facts["sha256"] != _checksum(facts["curve"], tensors):
            raise ValueError("wrong checksum")
    except (SafetensorError, ValueError, KeyError):
        log.warning(f"{path.name} is damaged, so this stage starts again.")
        return History(), {}
    sections: dict[str, Weights] = {}
    for key, tensor in tensors.items():
        section, name = key.split("/", 1)
        sections.setdefault(section, {})[name] = tensor
    network.load_state_dict(sections.pop("now"), strict=False)
    best = sections.pop("best")
    moments = {int(index): values for index, values in sections.items()}
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
    return History([(loss, error) for loss, error in json.loads(facts["curve"])]), best


def _checksum(curve: str, tensors: Weights) -> str:
    return hashlib.sha256(curve.encode() + save(tensors)).hexdigest()
