"""Notices and progress, both on standard error. Neither ever holds interview text."""

import logging
import sys
from collections.abc import Iterable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm

T = TypeVar("T")

log = logging.getLogger("lowtone")

# Whoever sets this to a list finds each new bar in it, as the web page does to show progress.
watched_bars: "ContextVar[list[tqdm[Any]] | None]" = ContextVar("watched_bars", default=None)


def progress(
    steps: Iterable[T] | None, label: str, *, total: float | None = None, done: float = 0, unit: str = "step"
) -> "tqdm[T]":
    """A bar with the time left. Quick jobs show none, and a log file gets a line now and then."""
    from tqdm import tqdm

    bar = tqdm(
        steps,
        desc=label,
        total=total,
        initial=done,
        unit=unit,
        delay=2,
        leave=False,
        position=None if sys.stderr.isatty() else 0,  # nested bars move the cursor, which a log file cannot
        mininterval=0.2 if sys.stderr.isatty() else 15,
        maxinterval=60,
        disable=log.getEffectiveLevel() > logging.WARNING,
    )
    if (watched := watched_bars.get()) is not None:
        watched.append(bar)
    return bar
