"""Manifests, score sheets and transcript tables, in whatever form they were saved. Every cell is text."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from lowtone.errors import InputError
from lowtone.readers import limits
from lowtone.readers.names.tokens import tokenise
from lowtone.readers.names.visit_words import find_marks
from lowtone.readers.tables.cells import Mark, decimal_mark, with_decimal_point
from lowtone.readers.tables.delimited import split_rows
from lowtone.readers.tables.header import Headings, NumberedRows, find_header, hits, with_bands
from lowtone.readers.tables.sheets import SHEET_READERS, SPSS_SUFFIXES, spss_labels
from lowtone.readers.tables.surveys import has_redcap_labels, numbered, qualtrics_header
from lowtone.readers.text import quoted, read_text, tidy
from lowtone.study import find_scale
from lowtone.study.study import column_key


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: list[dict[str, str]]
    row_numbers: list[int]  # as a spreadsheet shows them
    separator: str = ""  # empty for Excel and SPSS
    questions: Mapping[str, str] = field(default_factory=dict)  # by column; Qualtrics and SPSS keep them apart
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by column and code, from SPSS

    def place(self, index: int) -> str:
        return f"{self.path}, row {self.row_numbers[index]}"

    def find(self, *names: str) -> str | None:
        """The column with the first of these names that is there, whatever its case and punctuation."""
        for name in names:
            if found := name if name in self.columns else self._by_key.get(column_key(name)):
                return found
        return None

    def require(self, *names: str) -> str:
        if column := self.find(*names):
            return column
        raise InputError(
            f"{self.path} has no column '{names[0]}'. Add it, or rename one of its headings: "
            f"{', '.join(map(quoted, self.columns[:30]))}."
        )

    def cells(self, column: str | None) -> list[str]:
        """A column as it was written; blanks for None."""
        return [row[column] for row in self.rows] if column else [""] * len(self.rows)

    def values(self, column: str | None) -> list[str]:
        """A column of labels or attributes: its numbers get a decimal point. Never use it for ids."""
        cells = self.cells(column)
        # `1.234` stays a fraction unless its own column says otherwise; `1,234` takes its cue from the whole table.
        return with_decimal_point(cells, self._mark if any("," in cell for cell in cells) else None)

    @cached_property
    def _mark(self) -> Mark | None:
        found = decimal_mark(cell for row in self.rows for cell in row.values())
        return found or ("," if self.separator == ";" else None)

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {column_key(column): column for column in reversed(self.columns)}


def read_table(
    path: Path, *, encoding: str | None = None, expect: Collection[str] = (), visits_on_sheets: bool = False
) -> Table:
    """`expect` names headings that mark the header row, and the sheet where there are several.

    With `visits_on_sheets`, sheets that are named after visits are one table, with a column for the visit.
    """
    keys = {column_key(name) for name in expect}
    candidates = []
    for name, separator, rows in _sheets(Path(path), encoding):
        header = 0 if qualtrics_header([cells for _, cells in rows[:3]]) else find_header(rows, keys)
        headings = with_bands(rows[header][1], rows[header - 1][1], keys) if header else rows[header][1]
        below = [(rows[header][0], headings), *rows[header + 1 :]]
        candidates.append((hits(headings, keys), len(below), separator, below, name))
    if not candidates:
        raise InputError(f"{path} is empty. Export it again.")
    best = max(candidate[0] for candidate in candidates)
    chosen, *others = sorted((c for c in candidates if c[0] == best), key=lambda c: c[1] == 1)
    separator, rows = chosen[2:4]
    if visits_on_sheets and (visits := _one_for_each_visit({c[4]: c[3] for c in (chosen, *others) if c[1] > 1})):
        return make_table(Path(path), visits)
    if any(other[3][0][1] == rows[0][1] and other[1] > 1 for other in others):
        raise InputError(f"{path} has several sheets with the same headings. Put all rows on one sheet.")
    ours = _scores(rows) if others else {}
    for other in others:
        if both := [scale for scale, cells in _scores(other[3]).items() if ours.get(scale, cells) != cells]:
            raise InputError(
                f"{path} has several sheets with different {both[0]} scores. Put all rows on one sheet, with a column "
                "for the visit, or save the sheet that is meant as a file of its own."
            )
    table = make_table(Path(path), rows, separator)
    if table.path.suffix.lower() in SPSS_SUFFIXES:
        questions, value_labels = spss_labels(table.path)
        return replace(table, questions=questions, value_labels=value_labels)
    return table


def read_grid(path: Path, *, encoding: str | None = None) -> list[list[str]]:
    """The rows that are not empty, for a file with no header."""
    return next(([cells for _, cells in rows] for *_, rows in _sheets(Path(path), encoding)), [])


def make_table(path: Path, rows: NumberedRows, separator: str = "") -> Table:
    """The first row is the header."""
    (_, header), body = rows[0], rows[1:]
    questions = {}
    if qualtrics := qualtrics_header([cells for _, cells in rows[:3]]):
        header, body = numbered(qualtrics[0]), rows[qualtrics[2] :]
        questions = dict(zip(header, qualtrics[1], strict=True))
    elif has_redcap_labels(header):
        header = numbered(header)
    headings, numbers = Headings(header), []
    records: list[dict[str, str]] = []
    limits.require_at_most(headings.width * len(body), limits.MAX_CELLS, "cells", path)
    for number, cells in body:
        if cells == rows[0][1]:  # tables that were pasted together repeat it
            headings.read_by(header)
        elif headings.again_in(cells):
            if records:  # or it only explains the headings above it
                headings.read_by(cells)
                limits.require_at_most(len(headings.columns) * len(body), limits.MAX_CELLS, "cells", path)
        elif separator and any(cells[headings.width :]):
            raise InputError(
                f"{path}, row {number} has more cells than the {headings.width} headings. Put text or decimals that "
                f"hold a {separator!r} in quotation marks, or add the missing heading."
            )
        else:
            cells += [""] * (headings.width - len(cells))
            record: dict[str, str] = {}
            for index, name in headings.named:
                if record.setdefault(name, cells[index]) != cells[index]:
                    raise InputError(f"{path} has two columns called {quoted(name)}. Rename or delete one.")
            records.append(record)
            numbers.append(number)
    blank = dict.fromkeys(headings.columns, "")
    records = [record if len(record) == len(blank) else blank | record for record in records]
    return Table(path, list(blank), records, numbers, separator, questions)


def _scores(rows: NumberedRows) -> dict[str, list[str]]:
    """The sorted cells of each questionnaire's total."""
    return {
        scale.name: sorted(cell for _, cells in rows[1:] for cell in cells[index : index + 1] if cell)
        for index, heading in enumerate(rows[0][1])
        if (scale := find_scale(heading))
    }


