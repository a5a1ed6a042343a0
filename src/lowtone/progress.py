"""Notices and progress, both on standard error. Neither ever holds interview text."""

import logging
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from tqdm import tqdm

T = TypeVar("T")

log = logging.getLogger("lowtone")


def progress(
    steps: Iterable[T] | None, label: str, *, total: float | None = None, done: float = 0, unit: str = "step"
) -> "tqdm[T]":
    """A bar with the time left. Quick jobs show none, and a log file gets a line now and then."""
    from tqdm import tqdm

    return tqdm(
        steps,  # type: ignore[arg-type]
        desc=label,
        total=total,
        initial=done,
        unit=unit,
        delay=2,
        leave=False,
        mininterval=0.2 if sys.stderr.isatty() else 15,
        maxinterval=60,
        disable=log.getEffectiveLevel() > logging.WARNING,
    )
