"""Which of a person's rows each of their files belongs to. What cannot be told is refused, never guessed in silence."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from lowtone.corpora.folder.identify import Claims
from lowtone.corpora.folder.options import FolderOptions
from lowtone.corpora.folder.rows import SheetRow
from lowtone.corpora.folder.sheet import Sheet
from lowtone.corpora.folder.sources import Source
from lowtone.corpora.folder.vocabulary import REVISIONS, is_harmless
from lowtone.errors import UsageError
from lowtone.readers.names.tokens import Token, loose, outermost, runs, spelling, tokenise
from lowtone.readers.names.visit_words import (
    Mark,
    Marks,
    find_marks,
    needs_its_words,
    unmarked,
    visit_marks,
    visit_name,
)
from lowtone.study import find_scale

IN_ORDER = "order of visits"
ANY = "*"  # in --same-visit: the files that name no visit

_MOST_MISSED = 3  # visits, by the person who came to most
_LONGEST_LABEL = 8  # tokens
SAME_OCCASION_DAYS = 14  # the span that questionnaires ask about


class Placed(NamedTuple):
    source: Source
    row: SheetRow | None
    how: str  # what matched, or why nothing did
    unsure: bool = False  # it may well have a row, but which cannot be told
    marks: Marks = ()  # the visit that its name gives
    agreed: Marks = ()  # those of the marks that the row's visit confirms


class Matcher:
    def __init__(self, sheet: Sheet, claims: Claims, options: FolderOptions) -> None:
        self.sheet, self.claims, self.options = sheet, claims, options
        self.marks = named_visits(claims)
        self.names = VisitNames(sheet.visits, self.marks.values(), _same_visits(sheet, options))
        self.rows = defaultdict(list)
        for row in sheet.rows:
            self.rows[row.id].append(row)
        days = {(claim.id, source.day) for source, claim in claims.items() if source.day}
        self.most_days = max(Counter(name for name, _ in days).values(), default=0)
        self.named_in_files = {marks for marks in self.marks.values() if marks and marks[0].unit}
        # Where no name has a visit and only one visit has scores, the others are for enrolment and the like.
        scored = _scored_visits(sheet)
        is_plain = len(scored) == 1 and sheet.visits and self.most_days < 2 and not any(self.marks.values())
        self.only_visit = scored.pop() if is_plain else None

    def place_all(self) -> Iterator[Placed]:
        by_id = defaultdict(list)
        for source, claim in self.claims.items():
            by_id[claim.id].append(source)
        for name, sources in by_id.items():
            rows = self.rows[name]
            placed = [self._place(source, rows) for source in sources]
            if all(one.unsure for one in placed):
                placed = self._in_order(sources, rows) or placed
            for one in self._in_time(placed):
                marks, own = self.marks[one.source], self.sheet.visits.get(one.row.visit, ()) if one.row else ()
                yield one._replace(marks=marks, agreed=tuple(m for m in marks if self.names.agree((m,), own)))

    def _place(self, source: Source, rows: list[SheetRow]) -> Placed:
        if not rows:
            return Placed(source, None, "its id has no score in the sheet")
        near = self._near(source, rows, self.options.days)
        labels = self.names.meant(self.claims[source].rest, self.marks[source]) if self.sheet.visits else None
        if labels:
            return self._by_visit(
                source, [row for row in rows if row.visit in labels], near or self._nearest(source, rows)
            )
        if len(near) > 1 and not source.segment.startswith("GMT"):
            near = self._near(source, rows, 0) or near
        if len(near) == 1 and self.names.clash(self.marks[source], self.sheet.visits.get(near[0].visit, ())):
            return Placed(source, None, f"its date is that of visit {near[0].visit}, and its name is not", unsure=True)
        if len(near) == 1:
            return Placed(source, near[0], "date")
        only_row_fits = not self.sheet.repeats_ids and self._near(source, rows, SAME_OCCASION_DAYS)
        if source.day and all(row.day for row in rows) and not only_row_fits:
            days = ", ".join(str(row.day) for row in rows)
            return Placed(
                source, None, f"it is from {source.day}, and its id's rows from {days}; see --days", bool(near)
            )
        return self._without_visit(source, rows, names_one=labels is not None)

    @staticmethod
    def _near(source: Source, rows: list[SheetRow], days: int) -> list[SheetRow]:
        return [row for row in rows if source.day and row.day and abs((row.day - source.day).days) <= days]

    @staticmethod
    def _nearest(source: Source, rows: list[SheetRow]) -> list[SheetRow]:
        """The row of the same occasion, where none is of the very day."""
        gaps = {row: abs((row.day - source.day).days) for row in rows if source.day and row.day}
        return [row for row, gap in gaps.items() if gap == min(gaps.values()) <= SAME_OCCASION_DAYS]

    def _by_visit(self, source: Source, named: list[SheetRow], near: list[SheetRow]) -> Placed:
        agreed = [row for row in named if row in near] if near else named
        if len(named) == 1 and source.day and named[0].day and named[0] not in near:
            other = f", but visit {near[0].visit} is of {near[0].day}" if near else ""
            clash = f"it is named as visit {named[0].visit}, which is of {named[0].day}, and as of {source.day}{other}"
            return Placed(source, None, f"{clash}. Correct the name or the sheet, or see --days", unsure=True)
        if len(agreed) == 1:
            return Placed(source, agreed[0], "visit")
        if not named:
            return Placed(source, None, "its id has no row for that visit")
        fits = ", ".join(dict.fromkeys(row.visit for row in (*named, *near)))
        return Placed(source, None, f"its name and date fit more than one visit ({fits})", unsure=True)

    def _without_visit(self, source: Source, rows: list[SheetRow], *, names_one: bool) -> Placed:
        visits, marks = list(self.sheet.visits), self.marks[source]
        if names_one and (self.sheet.repeats_ids or marks in self.named_in_files):
            written = visit_name(marks)
            unlike = "is counted otherwise than" if written in visits else "is none of"
            doubt = f"'{written}' {unlike} the sheet's visits ({', '.join(visits)})"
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
        elif row := next((row for row in rows if row.visit == self.only_visit), None):
            return Placed(source, row, "only visit with scores")
        else:
            doubt = f"its name does not say which of its id's visits it is ({', '.join(row.visit for row in rows)})"
            remedy = (
                "Add the date to its name" if self.sheet.dated else "Add it to the name, or pass --same-visit '*=VISIT'"
            )
        return Placed(source, None, f"{doubt}. {remedy}", unsure=True)

    def _in_time(self, placed: list[Placed]) -> Iterator[Placed]:
        """Where the sheet has no dates, those of one person's files must still rise with their visits."""
        timed = {
            one.source: (marks[0], one.source.day)
            for one in placed
            if one.row and one.source.day and not one.row.day and (marks := self.marks[one.source])
        }
        for one in placed:
            mark, day = timed.get(one.source, (None, None))
            clashes = (
                other
                for other, (its_mark, its_day) in timed.items()
                if mark and day and its_mark.family == mark.family and other.is_media == one.source.is_media
                if its_mark.order != mark.order and its_day != day and (its_mark.order < mark.order) != (its_day < day)
            )
            if other := next(clashes, None):
                clash = f"its date and that of {other.name} run against the order of their visits. Correct the names"
                one = Placed(one.source, None, clash, unsure=True)
            yield one

    def _in_order(self, sources: Sequence[Source], rows: list[SheetRow]) -> list[Placed]:
        """Dates on one side and visits on the other fit only if the person has every visit, and as many recordings."""
        if self.sheet.dated:
            keys = [(self.marks[source][0].number or 0) if self.marks[source] else None for source in sources]
            rows = sorted(rows, key=lambda row: row.visit)
            complete = all(keys) and set(keys) == set(range(1, len(rows) + 1))
        else:
            keys = [source.day.toordinal() if source.day and not self.marks[source] else None for source in sources]
            rows = sorted(rows, key=lambda row: list(self.sheet.visits).index(row.visit) if row.visit else 0)
            complete = all(keys) and len(set(keys)) == len(rows) == len(self.sheet.visits) == self.most_days
            complete &= len(rows) == 1 or all(self.sheet.visits.values())  # or the sheet's order is only a guess
        order = sorted({key for key in keys if key})
        return [
            Placed(s, rows[order.index(key or 0)], IN_ORDER) for s, key in zip(sources, keys, strict=True) if complete
        ]


