"""Which row of a table holds its headings, and what they are."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise, zip_longest

from lowtone.study import find_scale
from lowtone.study.study import column_key

HEADER_WITHIN = 30  # rows; titles and export details may stand above it
NumberedRows = list[tuple[int, list[str]]]

_ID = re.compile(r"(study|record|participant|patient|subject|pt)?(id|no|nr|number|code)?")
_NO_NUMBER = ("na", "n/a", "nan")


def _find_header(rows: NumberedRows, keys: Collection[str]) -> int:
    """Of the first rows, the earliest with the most expected headings, words for cells, and the table's width."""
    top = [cells for _, cells in rows[:HEADER_WITHIN]]
    filled = [sum(map(bool, cells)) for cells in top]
    usual = sorted(filled)[len(filled) * 3 // 4]

    def rank(index: int) -> tuple[int, bool, bool, int]:
        is_wide = filled[index] > usual / 2
        has_numbers = 4 * sum(cell[:1].isdigit() for cell in top[index]) > filled[index]
        hits = len(expected(top[index], keys))
        return hits * is_wide, is_wide and not has_numbers, filled[index] >= 0.75 * usual, -index

    best = max(range(len(top)), key=rank)
    # Of tables that were pasted together, a lower one may have more columns.
    return next((index for index in range(best - 1) if Headings(top[index]).again_in(top[best])), best)


def find_headings(rows: NumberedRows, keys: Collection[str]) -> tuple[int, list[str]]:
    """The place of the last row of headings, and the headings, which may take two rows."""
    at = _find_header(rows, keys)
    if at and sum(map(bool, upper := rows[at - 1][1])) > 1 and expected(upper, keys):
        at -= _is_second_row(rows[at][1], upper)
    headings, above = rows[at][1], rows[at - 1][1] if at else []
    if rows[at + 1 :] and _is_second_row(rows[at + 1][1], headings):
        at, above = at + 1, headings
        headings = [own or other for own, other in zip_longest(rows[at][1], above, fillvalue="")]
    return at, _with_bands(headings, above, keys)


def _is_second_row(cells: list[str], first: list[str]) -> bool:
    """`GAD-7` and `PHQ-9` under `Baseline` and a blank, with nothing under `ID`."""
    pairs = [pair for pair in zip_longest(first, cells, fillvalue="") if any(pair)]
    words = list(filter(None, cells))
    fills_gaps = not pairs[0][1] and not all(upper for upper, _ in pairs)
    are_headings = fills_gaps and (len(set(words)) < len(words) or any(map(find_scale, words)))
    return are_headings and all(word[0].isalpha() for word in words)


class Headings:
    """A table that was pasted below another may bring its columns in another order or spelling, or further ones."""

    def __init__(self, header: Sequence[str], body: NumberedRows | None = None) -> None:
        self.columns = dict.fromkeys(filter(None, header))
        self._first = next(iter(self.columns), "")
        self._by_key = {key(name): name for key in (total_key, column_key) for name in reversed(self.columns)}
        top = [cells for _, cells in (body or [])[:HEADER_WITHIN]]
        columns = (list(filter(None, column)) for column in zip_longest(*top))
        self._numeric = [at for at, own in enumerate(columns) if 2 * sum(c[0].isdigit() for c in own) >= len(own) > 0]
        self.read_by(header)

    def read_by(self, header: Sequence[str]) -> None:
        self.named = [(index, self._known_as(name)) for index, name in enumerate(header) if name]
        (index, first), names = self.named[0], {name for _, name in self.named}
        if self._first not in names and all(_ID.fullmatch(column_key(name)) for name in (first, self._first)):
            self.named[0] = index, self._first
        self.columns |= dict.fromkeys(name for _, name in self.named)
        self.width = self.named[-1][0] + 1
        self.gaps = [index for index, name in enumerate(header[: self.width]) if not name]

    def again_in(self, cells: Sequence[str]) -> bool:
        """With no number in it, the row holds the first heading and another, or a new scale's name for a number."""
        for cell in cells:
            if cell[:1].isdigit() and cell not in self.columns:
                return False
        has_first = self._first.casefold() in map(str.casefold, cells)
        if not has_first and not self._numeric:
            return False
        words = {at: cells[at] for at in self._numeric if at < len(cells) and cells[at][:1].isalpha()}
        if not has_first:
            moved = (word for at, word in words.items() if (at, self._by_key.get(total_key(word))) not in self.named)
            return any(map(find_scale, moved))
        known = {key for cell in cells if any(map(str.isalpha, cell)) and (key := column_key(cell)) in self._by_key}
        return len(known) > 1 or not set(map(str.casefold, words.values())) <= {*_NO_NUMBER, self._first.casefold()}

    def _known_as(self, name: str) -> str:
        if name in self.columns:
            return name
        return self._by_key.setdefault(column_key(name), self._by_key.get(total_key(name), name))


def total_key(heading: str) -> str:
    """`PHQ-9 total` is `PHQ9`."""
    key = column_key(heading)
    return re.sub("total|score|sum", "", key) if find_scale(heading) else key


def _with_bands(headings: list[str], above: list[str], keys: Collection[str]) -> list[str]:
    """Headings that repeat are told apart by the merged cells above them: `Baseline` over `PHQ-9` and `GAD-7`."""
    under, band = [], ""
    for cell, heading in zip(_at_first_columns(above, headings), headings, strict=True):
        band = cell or band
        under.append((band, heading))
    places = Counter(heading for band, heading in set(under) if band and heading)
    telling = {band for band, heading in under if band and places[heading] > 1}
    return [
        f"{band} {heading}" if heading and band in telling and column_key(heading) not in keys else heading
        for band, heading in under
    ]


def _at_first_columns(above: list[str], headings: list[str]) -> list[str]:
    """A name that is not merged may stand over the middle or the last of its columns. Blanks where that is unclear."""
    bands, counts = (above + [""] * len(headings))[: len(headings)], Counter(filter(None, headings))
    groups: list[dict[str, int]] = []  # of the headings that repeat, with their places
    for at, heading in enumerate(headings):
        if counts[heading] > 1:
            if not groups or heading in groups[-1]:
                groups.append({})
            groups[-1][heading] = at
    spans = [range(min(group.values()), max(group.values()) + 1) for group in groups]
    if not spans or any(bands[span.start] for span in spans):
        return bands
    names = [[bands[at] for at in span if bands[at]] for span in spans]
    if any(len(own) != 1 for own in names):
        is_late = not any(bands[: spans[0].start]) and any(bands[: spans[1].start])
        return [""] * len(bands) if is_late else bands
    if any(any(headings[one.stop : other.start]) for one, other in pairwise(spans)):
        return [""] * len(bands)
    for span, own in zip(spans, names, strict=True):
        bands[span.start : span.stop] = own * len(span)
    return bands


def expected(cells: Sequence[str], keys: Collection[str]) -> set[str]:
    return {key for cell in cells if len(cell) < 80 and (key := column_key(cell)) in keys} if keys else set()
