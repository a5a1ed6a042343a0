"""Cells that stand for the one above: those that are merged downwards, and ditto marks."""

import re
from collections.abc import Collection, Mapping, Sequence

from lowtone.readers.tables.header import NumberedRows
from lowtone.study import find_scale

Merges = Mapping[int, list[tuple[int, int]]]  # by first row, from 1: each one's first column, from 0, and last row

_DITTO = frozenset(
    spelling
    for mark in ('"', "“", "”", "„", "″", "’’", "〃", '-"-', "-//-", "ditto", "do.", "as above", "same as above")
    for spelling in (mark, mark.capitalize(), mark.upper())
)
_LONGEST_REPEATED = 60  # characters; a longer cell is a text
_SENTENCE = re.compile(r"\w \w.*[.?!…]$")
_SCORE_OR_SPEECH = re.compile(
    r"score|total|^sum|^(phq|gad|bdi|ham|hdrs|madrs)|"
    r"^(text|utterance|transcript(ion)?|speech|content|answer|question|response)$",
    re.IGNORECASE,
)


def never_repeated(headings: Sequence[str]) -> set[int]:
    """The columns of scores and speech, whose cells would be counted twice or given to somebody else."""
    return {at for at, heading in enumerate(headings) if _SCORE_OR_SPEECH.search(heading) or find_scale(heading)}


def with_merges_filled(rows: NumberedRows, merges: Merges, *, but: Collection[int] = ()) -> NumberedRows:
    """A cell that is merged downwards, such as an id beside a person's visits, holds for each of its rows."""
    filled: NumberedRows = []
    held: dict[int, tuple[str, int]] = {}
    for number, own in rows if merges else ():
        held = {column: (text, last) for column, (text, last) in held.items() if last >= number}
        cells = own + [""] * (max(held, default=0) + 1 - len(own))
        for column, (text, _) in held.items():
            cells[column] = cells[column] or text
        for column, last in merges.get(number, ()):
            if column < len(cells) and column not in but and _is_label(cells[column]):
                held[column] = cells[column], last
        filled.append((number, cells))
    return filled or rows


def fill_dittos(body: NumberedRows, *, but: Collection[int], typed: bool) -> None:
    """Unless the table was `typed` in a spreadsheet, `''` may be a program's empty text."""
    marks = _DITTO | {"''"} if typed else _DITTO
    above: list[str] = []
    for _, cells in body:
        if not marks.isdisjoint(cells):
            for column, (cell, upper) in enumerate(zip(cells, above, strict=False)):
                if cell in marks and column not in but and _is_label(upper):
                    cells[column] = upper
        above = cells


def _is_label(cell: str) -> bool:
    return 0 < len(cell) <= _LONGEST_REPEATED and not _SENTENCE.search(cell)