def named_visits(claims: Claims) -> dict[Source, Marks]:
    """The visit in each name. Numbers that run on from person to person, as in `Session 12 - P07`, are none."""
    marks = {
        source: visit_marks([token for at, token in enumerate(claim.rest) if at not in claim.recorders_places])
        for source, claim in claims.items()
    }
    values: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for source, own in marks.items():
        for mark in (mark for mark in own if mark.family == "count"):
            values[mark.unit][claims[source].id].add(mark.number or 0)
    running = {unit for unit, own in values.items() if unit and (_run_on(own, least=3) or _spare(own) > _MOST_MISSED)}
    bare = [claims[source] for source, own in marks.items() if own and not own[0].unit]
    worded = sum(bool(own) for own in marks.values()) - len(bare)
    if len(bare) < worded or not counts_visits(values[""], spare=all(claim.firm for claim in bare)):
        running.add("")
    return {source: tuple(mark for mark in own if mark.unit not in running) for source, own in marks.items()}


def counts_visits(numbers: Mapping[str, set[int]], *, spare: int = 0) -> bool:
    """Each person's numbers are visits if people share them, and somebody has all but a `spare` few."""
    return not _run_on(numbers, least=2) and _spare(numbers) <= spare


def _spare(numbers: Mapping[str, set[int]]) -> int:
    return len(set().union(*numbers.values())) - max(map(len, numbers.values()), default=0)


