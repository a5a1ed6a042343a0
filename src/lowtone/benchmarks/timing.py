"""Interleaved timing, so that a machine's changing load falls on every contender alike."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

Job = Callable[[], object]


@dataclass(frozen=True)
class Row:
    """One line of the benchmark table. Each module of this package has `run() -> Iterator[Row]`."""

    job: str
    ours: float
    peer: str | None = None
    theirs: float | None = None
    unit: str = "s"
    megabytes: float | None = None  # peak memory, where the job had a process of its own


def race(specs: Mapping[str, Job], *, rounds: int = 3, warm_up: bool = True) -> dict[str, float]:
    """Each contender's best time in seconds."""
    best = dict.fromkeys(specs, float("inf"))
    for round_ in range(-1 if warm_up else 0, rounds):
        for name, job in specs.items():
            started = time.perf_counter()
            job()
            _wait_for_the_gpu()
            if round_ >= 0:
                best[name] = min(best[name], time.perf_counter() - started)
    return best


def raced_rows(job: str, specs: Mapping[str, Job], rounds: int) -> Iterator[Row]:
    """A row for each contender beside the one named "ours"."""
    times = race(specs, rounds=rounds)
    ours = times.pop("ours")
    return (Row(job, ours, peer, theirs) for peer, theirs in times.items())


def _wait_for_the_gpu() -> None:
    """Its work is only queued when a call returns."""
    if (torch := sys.modules.get("torch")) and torch.accelerator.is_available():
        torch.accelerator.synchronize()
