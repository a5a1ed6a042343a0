"""A match must account for the whole name.

Once the id and the visit are taken out, each word and number that is left needs a reason to be there: it is known to be
harmless, the row itself holds it, or the other files are named so too. A name that stands out may be another person's
or another occasion's, in any language, so its file is left out.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from itertools import pairwise

from lowtone.corpora.folder.identify import Claims
from lowtone.corpora.folder.matching import SAME_OCCASION_DAYS, Placed, stages_of_labels
from lowtone.corpora.folder.options import FolderOptions
from lowtone.corpora.folder.rows import SheetRow
from lowtone.corpora.folder.sheet import Sheet
from lowtone.corpora.folder.sources import Source
from lowtone.corpora.folder.vocabulary import NOT_THE_INTERVIEW, PERSON, is_among, is_harmless
from lowtone.readers.names.tokens import Token, loose, runs, spelling, tokenise
from lowtone.readers.names.visit_words import SERIAL_DIGITS, Mark, Marks, find_marks, unit_of, visit_name
from lowtone.readers.roles.names import role_of_name

EVERY_WORD = "*"  # in --ignore

_USUAL = 2 / 3  # a share of the files that makes a convention
_LONGEST_CELL = 4  # tokens
_LEAST_RUNNING = 4  # files
_LEAST_INITIALS = 3  # different ones; two may be a child's and a parent's
# After a date, in the forms that could be an id elsewhere: `1430`, `14-30`, `at 14_30 GMT`.
_TIME_OF_DAY = re.compile(r"(?:at )?(?:[01]?\d|2[0-3])[ .]?[0-5]\d(?: [ap]m)?(?: (?:gmt|utc)(?: \d\d?){0,2})?")
_DATE_LAYOUTS = {6: ("%y%m%d", "%d%m%y", "%m%d%y"), 8: ("%d%m%Y", "%m%d%Y"), 10: ("%y%m%d%H%M",)}


@dataclass(frozen=True)
class _Name:
    """What a placed file's name holds beyond what is harmless or its row's own."""

    placed: Placed
    row: SheetRow
    words: dict[str, bool]  # true for a word of a folder above the id
    numbers: tuple[str, ...]
    serials: tuple[str, ...]  # long numbers, which are harmless unless they are a date or an id
    marks: Marks  # of visits, other than the one that placed it
    foreign: str  # something that the sheet has for other rows only
    initials: str  # its only word, if that is two or three capitals

    @property
    def is_media(self) -> bool:
        return self.placed.source.is_media


class _Group:
    """The files that have something in common. Its length is their number."""

    def __init__(self) -> None:
        self.files = 0
        self.rows: Counter[SheetRow] = Counter()
        self.people: set[str] = set()

    def add(self, row: SheetRow) -> None:
        self.files += 1
        self.rows[row] += 1
        self.people.add(row.id)

    def __len__(self) -> int:
        return self.files


class Accounts:
    """Why each placed file may not be its row's interview."""

    def __init__(self, placed: Iterable[Placed], claims: Claims, sheet: Sheet, options: FolderOptions) -> None:
        self._claims, self._sheet, self._options = claims, sheet, options
        self._ids = {loose(row.id) for row in sheet.rows}
        self._phrases_of_cell = cache(_phrases)  # a wide sheet has few distinct cells
        self._cells = {phrase for row in sheet.rows for phrase in self._phrases(row) if not phrase[0].isdigit()}
        self._asked = _asked_for(options.only)
        self._stages = stages_of_labels(sheet)
        self._enough = min(2, len(self._ids))  # people, to make a convention
        self._names = {one.source: self._read(one, one.row) for one in placed if one.row}
        # Recordings and transcripts often follow conventions of their own.
        self._having: dict[tuple[object, ...], _Group] = defaultdict(_Group)
        for name in self._names.values():
            keys: list[tuple[object, ...]] = [(), *((thing,) for thing in (*name.words, name.numbers, *name.marks))]
            keys += [("visit", name.row.visit, thing) for thing in (None, name.numbers, *name.marks)]
            keys += [("foreign", name.foreign), ("count", len(name.numbers)), ("in folder", any(name.words.values()))]
            for key in keys:
                self._having[name.is_media, *key].add(name.row)
        self._numberings = Counter(
            kind for kind, _ in {(n.is_media, n.numbers) for n in self._names.values() if n.numbers}
        )
        self._most_visits = max(Counter(row.id for row in sheet.rows).values(), default=0)
        self._initialled = {
            kind
            for kind in (True, False)
            if _are_initials([name.initials for name in self._names.values() if name.is_media == kind])
        }
        self._is_usual = cache(self._find_if_usual)

    def someone_elses(self, source: Source) -> str | None:
        """Such a file does not even compete with the row's others."""
        name = self._names[source]
        for word in name.words:
            everywhere = sum(len(self._having[kind, word]) for kind in (True, False)) == len(self._names) > 2
            if is_among(word, NOT_THE_INTERVIEW) and not everywhere:
                return f"'{word}' in its name suggests another person or occasion. {_remedy(name.row, word)}"
            if len(word) > 3 and role_of_name(word) == "interviewer" and (name.is_media or not everywhere):
                return f"'{word}' in its name suggests that it holds the interviewer's side. {_remedy(name.row, word)}"
        return None

    def doubt(self, source: Source) -> str | None:
        return next(self._doubts(self._names[source]), None)

    def _doubts(self, name: _Name) -> Iterator[str]:
        everyones = len(self._having[name.is_media,])
        if name.foreign and len(self._having[name.is_media, "foreign", name.foreign]) < max(everyones, 2):
            remedy = _remedy(name.row, name.foreign)
            yield f"'{name.foreign}' in its name suggests another person or row than its own. {remedy}"
        rest, strict = self._claims[name.placed.source].rest, EVERY_WORD not in self._options.ignore
        odd = [word for word, above in name.words.items() if strict and not self._is_usual(name.is_media, word, above)]
        odd = [] if name.initials and name.is_media in self._initialled else odd
        # A speaker's role has been judged by `someone_elses`.
        if words := [_with_its_number(word, rest) for word in odd if not (len(word) > 3 and role_of_name(word))]:
            yield (
                f"nothing explains '{' '.join(words)}' in its name, which most others lack. "
                f"{_remedy(name.row, *words)}; --ignore '{EVERY_WORD}' passes all unknown words"
            )
        for mark in name.marks:
            if not self._options.join and not self._fits_visit(name, mark):
                yield (
                    f"'{mark}' in its name may be another visit than its row's. Give each visit a row, or a column "
                    f"such as 'phq9 {mark}'. {_remedy(name.row, _as_written(mark, rest))}"
                )
        if name.row.day and (days := _days(name)) and not self._is_near(days, name.row.day):
            yield f"its name seems to hold a date that is not its row's, {name.row.day}. Correct one, or see --days"
        if strict and name.numbers and not self._are_harmless_numbers(name):
            written = " ".join(name.numbers)
            remedy = _remedy(name.row, written)
            yield f"'{written}' in its name may be a visit, a running number or the real id. {remedy}"

    def _read(self, placed: Placed, row: SheetRow) -> _Name:
        claim = self._claims[placed.source]
        tokens = claim.rest
        renamed = {loose(name) for name, label in self._options.same_visits.items() if loose(label) == loose(row.visit)}
        own = {*self._phrases(row), *renamed, *self._asked}
        written = {span: spelling(tokens[slice(*span)], zeros=False) for span in runs(tokens, 2 * _LONGEST_CELL)}
        explained = {place for span, text in written.items() if text in own for place in range(*span)}
        explained |= {place for place, token in enumerate(tokens) if token.kind == "date"} | _times_of_day(tokens)
        explained |= claim.recorders_places
        years = {place for place, token in enumerate(tokens) if token.depth < claim.depth and token.is_year}
        explained |= {place for place in years if self._is_own_year(tokens[place].text, row)}
        marks, foreign = [], []
        for found in (mark for mark in find_marks(tokens) if mark.start not in explained):
            mark = Mark(found.family, found.unit, found.number)
            running = mark.is_visit and mark not in placed.marks
            explained |= set(range(found.start, found.end - running))
            marks += [mark] * (mark.is_visit and not running)
            foreign += [str(mark)] * _differs_from_cell(mark, row)
        if placed.marks and not placed.marks[0].unit:  # a bare number, as in `P07_2`
            numbers = {place for place, token in enumerate(tokens) if _is_short_number(token)} - explained
            marks += placed.marks if numbers else ()
            explained |= numbers
        left = [token for place, token in enumerate(tokens) if place not in explained and not is_harmless(token)]
        foreign += [
            text
            for (start, end), text in written.items()
            if text in self._cells and explained.isdisjoint(range(start, end)) and tokens[end - 1] in left
        ]
        # `P99` is somebody's code, and no running number.
        codes = [
            place
            for place, token in enumerate(tokens[1:])
            if token.glued and token in left and tokens[place].text in PERSON
        ]
        foreign += [spelling(tokens[place : place + 2]) for place in codes]
        words = {
            token.text: token.depth < claim.depth
            for token in left
            if token.kind == "word" and (role_of_name(token.text) != "participant" or token.text in NOT_THE_INTERVIEW)
        }
        digits = [token.text for token in left if token.kind == "number"]
        serials = tuple(number for number in digits if len(number) >= SERIAL_DIGITS)
        foreign += [number for number in serials if loose(number) in self._ids]
        short = tuple(number for number in digits if number not in serials)
        agreed = placed.marks if loose(visit_name(placed.marks)) in renamed else placed.agreed
        others = tuple(mark for mark in marks if mark not in agreed)
        own_words = [word for word, above in words.items() if not above]
        in_capitals = len(words) == len(own_words) == 1 and own_words[0].upper() in placed.source.name
        initials = own_words[0] if in_capitals and 2 <= len(own_words[0]) <= 3 and own_words[0].isascii() else ""
        return _Name(placed, row, words, short, serials, others, next(iter(foreign), ""), initials)

    def _phrases(self, row: SheetRow) -> set[str]:
        cells = filter(None, {row.subject, row.visit, *row.cells.values()})
        return {phrase for cell in cells for phrase in self._phrases_of_cell(cell, cell == row.visit)}

    def _is_own_year(self, year: str, row: SheetRow) -> bool:
        """A folder for each year only sorts the files, unless the year is an id or is not the row's."""
        return year not in self._ids and (row.day is None or row.day.year == int(year))

    def _find_if_usual(self, is_media: bool, word: str, above: bool) -> bool:
        """Most names have it, or it is a folder that sorts people; but it never tells two files of one row apart."""
        having, everyone = self._having[is_media, word], self._having[is_media,]
        torn = 0 if self._options.join else sum(files < everyone.rows[row] for row, files in having.rows.items())
        common = len(having.rows) > _USUAL * len(everyone.rows)
        several = len(having.people) >= self._enough
        sorts = above and (several or not self._having[is_media, "in folder", False])
        return 4 * torn < len(having.rows) and (sorts or (common and several))

    def _fits_visit(self, name: _Name, mark: Mark) -> bool:
        visit = ("visit", name.row.visit)
        having, everyone = self._having[name.is_media, *visit, mark], self._having[name.is_media, *visit, None]
        if name.placed.how != "id" and self._sheet.repeats_ids and not self._sheet.visits:
            return True  # the sheet has dates for visits
        if name.placed.how != "id" and self._sheet.visits:  # a second name for the visit, as in `v2_week4`
            return len(having) > _USUAL * len(everyone) and (len(having) >= self._enough or name.placed.how != "visit")
        is_first, all_alike = _is_first(mark), len(having) == len(everyone)
        stages = self._sheet.visits.get(name.row.visit) or self._stages
        if is_first:
            return all_alike or not stages or any(map(_is_first, stages))
        return all_alike and (mark in stages if stages else len(having) >= self._enough)

    def _are_harmless_numbers(self, name: _Name) -> bool:
        everyone, alike = self._having[name.is_media,], self._having[name.is_media, name.numbers]
        if len(alike) > _USUAL * len(everyone) and len(alike.people) >= self._enough:
            return True  # a year, or the study's own number
        if name.row.day and _readings(name.numbers):
            return True  # a date, which is checked as one
        # A running number is in most names, and is no two people's. Beside a bare number, either may be the id.
        numbered = len(self._having[name.is_media, "count", len(name.numbers)])
        people = self._having[name.is_media, "visit", name.row.visit, name.numbers].people
        is_running = numbered >= _USUAL * len(everyone) and len(people) == 1
        too_many_for_visits = self._numberings[name.is_media] >= max(self._most_visits + 2, _LEAST_RUNNING)
        return is_running and too_many_for_visits and self._claims[name.placed.source].firm

    def _is_near(self, days: Sequence[date], day: date) -> bool:
        return any(abs((one - day).days) <= max(self._options.days, SAME_OCCASION_DAYS) for one in days)


