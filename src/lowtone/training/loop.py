"""The loop that trains every model: seeded, stopped early on dev, and resumed where it was killed."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Literal, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from lowtone.errors import InputError
from lowtone.progress import log, progress
from lowtone.training.checkpoint import History, load_checkpoint, save_checkpoint, trained_state

Batch = TypeVar("Batch")

SECONDS_BETWEEN_CHECKPOINTS = 5.0


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    patience: int | None = None  # epochs without a better dev error before it stops
    weight_decay: float = 0.0  # decoupled, as in AdamW; 0 is plain Adam
    warmup: float = 0.1  # share of the run
    decay: Literal["none", "linear", "cosine"] = "linear"
    clip: float | None = 1.0  # largest gradient norm

    def rate(self, done: float) -> float:
        """The learning rate when a share `done` of the run has passed."""
        if done < self.warmup:
            return self.learning_rate * done / self.warmup
        left = (1 - done) / (1 - self.warmup)
        return (
            self.learning_rate * {"none": 1, "linear": left, "cosine": (1 - math.cos(math.pi * left)) / 2}[self.decay]
        )


class Objective(ABC, Generic[Batch]):
    """What a model family tells the loop."""

    @abstractmethod
    def batches(self, random: np.random.Generator) -> Sequence[Batch]:
        """One epoch's batches, as light descriptions such as indices. `backpropagate` loads them."""

    @abstractmethod
    def backpropagate(self, batch: Batch) -> Tensor:
        """Leave the gradients of the batch's loss in the parameters, and return that loss."""

    @abstractmethod
    def dev_error(self) -> float:
        """RMSE on dev. It is called in evaluation mode, without gradients."""

    @abstractmethod
    def ids(self, batch: Batch) -> Iterable[str]:
        """The interviews in a batch, to name them when the loss is not finite."""


def fit(
    network: nn.Module,
    objective: Objective[Batch],
    schedule: Schedule,
    *,
    seed: int,
    checkpoint: Path | None = None,
    label: str = "Training",
) -> History:
    """Train, and leave the network in evaluation mode with the weights of its best epoch.

    Each epoch is seeded on its own, so a resumed run ends exactly as an unbroken one.
    """
    optimizer = _optimizer(network, schedule)
    history, best = load_checkpoint(checkpoint, network, optimizer)
    if history.epochs:
        log.info(f"{label}: resuming after epoch {history.epochs}.")
    saved_at, saved_epochs = time.monotonic(), history.epochs
    with progress(None, label, total=schedule.epochs, done=history.epochs, unit="epoch") as bar:
        bar.bar_format = "{l_bar}{bar}| epoch {n:.1f}/{total}, at most {remaining} left{postfix}"
        while not history.finished(schedule.epochs, schedule.patience):
            random = np.random.default_rng([seed, history.epochs])
            torch.manual_seed(int(random.integers(2**63)))
            network.train()
            batches = objective.batches(random)
            losses = []
            for step, batch in enumerate(batches):
                rate = schedule.rate((history.epochs + (step + 0.5) / len(batches)) / schedule.epochs)
                losses.append(_step(objective, batch, optimizer, rate, schedule.clip))
                bar.update(min(1 / len(batches), schedule.epochs - bar.n))
            network.eval()
            with torch.no_grad():
                history.curve.append((float(np.mean(losses)), float(objective.dev_error())))
            if history.best_epoch == history.epochs:
                best = trained_state(network)
            bar.set_postfix_str(f"best dev RMSE {history.best_error:.3f}", refresh=False)
            if checkpoint and time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
                save_checkpoint(checkpoint, network, optimizer, history, best)
                saved_at, saved_epochs = time.monotonic(), history.epochs
    if checkpoint and history.epochs > saved_epochs:
        save_checkpoint(checkpoint, network, optimizer, history, best)
    network.load_state_dict(best, strict=False)
    network.eval()
    return history


def _step(
    objective: Objective[Batch], batch: Batch, optimizer: torch.optim.Optimizer, rate: float, clip: float | None
) -> float:
    optimizer.zero_grad(set_to_none=True)
    if not math.isfinite(loss := objective.backpropagate(batch).item()):
        raise InputError(
            f"The loss is not finite on {', '.join(dict.fromkeys(objective.ids(batch)))}. "
            "Check these interviews, or lower the rate with --set learning_rate=..."
        )
    if clip is not None:
        nn.utils.clip_grad_norm_([p for group in optimizer.param_groups for p in group["params"]], clip)
    for group in optimizer.param_groups:
        group["lr"] = rate * group["rate_factor"]
    optimizer.step()
    return loss


def _optimizer(network: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    """A parameter may carry `no_weight_decay`, and a `rate_factor` on the learning rate. Vectors are never decayed."""
    groups: dict[tuple[bool, float], list[nn.Parameter]] = {}
    for parameter in network.parameters():
        if parameter.requires_grad:
            decayed = parameter.ndim > 1 and not getattr(parameter, "no_weight_decay", False)
            groups.setdefault((decayed, getattr(parameter, "rate_factor", 1.0)), []).append(parameter)
    return torch.optim.AdamW(
        [
            {"params": parameters, "weight_decay": schedule.weight_decay * decayed, "rate_factor": factor}
            for (decayed, factor), parameters in groups.items()
        ],
        fused=True,
    )