def _run_on(numbers: Mapping[str, set[int]], least: int) -> bool:
    return len(numbers) > 1 and least <= len(set().union(*numbers.values())) == sum(map(len, numbers.values()))


def stages_of_labels(sheet: Sheet) -> Marks:
    """The visits that the headings of scores name, as `phq9_baseline` does. None if a score has a plain heading."""
    stages = []
    for heading in dict.fromkeys(heading for row in sheet.rows for heading in row.cells):
        if not (marks := _stages(heading)) and find_scale(heading):
            return ()
        stages += marks
    return tuple(stages)


def without_versions(claims: Claims, *, sheet_has_stages: bool) -> Claims:
    """`final` is the last visit only in a study of named visits, and in a name with no other. Else it is a version.

    So is the `v2` of `final_v2`, unless it is the name's only visit and other names count their visits so.
    """
    bare = {source: replace(claim, rest=_without_revision(claim.rest)) for source, claim in claims.items()}
    v_is_visit = any(c.rest[mark.start].text == "v" for c in bare.values() for mark in find_marks(c.rest))
    claims = {s: claim if not v_is_visit or visit_marks(claim.rest) else claims[s] for s, claim in bare.items()}
    plain = {s: replace(claim, rest=tuple(t for t in claim.rest if t.text != "final")) for s, claim in claims.items()}
    marks = named_visits(plain)
    staged = sum(any(mark.family in ("name", "time") for mark in own) for own in marks.values())
    has_stages = sheet_has_stages or 4 * staged >= len(claims)
    return {source: plain[source] if marks[source] or not has_stages else claim for source, claim in claims.items()}


def _without_revision(tokens: tuple[Token, ...]) -> tuple[Token, ...]:
    for mark in find_marks(tokens):
        if mark.start and tokens[mark.start].text == "v" and tokens[mark.start - 1].text in REVISIONS:
            return tokens[: mark.start - 1] + tokens[mark.end :]
    return tokens


def _scored_visits(sheet: Sheet) -> set[str]:
    """The visits at which anybody has a questionnaire's total of that visit."""
    headings = {heading for row in sheet.rows for heading in row.cells}
    totals = [heading for heading in headings if find_scale(heading) and not _stages(heading)]
    return {row.visit for row in sheet.rows if any(map(row.cells.get, totals))}


def _stages(heading: str) -> list[Mark]:
    tokens = tokenise(heading)
    # In `HAM-D17`, no day is meant.
    marks = [mark for mark in find_marks(tokens) if mark.is_visit and tokens[mark.start].text != "d"]
    return [Mark(mark.family, mark.unit, mark.number) for mark in marks]


