"""Numbers and times, as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Literal

Mark = Literal[".", ","]

CLOCK = r"\d{1,3}:\d{1,2}(?::\d{1,2})?(?:[.,]\d{1,9})?"

_GROUPS = r"[1-9]\d{0,2}(?:%s\d{3})+"
_WITH_MARK: dict[Mark, re.Pattern[str]] = {
    ".": re.compile(rf"[+-]?(?=\.?\d)(?:\d*|{_GROUPS % '[, ’]'})(?:\.\d*)?(?:[eE][+-]\d{{1,2}})?", re.ASCII),
    ",": re.compile(rf"[+-]?(?=,?\d)(?:\d*|{_GROUPS % '[. ’]'})(?:,\d+)?(?:[eE][+-]\d{{1,2}})?", re.ASCII),
}
_PLAIN = {".": str.maketrans("", "", ", ’"), ",": str.maketrans(",", ".", ". ’")}
_LONGEST_NUMBER = 40


def parse_number(cell: str, mark: Mark | None = None) -> float | None:
    """None for what is not a number, and for `1,234` where the decimal `mark` is not known."""
    readings = _readings(cell)
    if len(set(readings.values())) > 1:
        return readings[mark] if mark else readings["."] if "." in cell else None
    return next(iter(readings.values()), None)


def decimal_mark(cells: Iterable[str]) -> Mark | None:
    """The mark of those numbers that can be read in one way only, if they agree."""
    marks = {mark for cell in cells if "," in cell or "." in cell if len(r := _readings(cell)) == 1 for mark in r}
    return marks.pop() if len(marks) == 1 else None


def with_decimal_point(cells: Sequence[str], mark: Mark | None = None) -> list[str]:
    """A column with its numbers in one spelling. Other text, and codes such as `007`, stay as they are."""
    mark = decimal_mark(cells) or mark
    numbers = (None if cell.isascii() and cell.isdigit() else parse_number(cell, mark) for cell in cells)
    return [cell if number is None else f"{number:.15g}" for cell, number in zip(cells, numbers, strict=True)]


def parse_clock(text: str) -> float | None:
    """`1:02:03.5`, `00:01:02,500` or `1:02` (minutes and seconds), in seconds."""
    if not re.fullmatch(CLOCK, text):
        return None
    parts = text.replace(",", ".").split(":")
    return round(sum(float(part) * 60**power for power, part in enumerate(reversed(parts))), 6)


def _readings(cell: str) -> Mapping[Mark, float]:
    return _short_readings(cell) if len(cell) <= _LONGEST_NUMBER else {}


@lru_cache(maxsize=2**13)  # a column is gone through several times
def _short_readings(cell: str) -> Mapping[Mark, float]:
    cell = cell.replace("'", "’")
    if not cell.isascii():
        cell = "".join(c if c in "¹²³" else unicodedata.normalize("NFKC", c) for c in cell).replace("−", "-")
    return {
        mark: float(cell.translate(_PLAIN[mark])) for mark, pattern in _WITH_MARK.items() if pattern.fullmatch(cell)
    }
