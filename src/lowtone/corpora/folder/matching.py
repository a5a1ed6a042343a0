"""Which of a person's rows each of their files belongs to. What cannot be told is refused, never guessed in silence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lowtone.corpora.folder.identify import Claims
from lowtone.corpora.folder.options import FolderOptions
from lowtone.corpora.folder.rows import Row
from lowtone.corpora.folder.sheet import Sheet
from lowtone.corpora.folder.sources import Source
from lowtone.corpora.folder.tokens import loose
from lowtone.corpora.folder.visits import VisitNames, visit_marks
from lowtone.errors import UsageError

IN_ORDER = "order of visits"

_SAME_OCCASION_DAYS = 14  # the span that questionnaires ask about


class Placed(NamedTuple):
    source: Source
    row: Row | None
    how: str  # what matched, or why nothing did
    unsure: bool = False  # it may well have a row, but which cannot be told


class Matcher:
    def __init__(self, sheet: Sheet, claims: Claims, options: FolderOptions) -> None:
        self.sheet, self.claims, self.options = sheet, claims, options
        self.marks = {source: visit_marks(claim.rest) for source, claim in claims.items()}
        self.names = VisitNames(sheet.visits, self.marks.values(), _same_visits(sheet, options))
        self.rows = defaultdict(list)
        for row in sheet.rows:
            self.rows[row.id].append(row)
        self.named_in_files = {marks for marks in self.marks.values() if marks and marks[0].unit}

    def place_all(self) -> Iterator[Placed]:
        by_id = defaultdict(list)
        for source, claim in self.claims.items():
            by_id[claim.id].append(source)
        for name, sources in by_id.items():
            rows = self.rows[name]
            placed = [self._place(source, rows) for source in sources]
            if all(one.unsure for one in placed):
                placed = self._in_order(sources, rows) or placed
            yield from placed

    def _place(self, source: Source, rows: list[Row]) -> Placed:
        if not rows:
            return Placed(source, None, "its id has no score in the sheet")
        near = self._near(source, rows, self.options.days)
        labels = self.names.meant(self.claims[source].rest) if self.sheet.visits else None
        if labels:
            return self._by_visit(source, [row for row in rows if row.visit in labels], near)
        if len(near) > 1 and not source.segment.startswith("GMT"):
            near = self._near(source, rows, 0) or near
        if len(near) == 1:
            return Placed(source, near[0], "date")
        only_row_fits = not self.sheet.repeats_ids and self._near(source, rows, _SAME_OCCASION_DAYS)
        if source.day and all(row.day for row in rows) and not only_row_fits:
            days = ", ".join(str(row.day) for row in rows)
            return Placed(
                source, None, f"it is from {source.day}, and its id's rows from {days}; see --days", bool(near)
            )
        return self._without_visit(source, rows, names_one=labels is not None)

    @staticmethod
    def _near(source: Source, rows: list[Row], days: int) -> list[Row]:
        return [row for row in rows if source.day and row.day and abs((row.day - source.day).days) <= days]

    def _by_visit(self, source: Source, named: list[Row], near: list[Row]) -> Placed:
        agreed = [row for row in named if row in near] if near else named
        if len(agreed) == 1:
            return Placed(source, agreed[0], "visit")
        if not named:
            return Placed(source, None, "its id has no row for that visit")
        fits = ", ".join(dict.fromkeys(row.visit for row in (*named, *near)))
        return Placed(source, None, f"its name and date fit more than one visit ({fits})", unsure=True)

    def _without_visit(self, source: Source, rows: list[Row], *, names_one: bool) -> Placed:
        visits, marks = list(self.sheet.visits), self.marks[source]
        if names_one and (self.sheet.repeats_ids or marks in self.named_in_files):
            written = " ".join(map(str, marks))
            doubt = f"'{written}' is none of the sheet's visits ({', '.join(visits)})"
            remedy = f"If it is one of them, say which: --same-visit '{written}=VISIT'"
        elif (
            marks in self.named_in_files
            and len(self.named_in_files) > 1
            and not (self.options.join or self.sheet.dated)
        ):
            doubt = "the files name several visits, and the sheet does not"
            remedy = "Give each visit a row and name the column with --visit, or take one visit with --only"
        elif len(rows) == 1 and (not self.sheet.repeats_ids or not (visits or marks) or visits[:1] == [rows[0].visit]):
            return Placed(source, rows[0], "id")
        else:
            doubt = f"its name does not say which of its id's visits it is ({', '.join(row.visit for row in rows)})"
            remedy = (
                "Add the date to its name" if self.sheet.dated else "Add it to the name, or pass --same-visit '*=VISIT'"
            )
        return Placed(source, None, f"{doubt}. {remedy}", unsure=True)

    def _in_order(self, sources: Sequence[Source], rows: list[Row]) -> list[Placed]:
        """Dates on one side and visits on the other fit only if the person has every visit, and as many recordings."""
        if self.sheet.dated:
            keys = [(self.marks[source][0].number or 0) if self.marks[source] else None for source in sources]
            rows = sorted(rows, key=lambda row: row.visit)
            complete = all(keys) and set(keys) == set(range(1, len(rows) + 1))
        else:
            keys = [source.day.toordinal() if source.day and not self.marks[source] else None for source in sources]
            rows = sorted(rows, key=lambda row: list(self.sheet.visits).index(row.visit) if row.visit else 0)
            complete = all(keys) and len(set(keys)) == len(rows) == len(self.sheet.visits)
        order = sorted({key for key in keys if key})
        return [
            Placed(s, rows[order.index(key or 0)], IN_ORDER) for s, key in zip(sources, keys, strict=True) if complete
        ]


def _same_visits(sheet: Sheet, options: FolderOptions) -> dict[str, str]:
    labels = {loose(label): label for label in sheet.visits}
    for label in options.same_visits.values():
        if loose(label) not in labels:
            raise UsageError(
                f"The sheet has no visit '{label}' for --same-visit. It has: {', '.join(sheet.visits) or 'none'}."
            )
    return {name: labels[loose(label)] for name, label in options.same_visits.items()}