def _one_for_each_visit(sheets: Mapping[str, NumberedRows]) -> NumberedRows:
    """Their rows under each other, or none unless all are named after visits and share a heading besides the id's."""
    headings = [set(map(column_key, rows[0][1])) - {""} for rows in sheets.values()]
    are_visits = all(any(mark.is_visit for mark in find_marks(tokenise(name))) for name in sheets)
    if len(sheets) < 2 or not are_visits or len(set.intersection(*headings)) < 2 or "visit" in set.union(*headings):
        return []
    return [
        (number, [name if index else "visit", *cells])
        for name, rows in sheets.items()
        for index, (number, cells) in enumerate(rows)
    ]


def _sheets(path: Path, encoding: str | None) -> Iterator[tuple[str, str, NumberedRows]]:
    """Each one's name, separator and rows."""
    limits.require_file(path, limits.MAX_TABLE_BYTES)
    sheets: Iterable[tuple[str, Iterable[Sequence[str]]]]
    if reader := SHEET_READERS.get(path.suffix.lower()):
        separator, sheets = "", reader(path)
    elif path.suffix.lower() in (".ods", ".numbers", ".xlsb", ".dta", ".rds"):
        raise InputError(f"{path} is a kind of table that lowtone does not read. Save it as .xlsx or .csv.")
    else:
        separator, only = split_rows(read_text(path, encoding, max_bytes=limits.MAX_TABLE_BYTES), path)
        sheets = [("", only)]
    cell_count = 0
    for name, sheet in sheets:
        rows: NumberedRows = []
        for number, raw in enumerate(sheet, 1):
            cell_count += len(raw) or 1
            limits.require_at_most(cell_count, limits.MAX_CELLS, "cells", path)
            if any(raw[limits.MAX_COLUMNS :]):
                limits.require_at_most(len(raw), limits.MAX_COLUMNS, "columns", path)
            if any(raw) and any(cells := [tidy(cell) if cell else "" for cell in raw]):
                limits.require_at_most(len(rows), limits.MAX_ROWS, "rows", path)
                rows.append((number, cells))
        if rows:
            yield name, separator, rows