class VisitNames:
    """The sheet's visits, and which of them a file's name means."""

    def __init__(self, visits: dict[str, Marks], in_files: Iterable[Marks], same: dict[str, str]) -> None:
        self.visits = visits
        self.spelled = {
            spelling(tokenise(label), zeros=False): label for label in visits if _is_told_by_spelling(label)
        }
        self.same = {spelling(tokenise(name), zeros=False): label for name, label in same.items()}
        self.otherwise = {same[ANY]} if ANY in same else None
        self.in_sheet, self.in_files = _numbers(visits.values()), _numbers(in_files)

    def meant(self, tokens: Sequence[Token], marks: Marks) -> set[str] | None:
        """The labels that fit a file's name; None if it names no visit."""
        written = {span: spelling(tokens[slice(*span)], zeros=False) for span in runs(tokens, _LONGEST_LABEL)}
        if label := self.same.get(spelling(tokenise(visit_name(marks)), zeros=False)):  # as the messages call it
            return {label}
        for index in (self.same, self.spelled):
            spans = [span for span, text in written.items() if text in index]
            if whole := {index[written[span]] for span in outermost(spans)}:
                return whole
        if not marks:
            return self.otherwise
        agreed = (label for label, own in self.visits.items() if self.agree(marks, own))
        return {label for label in agreed if not _is_other_phase(tokens, label)}

    def agree(self, in_file: Marks, in_sheet: Marks) -> bool:
        pairs = [(one, other) for one in in_file for other in in_sheet if self._comparable(one, other)]
        return bool(pairs) and all(_equal(one, other) for one, other in pairs)

    def clash(self, in_file: Marks, in_sheet: Marks) -> bool:
        return any(self._comparable(one, other) and not _equal(one, other) for one in in_file for other in in_sheet)

    def _comparable(self, in_file: Mark, in_sheet: Mark) -> bool:
        """`v1` is `T1` only if both sides count alike: not if one starts at 0, and not if one counts weeks."""
        if "name" in (in_file.family, in_sheet.family) or in_file.family == in_sheet.family == "time":
            return in_file.family == in_sheet.family
        ours, theirs = self.in_files[in_file.unit], self.in_sheet[in_sheet.unit]
        if in_file.unit == in_sheet.unit:
            return len(ours) == 1 or theirs not in (
                {n + 1 for n in ours if 0 in ours},
                {n - 1 for n in ours if 0 in theirs},
            )
        if in_file.unit and in_sheet.unit and in_file.family != in_sheet.family:
            return False
        return min(ours) == min(theirs) and (ours <= theirs or theirs <= ours)


def _is_told_by_spelling(label: str) -> bool:
    """`Pre-screening` and `Baseline 2` say more than any one mark does."""
    return needs_its_words(label) or (
        bool(marks := find_marks(tokens := tokenise(label))) and marks[0][3:] != (0, len(tokens))
    )


def _is_other_phase(in_file: Sequence[Token], label: str) -> bool:
    """`12 weeks postpartum` is not `12 weeks gestation`: each has a word beside its number that the other lacks."""
    tokens = tokenise(label)
    own, theirs = ({token.text for token in each} for each in (tokens, in_file))
    if all(
        tokens[place].text in theirs or is_harmless(tokens[place]) for place in unmarked(tokens, find_marks(tokens))
    ):
        return False
    numbered = [mark for mark in find_marks(in_file) if mark.is_visit and mark.family != "name"]
    beside = (in_file[at] for mark in numbered for at in (mark.start - 1, mark.end) if 0 <= at < len(in_file))
    return any(token.kind == "word" and token.text not in own and not is_harmless(token) for token in beside)


def _equal(one: Mark, other: Mark) -> bool:
    return one.order == other.order if one.family == other.family else one.number == other.number


def _numbers(names: Iterable[Marks]) -> dict[str, set[int]]:
    numbers = defaultdict(set)
    for mark in (mark for marks in names for mark in marks):
        if mark.number is not None:
            numbers[mark.unit].add(mark.number)
    return numbers


def _same_visits(sheet: Sheet, options: FolderOptions) -> dict[str, str]:
    labels = {loose(label): label for label in sheet.visits}
    for label in options.same_visits.values():
        if loose(label) not in labels:
            raise UsageError(
                f"The sheet has no visit '{label}' for --same-visit. It has: {', '.join(sheet.visits) or 'none'}."
            )
    return {name: labels[loose(label)] for name, label in options.same_visits.items()}