def _phrases(cell: str, is_visit: bool) -> set[str]:
    """What a short cell explains, such as a site or a name. A small number may be a score, and explains nothing."""
    if len(cell) > 100 or (len(tokens := tokenise(cell)) > _LONGEST_CELL and not is_visit):
        return set()
    words = {token.text for token in tokens if token.kind == "word" and len(token.text) > 2}
    words |= {f"{word}s" for word in words}  # a folder of `controls`
    phrases = words if all(token.kind == "word" for token in tokens) else set()
    if any(token.kind == "word" or len(token.value) > 2 for token in tokens):
        phrases.add(spelling(tokens, zeros=False))
    # That somebody lives with their mother does not make her interview theirs.
    return {phrase for phrase in phrases if not is_among(phrase, NOT_THE_INTERVIEW) and not role_of_name(phrase)}


def _asked_for(patterns: Iterable[str]) -> set[str]:
    """What `--only` names is meant."""
    pieces = [tokenise(piece) for pattern in patterns for piece in re.split(r"[*?/.]", pattern)]
    words = {token.text for tokens in pieces for token in tokens if token.kind == "word" and len(token.text) > 1}
    return words | {spelling(tokens, zeros=False) for tokens in pieces}


def _differs_from_cell(mark: Mark, row: SheetRow) -> bool:
    """`site 2`, where the row's site is 1."""
    if mark.family != "other" or len(mark.unit) < 3:
        return False
    cells = (cell for heading, cell in row.cells.items() if unit_of(heading.casefold()) == (mark.family, mark.unit))
    return any(cell.isdecimal() and cell.lstrip("0") != str(mark.number).lstrip("0") for cell in cells)


