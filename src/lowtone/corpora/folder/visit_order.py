"""The order of a study's visits. People's own dates know it better than the visits' names or the sheet's rows do."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from itertools import pairwise

from lowtone.corpora.delivery import Delivery, first_few
from lowtone.corpora.folder.rows import SheetRow
from lowtone.corpora.folder.sheet import Sheet
from lowtone.readers.names.visit_words import named_order

Days = Mapping[SheetRow, date | None]


def in_order_of_dates(sheet: Sheet, days: Days) -> Sheet:
    earlier, waiting, ordered = _earlier_visits(sheet, days), dict(sheet.visits), {}
    while waiting:
        free = (label for label in waiting if not any(other in waiting for other in earlier[label]))
        label = next(free, next(iter(waiting)))
        ordered[label] = waiting.pop(label)
    return replace(sheet, visits=ordered)


def tell_order(delivery: Delivery, sheet: Sheet, days: Days) -> None:
    """A change between visits takes its sign from this order."""
    if len(labels := list(sheet.visits)) < 2:
        return
    earlier = _earlier_visits(sheet, days)
    unsure = [
        f"{first} comes before {second}"
        for first, second in pairwise(labels)
        if first not in earlier[second] and not _names_tell(sheet, first, second)
    ]
    delivery.read.append(f"Visits, in order: {first_few(labels)}")
    if unsure:
        doubt = f"No name or date confirms that {first_few(unsure)}"
        delivery.warn(None, f"{doubt}. If that is wrong, number the visits or add their dates.")


def _earlier_visits(sheet: Sheet, days: Days) -> dict[str, list[str]]:
    """For each visit, those that people had just before it. One person's slip does not overrule the names."""
    attended = defaultdict(list)
    for row, day in days.items():
        if day and row.visit in sheet.visits:
            attended[row.subject or row.id].append((day, row.visit))
    steps = Counter(
        (first, second)
        for own in attended.values()
        for (day, first), (later, second) in pairwise(sorted(own))
        if day < later
    )
    earlier = defaultdict(list)
    for (first, second), people in steps.items():
        if people > max(steps[second, first], _names_tell(sheet, second, first)):
            earlier[second].append(first)
    return earlier


def _names_tell(sheet: Sheet, first: str, second: str) -> bool:
    return named_order({label: sheet.visits[label] for label in (second, first)}) == [first, second]
