"""Manifests, score sheets and transcript tables, in whatever form they were saved. Every cell is text."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from lowtone.errors import InputError
from lowtone.readers import limits
from lowtone.readers.tables.cells import Mark, decimal_mark, with_decimal_point
from lowtone.readers.tables.delimited import split_rows
from lowtone.readers.tables.header import HEADER_WITHIN, Headings, NumberedRows, expected, find_headings
from lowtone.readers.tables.repeats import fill_dittos, never_repeated, with_merges_filled
from lowtone.readers.tables.sheets import SHEET_READERS, SPSS_SUFFIXES, Sheet, spss_labels
from lowtone.readers.tables.surveys import has_redcap_labels, numbered, qualtrics_header
from lowtone.readers.tables.tabs import Tab, choose_tabs, under_each_other
from lowtone.readers.text import quoted, read_text, tidy
from lowtone.study.study import column_key

Note = tuple[Literal["warning", "repair"], str]

_REVISED = re.compile(r"correct(ed|ion)|korrigiert|corrigé|revised|final|checked|clean(ed)?|edited|anonymi[sz]ed|new")
_MOST_NAMED = 10


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[str]
    rows: list[dict[str, str]]
    row_numbers: list[int]  # as a spreadsheet shows them
    separator: str = ""  # empty for Excel and SPSS
    questions: Mapping[str, str] = field(default_factory=dict)  # by column; Qualtrics and SPSS keep them apart
    value_labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by column and code, from SPSS
    header: Sequence[str] = ()  # with its blanks
    unheaded: Mapping[int, Mapping[int, str]] = field(default_factory=dict)  # cells, by their column's and row's index
    other_tabs: Mapping[str, NumberedRows] = field(default_factory=dict)
    notes: Sequence[Note] = ()  # on what was passed over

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

    With `visits_on_sheets`, the sheet with the scores is preferred, and sheets that are named after visits are one
    table, with a column for the visit.
    """
    keys = {column_key(name) for name in expect}
    path, sheets = Path(path), list(_sheets(Path(path), encoding))
    if not sheets:
        raise InputError(f"{path} is empty. Export it again.")
    separator = sheets[0][1]
    tabs = [_tab(sheet, rows, keys, typed=not separator) for sheet, _, rows in sheets]
    read = choose_tabs(path, tabs, of_scores=visits_on_sheets)
    table = make_table(path, under_each_other(read) if read[1:] else read[0].rows, separator)
    notes = [note for tab in read for note in _formatting_notes(path, tab, keys, is_named=len(tabs) > 1)]
    if others := [tab for tab in tabs if tab not in read]:
        ours, theirs = (_listed(quoted(tab.sheet.name) for tab in own) for own in (read, others))
        message = f"{path}: of its tabs, lowtone reads {ours}, and not {theirs}. Copy over whatever else is needed."
        notes.insert(0, ("warning" if any(tab.expected for tab in others) else "repair", message))
    table = replace(table, other_tabs={tab.sheet.name: tab.above + tab.rows for tab in others}, notes=notes)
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
    headings, numbers = Headings(header, body), []
    unheaded: dict[int, dict[int, str]] = defaultdict(dict)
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
                    raise InputError(
                        f"{path} has two columns called {quoted(name)}. Rename or delete one. If they are of different "
                        "visits, put the visit in each heading. If tables were pasted side by side, first see that "
                        "each row is one person's."
                    )
            if headings.gaps or len(cells) > headings.width:
                for index in filter(cells.__getitem__, (*headings.gaps, *range(headings.width, len(cells)))):
                    unheaded[index][len(records)] = cells[index]
            records.append(record)
            numbers.append(number)
    blank = dict.fromkeys(headings.columns, "")
    records = [record if len(record) == len(blank) else blank | record for record in records]
    return Table(path, list(blank), records, numbers, separator, questions, header=header, unheaded=dict(unheaded))


def _tab(sheet: Sheet, rows: NumberedRows, keys: Collection[str], *, typed: bool) -> Tab:
    top = with_merges_filled(rows[: HEADER_WITHIN + 1], sheet.merges)
    at, headings = (0, top[0][1]) if qualtrics_header([cells for _, cells in top[:3]]) else find_headings(top, keys)
    once = never_repeated(headings)
    body = with_merges_filled(rows[at + 1 :], sheet.merges, but=once)
    fill_dittos(body, but=once, typed=typed)
    return Tab(sheet, [(top[at][0], headings), *body], top[:at], expected(headings, keys))


def _formatting_notes(path: Path, tab: Tab, keys: Collection[str], *, is_named: bool) -> Iterator[Note]:
    """Refuses a hidden column that a visible one has replaced."""
    place, sheet = f"{path}, tab {quoted(tab.sheet.name)}" if is_named else str(path), tab.sheet
    hidden = {name for span in sheet.hidden for name in tab.headings[span.start : span.stop] if name}
    revised = {_REVISED.sub("", column_key(name)): name for name in tab.headings if name not in hidden}
    for name in sorted(hidden):
        if new := revised.get(column_key(name)):
            raise InputError(
                f"{place} has a hidden column {quoted(name)} beside {quoted(new)}. Delete the one that does not count, "
                f"and call the other {quoted(name)}."
            )
        if column_key(name) in keys:
            yield "warning", f"{place}: the column {quoted(name)} is hidden, and is read. If it is outdated, delete it."
    if rows := _listed(map(str, sheet.shortened)):
        yield "repair", f"{place}: footnote marks and what is struck through are left out, in rows {rows}."


def _listed(names: Iterable[str]) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)


def _sheets(path: Path, encoding: str | None) -> Iterator[tuple[Sheet, str, NumberedRows]]:
    """Each one, with its separator and the rows that are not empty."""
    limits.require_file(path, limits.MAX_TABLE_BYTES)
    sheets: Iterable[Sheet]
    if reader := SHEET_READERS.get(path.suffix.lower()):
        separator, sheets = "", reader(path)
    elif path.suffix.lower() in (".ods", ".numbers", ".xlsb", ".dta", ".rds"):
        raise InputError(f"{path} is a kind of table that lowtone does not read. Save it as .xlsx or .csv.")
    else:
        separator, only = split_rows(read_text(path, encoding, max_bytes=limits.MAX_TABLE_BYTES), path)
        sheets = [Sheet(rows=only)]
    cell_count = 0
    for sheet in sheets:
        rows: NumberedRows = []
        for number, raw in enumerate(sheet.rows, 1):
            cell_count += len(raw) or 1
            limits.require_at_most(cell_count, limits.MAX_CELLS, "cells", path)
            if any(raw[limits.MAX_COLUMNS :]):
                limits.require_at_most(len(raw), limits.MAX_COLUMNS, "columns", path)
            if any(raw) and any(cells := [tidy(cell) if cell else "" for cell in raw]):
                limits.require_at_most(len(rows), limits.MAX_ROWS, "rows", path)
                rows.append((number, cells))
        if rows:
            yield sheet, separator, rows
