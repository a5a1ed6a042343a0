"""Which of a workbook's tabs are read."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lowtone.errors import InputError
from lowtone.readers.names.tokens import tokenise
from lowtone.readers.names.visit_words import find_marks
from lowtone.readers.tables.header import NumberedRows, total_key
from lowtone.readers.tables.questionnaires import find_forms
from lowtone.readers.tables.sheets import Sheet
from lowtone.study import find_scale

_SCORE = re.compile(r"depress|mdd|score|total|phq|bdi|ham-?d|hdrs|madrs|ces-?d|qids|epds|hads", re.IGNORECASE)
_ANXIETY = re.compile(r"gad|anxi", re.IGNORECASE)


class Tab(NamedTuple):
    sheet: Sheet
    rows: NumberedRows  # the headings, and what stands below them
    above: NumberedRows
    expected: set[str]  # the keys of those headings that were looked for

    @property
    def headings(self) -> list[str]:
        return self.rows[0][1]


def choose_tabs(path: Path, tabs: Sequence[Tab], *, of_scores: bool) -> list[Tab]:
    """The tab with most of the expected headings. A workbook `of_scores` may have one for each visit."""
    if len(tabs) == 1:
        return list(tabs)
    fullest = max(tabs, key=lambda tab: len(tab.expected))
    alike = [tab for tab in tabs if len(tab.expected) == len(fullest.expected) or tab.expected & fullest.expected]
    tabs = [tab for tab in alike if tab.rows[1:]] or alike
    if of_scores:
        best = max(map(_kind_of_scores, tabs))
        scored = [tab for tab in tabs if _kind_of_scores(tab) == best]
        named = [tab for tab in scored if _is_named_after_visit(tab)]
        # A tab of the same scores, with a name that is not known, may be a further visit.
        ours = {scale for tab in named for scale in _totals(tab)}
        is_whole = (ours or best) and not any(ours & set(_totals(tab)) for tab in scored if tab not in named)
        if visits := next(filter(_are_visits, (tabs, named if is_whole else [])), None):
            return list(visits)
        tabs = scored
    most = max(len(tab.expected) for tab in tabs)
    chosen, *others = (tab for tab in tabs if len(tab.expected) == most)
    for other in (other for other in others if other.rows[1:]):
        if other.headings == chosen.headings:
            raise InputError(f"{path} has several sheets with the same headings. Put all rows on one sheet.")
        totals = _totals(chosen)
        if both := [scale for scale, cells in _totals(other).items() if totals.get(scale, cells) != cells]:
            raise InputError(
                f"{path} has several sheets with different {both[0]} scores. Put all rows on one sheet, with a column "
                "for the visit, or save the sheet that is meant as a file of its own."
            )
    return [chosen]


def under_each_other(visits: Sequence[Tab]) -> NumberedRows:
    """The rows of a tab for each visit, with a column for the visit."""
    return [
        (number, [tab.sheet.name if index else "visit", *cells])
        for tab in visits
        for index, (number, cells) in enumerate(tab.rows)
    ]


def _kind_of_scores(tab: Tab) -> int:
    """2 for what may be scores of depression, 1 for those of anxiety alone, and 0 for none."""
    names = [name for name in tab.headings if _SCORE.search(name) or find_scale(name)]
    names += [form.total for form, _ in find_forms(tab.headings, {})]
    return max((1 if _ANXIETY.search(name) else 2 for name in names), default=0)


def _totals(tab: Tab) -> dict[str, list[str]]:
    """The sorted cells of each questionnaire's total."""
    return {
        scale.name: sorted(cell for _, cells in tab.rows[1:] for cell in cells[index : index + 1] if cell)
        for index, heading in enumerate(tab.headings)
        if (scale := find_scale(heading))
    }


def _is_named_after_visit(tab: Tab) -> bool:
    return any(mark.is_visit for mark in find_marks(tokenise(tab.sheet.name)))


def _are_visits(tabs: Sequence[Tab]) -> bool:
    """All are named after visits, and share a heading besides the id's."""
    headings = [set(map(total_key, tab.headings)) - {""} for tab in tabs]
    if len(tabs) < 2 or not all(map(_is_named_after_visit, tabs)):
        return False
    return len(set.intersection(*headings)) > 1 and "visit" not in set.union(*headings)
