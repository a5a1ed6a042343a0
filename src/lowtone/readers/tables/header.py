"""Which row of a table holds its headings, and what they are."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import zip_longest

from lowtone.study.study import column_key

HEADER_WITHIN = 30  # rows; titles and export details may stand above it
NumberedRows = list[tuple[int, list[str]]]


def find_header(rows: NumberedRows, keys: Collection[str]) -> int:
    """Of the first rows, the earliest with the most expected headings, words for cells, and the table's width."""
    top = [cells for _, cells in rows[:HEADER_WITHIN]]
    filled = [sum(map(bool, cells)) for cells in top]
    usual = sorted(filled)[len(filled) * 3 // 4]

    def rank(index: int) -> tuple[int, bool, bool, int]:
        is_wide = filled[index] > usual / 2
        has_numbers = 4 * sum(cell[:1].isdigit() for cell in top[index]) > filled[index]
        return hits(top[index], keys) * is_wide, is_wide and not has_numbers, filled[index] >= 0.75 * usual, -index

    best = max(range(len(top)), key=rank)
    # Of tables that were pasted together, a lower one may have more columns.
    return next((index for index in range(best - 1) if Headings(top[index]).again_in(top[best])), best)


class Headings:
    """A table that was pasted below another may bring its columns in another order or spelling, or further ones."""

    def __init__(self, header: Sequence[str]) -> None:
        self.columns = dict.fromkeys(filter(None, header))
        self._first = next(iter(self.columns), "").casefold()
        self._by_key = {column_key(name): name for name in reversed(self.columns)}
        self.read_by(header)

    def read_by(self, header: Sequence[str]) -> None:
        self.named = [
            (index, name if name in self.columns else self._by_key.setdefault(column_key(name), name))
            for index, name in enumerate(header)
            if name
        ]
        self.columns |= dict.fromkeys(name for _, name in self.named)
        self.width = self.named[-1][0] + 1

    def again_in(self, cells: Sequence[str]) -> bool:
        """The row holds the first heading and another, and no number."""
        if self._first not in map(str.casefold, cells) or any(c[:1].isdigit() and c not in self.columns for c in cells):
            return False
        return (
            len({key for cell in cells if any(map(str.isalpha, cell)) and (key := column_key(cell)) in self._by_key})
            > 1
        )


def with_bands(headings: list[str], above: list[str], keys: Collection[str]) -> list[str]:
    """Headings that repeat are told apart by the merged cells above them: `Baseline` over `PHQ-9` and `GAD-7`."""
    under, band = [], ""
    for cell, heading in zip_longest(above[: len(headings)], headings, fillvalue=""):
        band = cell or band
        under.append((band, heading))
    places = Counter(heading for band, heading in set(under) if band and heading)
    telling = {band for band, heading in under if band and places[heading] > 1}
    return [
        f"{band} {heading}" if heading and band in telling and column_key(heading) not in keys else heading
        for band, heading in under
    ]


def hits(cells: Sequence[str], keys: Collection[str]) -> int:
    return len({key for cell in cells if len(cell) < 80 and (key := column_key(cell)) in keys}) if keys else 0
