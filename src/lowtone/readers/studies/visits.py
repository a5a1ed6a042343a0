"""Visits: their order, and the signs that several interviews are of one person."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from itertools import pairwise

from lowtone.errors import InputError
from lowtone.readers.names.tokens import spelling, tokenise
from lowtone.readers.names.visit_sequence import comes_before
from lowtone.readers.names.visit_words import Mark, find_marks, unmarked, visit_marks
from lowtone.readers.tables.cells import parse_number, with_decimal_point
from lowtone.readers.text import quoted

_CLEAR_DATES = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_DATE_AND_TIME = re.compile(
    r"(.*?)(?:[ T,]+(\d{1,2}):(\d\d)(?::\d\d(?:\.\d+)?)? ?([ap]m)?(?:Z|[+-]\d\d:?\d\d)?)?", re.I
)
_COMPACT_DATE = re.compile(r"^((?:19|20)\d\d)([01]\d)([0-3]\d)$")
_LIKE_A_DATE = re.compile(
    r"\d{1,4}[a-z]{0,2}[-./ ]+(?:\d\d?|[A-Za-z]{3,9})[-./, ]+\d|[A-Za-z]{3,9}\.? \d\d?[a-z]{0,2},? \d{4}"
)
_COUNTED_VISIT = re.compile(r"([^\W\d_]*)[-_ .]*(\d{1,4})")
_ARM = re.compile(r"_arm_\d+$| \(Arm \d+.*\)$")  # REDCap's event names

_BARE_VISIT = re.compile(r"(?<=\d)(?:[-_ .]0?\d|[-_ .]?[a-d]| \(\d\))$")
_MOST_BARE_VISITS = 8  # `site1_01` to `site1_40` are a site's people


def read_visits(cells: Sequence[str]) -> list[str | None]:
    """A column of visits as numbers or ISO dates, which sort in time."""
    written = list(dict.fromkeys(cell for cell in cells if cell))
    for reading in (_numbers, _dates, _told_by_names):
        if visits := reading(written):
            by_cell = dict(zip(written, visits, strict=True))
            return [by_cell.get(cell) for cell in cells]
    if written:
        odd = next((cell for cell in written if not (_numbers([cell]) or _date(cell, "%d %m %Y", "%m %d %Y"))), None)
        raise InputError(
            f"the visit {quoted(odd or written[-1])} cannot be put in order with the others. "
            "Give every visit as a number, or every visit as a date such as 2024-01-31."
        )
    return [None] * len(cells)


def visit_names(cells: Sequence[str]) -> list[str]:
    """Each visit as people call it. Empty for a number or a date, which is shown as `read_visits` gives it."""
    plain = {cell for cell in set(cells) if _numbers([cell]) or _LIKE_A_DATE.match(cell)}
    return ["" if cell in plain else _ARM.sub("", cell).replace("_", " ") for cell in cells]


def read_days(cells: Sequence[str]) -> list[date | None]:
    """None for a cell that is no date. Raises InputError where day and month cannot be told apart."""
    written = [_serial_date(cell) or _COMPACT_DATE.sub(r"\1-\2-\3", cell) for cell in cells]
    dates = read_visits([cell if _LIKE_A_DATE.match(cell) else "" for cell in written])
    return [date.fromisoformat(text[:10]) if text and text[4:5] == "-" else None for text in dates]


def suggested_people(ids: Iterable[str]) -> dict[str, list[str]]:
    """Names that differ only in what looks like a visit, such as `P07_v1` and `P07_v2`, by what they share."""
    said, bare = defaultdict(list), defaultdict(list)
    for name in dict.fromkeys(ids):
        said[_without_visit(name[:200])].append(name)
        bare[_BARE_VISIT.sub("", name.casefold()[:200])].append(name)
    # Where every name has one stem and no number (`study_s1`, `study_s2`), the stem is not a person.
    people = {
        person: names
        for person, names in said.items()
        if person and len(names) > 1 and (re.search(r"\d", person) or len(names) <= _MOST_BARE_VISITS)
    }
    return {person: names for person, names in bare.items() if 1 < len(names) <= _MOST_BARE_VISITS} | people


def _without_visit(name: str) -> str:
    tokens = tokenise(name)
    marks = [mark for mark in find_marks(tokens, running=True) if mark.family != "other"]
    return spelling([tokens[place] for place in unmarked(tokens, marks) if tokens[place].kind != "date"])


def _serial_date(cell: str) -> str | None:
    """A spreadsheet's date that has lost its format: 45352 is 2024-03-01."""
    serial = re.fullmatch(r"([3-5][0-9]{4})(?:\.[0-9]+)?", cell)
    return (date(1899, 12, 30) + timedelta(int(serial[1]))).isoformat() if serial else None


