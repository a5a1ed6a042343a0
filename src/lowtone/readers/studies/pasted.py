"""Tables that were pasted side by side, each with its own ids, so that a row may hold two people."""

from collections import Counter
from collections.abc import Iterator

from lowtone.errors import InputError
from lowtone.readers.names.tokens import loose
from lowtone.readers.studies.headings import heading_words
from lowtone.readers.tables.table import Table
from lowtone.readers.text import quoted

# A heading with any other word, such as `Partner ID`, is of something else.
_ID_WORDS = {"id", "no", "nr", "number", "code", "study", "record", "participant", "patient", "subject", "pt"}


def require_aligned(table: Table, column: str) -> None:
    """Refuse a table in which another column holds the ids of this `column` in other rows."""
    ids: list[str] = []
    for name, cells, is_apart in _other_ids(table, column):
        ids = ids or list(map(loose, table.cells(column)))
        others = list(map(loose, cells))
        ours, theirs = Counter(filter(None, ids)), Counter(filter(None, others))
        shared = ours.keys() & theirs.keys()
        if all(map(str.isdecimal, shared)):  # other numbers, too, lie between the first id and the last
            is_block = is_apart and 5 * len(shared) >= 4 * max(len(theirs), theirs.total() * len(ours) / len(ids))
        else:  # a column of people gives an id to more rows than have it
            is_block = 2 * len(shared) >= len(theirs) and (is_apart or all(theirs[own] <= ours[own] for own in shared))
        clashes = (at for at, other in enumerate(others) if other in shared and ids[at] not in ("", other))
        if len(shared) > 1 and is_block and (at := next(clashes, None)) is not None:
            raise InputError(
                f"{table.place(at)} has {quoted(table.rows[at][column])} under {quoted(column)} and "
                f"{quoted(cells[at])} under {name}, as if two tables were pasted side by side. Put each person's "
                "values on one row. If that column holds something else, say so in its heading."
            )


def _other_ids(table: Table, column: str) -> Iterator[tuple[str, list[str], bool]]:
    """The columns that may hold ids, and whether a blank heading sets them apart."""
    header = list(table.header)
    if column not in header:
        return
    own, last = header.index(column), max(at for at, name in enumerate(header) if name)
    for at, name in enumerate(header[:last]):
        is_apart = not all(header[min(at, own) : max(at, own) + 1]) and at > 0  # R and pandas number the rows first
        if not name and at in table.unheaded:
            yield "no heading", [table.unheaded[at].get(row, "") for row in range(len(table.rows))], is_apart
        elif abs(at - own) > 1 and (words := set(filter(str.isalpha, heading_words(name)))) and words <= _ID_WORDS:
            yield quoted(name), table.cells(name), is_apart
