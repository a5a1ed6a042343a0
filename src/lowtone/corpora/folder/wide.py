"""Sheets with a column for each visit: `PHQ9 baseline`, `PHQ9 week 4`."""

import re
from collections import Counter, defaultdict

from lowtone.readers.names.tokens import MINUS, tokenise
from lowtone.readers.names.visit_words import find_marks, visit_name
from lowtone.readers.tables.questionnaires import find_forms
from lowtone.readers.tables.table import Table
from lowtone.study.labels import HIGHEST_ITEM
from lowtone.study.study import column_key

Layout = dict[str, str]  # a column of the study: the sheet's heading

_NUMBERED = re.compile(r"(.*?[^\W_])[\W_]+(\d{1,2})|(\D*date)(\d{1,2})", re.IGNORECASE)


def visit_layouts(table: Table, columns: list[str]) -> dict[str, Layout]:
    """Each visit's columns, those that hold for all visits included. Empty if no measure comes twice."""
    items = {column for _, group in find_forms(columns, table.questions) for column in group}
    candidates = [column for column in columns if column not in items]
    split = {column: found for column in candidates if (found := _marked(column))}
    if not _repeats(split):
        split = _numbered(table, candidates)
    if not _repeats(split):
        return {}
    names: dict[str, str] = {}
    layouts: dict[str, Layout] = defaultdict(dict)
    for column, (stem, visit) in split.items():
        name = names.setdefault(column_key(stem), stem)
        layouts[visit][column if name in layouts[visit] else name] = column
    constant = {column: column for column in columns if column not in split and column_key(column) not in names}
    return {visit: layout | constant for visit, layout in layouts.items()}


def _repeats(split: dict[str, tuple[str, str]]) -> bool:
    visits = Counter(stem for stem, _ in {(column_key(stem), visit) for stem, visit in split.values()})
    return any(count > 1 for count in visits.values())


def _marked(heading: str) -> tuple[str, str] | None:
    """The heading without its visit, and the visit."""
    tokens = tokenise(heading)
    # In `HAM-D17` and `CES-D 10`, no day is meant; in `phq9 week`, no ninth week; in `end time`, no visit.
    marks = [mark for mark in find_marks(tokens) if mark.is_visit and tokens[mark.start].text not in ("d", "end")]
    if not marks:
        return None
    stem = heading
    for mark in marks:
        words = r"[\W_]*".join(re.escape(token.text) for token in tokens[mark.start : mark.end]).replace(
            MINUS, f"(?:{MINUS})?"
        )
        if found := list(re.finditer(words, stem, re.IGNORECASE)):
            stem = f"{stem[: found[-1].start()].rstrip(' _-.([:')} {stem[found[-1].end() :].lstrip(' _-.)]:')}"
    stem = re.sub(r"(?i)[\W_]*\barm[\W_]*\d+", "", stem).strip()
    return stem.replace(" ", "_") if " " not in heading and stem else stem or "score", visit_name(marks)


def _numbered(table: Table, columns: list[str]) -> dict[str, tuple[str, str]]:
    """`phq9_1` and `phq9_2` are visits, and not items, only if they hold more than an item can."""
    groups: dict[str, dict[str, tuple[str, str]]] = defaultdict(dict)
    for column in columns:
        if match := _NUMBERED.fullmatch(column):
            stem = match[1] or match[3]
            groups[column_key(stem)][column] = (stem, str(int(match[2] or match[4])))
    totals = [group for group in groups.values() if any(_exceeds_items(table.values(column)) for column in group)]
    visits = {visit for group in totals for _, visit in group.values()}
    dates = [group for stem, group in groups.items() if "date" in stem and {v for _, v in group.values()} <= visits]
    return {column: found for group in (*totals, *dates) for column, found in group.items()}


def _exceeds_items(cells: list[str]) -> bool:
    """Two-digit codes such as 99 stand for a missing item."""
    return any(
        re.fullmatch(r"\d{1,2}(\.\d+)?", cell) and HIGHEST_ITEM < float(cell) < 77 and cell != "9" for cell in cells
    )
