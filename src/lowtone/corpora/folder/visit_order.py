"""The order of a study's visits: by their names, else by people's dates, else as the sheet's rows have them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import date
from itertools import pairwise

from lowtone.corpora.delivery import Delivery, first_few
from lowtone.corpora.folder.rows import SheetRow
from lowtone.corpora.folder.sheet import Sheet
from lowtone.readers.names.visit_sequence import comes_before, in_order

Days = Mapping[SheetRow, date | None]


def in_order_of_dates(sheet: Sheet, days: Days) -> Sheet:
    ordered = in_order(sheet.visits, _earlier_visits(sheet, days))
    return replace(sheet, visits={label: sheet.visits[label] for label in ordered})


def tell_order(delivery: Delivery, sheet: Sheet, days: Days) -> None:
    """A change between visits takes its sign from this order."""
    if len(labels := list(sheet.visits)) < 2:
        return
    delivery.read.append(f"Visits, in order: {first_few(labels)}")
    earlier, place = _earlier_visits(sheet, days), {label: number for number, label in enumerate(labels)}
    if unsure := [f"{a} comes before {b}" for a, b in pairwise(labels) if not (a in earlier[b] or comes_before(a, b))]:
        doubt = f"No name or date confirms that {first_few(unsure)}"
        delivery.warn(None, f"{doubt}. If that is wrong, number the visits or add their dates.")
    against = [f"{who} ({a} before {b})" for who, a, b in _steps(sheet, days) if place[a] > place[b]]
    delivery.warn_of(against, "These people's dates run against the order of the visits")


def _earlier_visits(sheet: Sheet, days: Days) -> dict[str, list[str]]:
    """For each visit, those that most people had just before it."""
    steps = Counter((first, second) for _, first, second in _steps(sheet, days))
    earlier = defaultdict(list)
    for (first, second), people in steps.items():
        if people > steps[second, first] and not comes_before(second, first):
            earlier[second].append(first)
    return earlier


def _steps(sheet: Sheet, days: Days) -> Iterator[tuple[str, str, str]]:
    """A person, a visit and their next one."""
    attended = defaultdict(list)
    for row, day in days.items():
        if day and row.visit in sheet.visits:
            attended[row.subject or row.id].append((day, row.visit))
    for person, own in attended.items():
        yield from ((person, a, b) for (day, a), (later, b) in pairwise(sorted(own)) if day < later)