def _are_initials(of_names: Sequence[str]) -> bool:
    """Every name has some, and they vary as a team's or the participants' do."""
    counts = Counter(of_names)
    return all(of_names) and len(counts) >= _LEAST_INITIALS and max(counts.values()) <= _USUAL * len(of_names)


def _times_of_day(tokens: Sequence[Token]) -> set[int]:
    places: set[int] = set()
    for first in (place + 1 for place, token in enumerate(tokens) if token.kind == "date"):
        for end in range(first + 1, min(first + 8, len(tokens)) + 1):
            if _TIME_OF_DAY.fullmatch(" ".join(token.text for token in tokens[first:end])):
                places.update(range(first, end))
    return places


def _days(name: _Name) -> list[date]:
    """Every reading of a date that is not clear enough to match by: `240614`, `14-06-24`, `03/04/2024`."""
    source = name.placed.source
    if source.day:
        return []
    unclear = [re.split(r"\D", token.day) for token in source.tokens if token.day]
    written = (*unclear, name.numbers, *((number,) for number in name.serials))
    return [day for numbers in written for day in _readings(numbers)]


def _readings(numbers: Sequence[str]) -> list[date]:
    digits = "".join(part.zfill(2) for number in numbers for part in number.split("."))
    days = []
    for layout in _DATE_LAYOUTS.get(len(digits), ()):
        with suppress(ValueError):
            days.append(datetime.strptime(digits, layout).date())
    return days


def _is_short_number(token: Token) -> bool:
    return token.kind == "number" and len(token.text) < SERIAL_DIGITS


def _is_first(mark: Mark) -> bool:
    """`T1` often follows a `T0`."""
    if mark.family == "name":
        return mark.order[0] < 0
    return mark.number == 0 or (mark.number == 1 and mark.family == "count" and mark.unit != "time")


def _as_written(mark: Mark, tokens: Sequence[Token]) -> str:
    found = next((own for own in find_marks(tokens) if own[:3] == mark[:3]), None)
    return spelling(tokens[found.start : found.end]) if found else str(mark)


def _with_its_number(word: str, tokens: Sequence[Token]) -> str:
    glued = (after for token, after in pairwise(tokens) if token.text == word and after.glued)
    return word + next((after.text for after in glued if after.kind == "number"), "")


def _remedy(row: SheetRow, *words: str) -> str:
    options = " ".join(f"--ignore '{word}'" if " " in word else f"--ignore {word}" for word in words)
    return f"If it is the interview of {row.name} all the same, rename it or pass {options}"
