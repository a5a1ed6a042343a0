"""Speech that a transcript's table may hold outside the column and the tab that are read."""

from collections import Counter
from itertools import pairwise, zip_longest

from lowtone.errors import InputError
from lowtone.readers.tables.table import Table
from lowtone.readers.text import quoted, shown
from lowtone.readers.transcripts.notices import notify


def account_for_unread(table: Table, speaker: str | None) -> None:
    """Refuse a conversation that goes on in another tab, and tell of all else that was passed over."""
    names = {cell.casefold() for cell in table.cells(speaker) if cell} if table.other_tabs else set()
    for tab, rows in table.other_tabs.items():
        for column in zip_longest(*(cells[: len(table.header)] for _, cells in rows), fillvalue=""):
            speakers = [name for name in map(str.casefold, column) if name in names]
            turns = sum(one != other for one, other in pairwise(speakers))
            if 3 * turns >= len(rows) and max(Counter(speakers).values()) > 1:
                raise InputError(
                    f"{table.path}: the speakers also take turns in the tab {quoted(tab)}. Put the whole interview on "
                    "one tab or, if that tab is no part of it, hide it."
                )
    for note in table.notes:
        notify(*note)
    lost = [
        (at, cell) for cells in table.unheaded.values() for at, cell in cells.items() if any(map(str.isalpha, cell))
    ]
    if lost:
        message = (
            f"{table.place(min(lost)[0])}: {len(lost)} cell(s) under no heading are not read. If they are speech, move "
            "them to the column of text."
        )
        notify("warning", message + shown(cell for _, cell in lost))
