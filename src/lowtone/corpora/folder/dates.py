"""Cells as calendar days."""

from collections.abc import Sequence
from datetime import date

from lowtone.readers.visits import read_visits


def read_days(cells: Sequence[str]) -> list[date | None]:
    """None for a cell that is no date. Raises InputError where day and month cannot be told apart."""
    return [_day(text or "") for text in read_visits(cells)]


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text[:10]) if text[4:5] == "-" else None
    except ValueError:
        return None