def _numbers(cells: Sequence[str]) -> list[str] | None:
    numbers = [parse_number(cell) for cell in with_decimal_point(cells)]
    known = [number for number in numbers if number is not None]
    if len(known) < len(cells):
        return None
    written = [f"{number:.15g}" for number in known]
    days = [day for number in written if number.isdecimal() and (day := _serial_date(number))]
    return days if len(days) == len(written) else written


def _dates(cells: Sequence[str]) -> list[str] | None:
    day_first = [_date(cell, "%d %m %Y", "%d %m %y") for cell in cells]
    month_first = [_date(cell, "%m %d %Y", "%m %d %y") for cell in cells]
    readings = [[day for day in dates if day] for dates in (day_first, month_first) if all(dates)]
    if len(readings) == 2:
        for cell, one, other in zip(cells, *readings, strict=True):
            if one != other and "." not in cell:  # 01.02.2024 is day first wherever it is written
                raise InputError(f"the visit {quoted(cell)} may be {one} or {other}. Write dates as {one}.")
    return readings[0] if readings else None


def _date(cell: str, *layouts: str) -> str | None:
    parts = _DATE_AND_TIME.fullmatch(cell) if len(cell) < 60 else None
    if not parts:
        return None
    words = " ".join(re.findall(r"[0-9]+|[A-Za-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", parts[1])))
    hour = int(parts[2] or 0) % 12 + 12 * (parts[4].lower() == "pm") if parts[4] else int(parts[2] or 0)
    time = f" {hour:02}:{parts[3]}" if hour or int(parts[3] or 0) else ""
    for layout in (*_CLEAR_DATES, *layouts):
        with suppress(ValueError):
            return datetime.strptime(words, layout).date().isoformat() + time
    return None


def _told_by_names(cells: Sequence[str]) -> list[str] | None:
    """`maintenance week 4` has a number, which does not say that it precedes `acute week 6`."""
    if not (visits := _named_visits(cells)):
        return None
    steps = pairwise(sorted(zip(map(float, visits), (_ARM.sub("", cell) for cell in cells), strict=True)))
    return visits if all(n == later or comes_before(a, b) for (n, a), (later, b) in steps) else None


def _named_visits(cells: Sequence[str]) -> list[str] | None:
    """`V1` and `week 4` by their numbers, or in days if the units differ, with a baseline as 0; else by rank."""
    marks = [mark for cell in cells if (mark := _visit_mark(_ARM.sub("", cell)))]
    if len(marks) < len(cells):
        return None
    counted = [mark for mark in marks if mark.family != "name"]
    several_units = len({mark.unit for mark in counted}) > 1
    if several_units and any(mark.family != "time" for mark in counted):
        return None
    stages = {mark.order for mark in marks if mark.family == "name"}
    if counted and len(stages) <= 1 and all(place < 0 for place, _ in stages):
        return [f"{mark.order[1] if several_units else mark.number or 0:g}" for mark in marks]
    # Where `mid` or `post` falls among numbered visits is not said.
    if counted and any(place > 0 for place, _ in stages):
        return None
    order = sorted({mark.order for mark in marks})
    return [str(order.index(mark.order)) for mark in marks]


def _visit_mark(name: str) -> Mark | None:
    """Any word may count visits, as in `round 2`."""
    marks = visit_marks(tokenise(name[:200]))
    if timed := [mark for mark in marks if mark.family == "time"]:
        marks = tuple(timed)  # `6 month follow-up`
    if len(marks) == 1 and marks[0].unit:
        return marks[0]
    counted = _COUNTED_VISIT.fullmatch(name.casefold())
    return Mark("count", counted[1], int(counted[2])) if counted else None
