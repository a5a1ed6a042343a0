"""Totals of item columns: of known questionnaires by themselves, and of others on request."""

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase

from lowtone.corpora.delivery import Delivery
from lowtone.corpora.folder.wide import Layout
from lowtone.errors import UsageError
from lowtone.readers.items import item_columns, sum_items
from lowtone.readers.tables import Table
from lowtone.study import find_scale
from lowtone.study.study import column_key


def totals(delivery: Delivery, table: Table, layout: Layout, asked: Mapping[str, str]) -> dict[str, list[str]]:
    """New columns. A total that the sheet has already is kept, and checked against its items."""
    made = {}
    for name, items in _item_sets(layout, asked):
        sums, notes = sum_items(table, [layout[item] for item in items])
        for note in notes:
            delivery.warn(None, note)
        given = _given_total(layout, name, items)
        if given and name not in asked:
            pairs = zip(table.row_numbers, table.values(layout[given]), sums, strict=True)
            differing = [str(row) for row, own, summed in pairs if own and summed and own != summed]
            delivery.warn_of(differing, f"'{layout[given]}' is kept, and is not the sum of its items in rows")
        else:
            made[name] = sums
            delivery.read.append(f"{name}: the sum of {', '.join(layout[item] for item in items)}")
    return made


def require_items(asked: Mapping[str, str], layouts: list[Layout]) -> None:
    for name, patterns in asked.items():
        if any(column_key(name) == column_key(column) for layout in layouts for column in layout):
            raise UsageError(f"The sheet has a column '{name}' already. Give the sum another name.")
        for pattern in patterns.split(","):
            if not any(_matching(layout, pattern) for layout in layouts):
                raise UsageError(f"No column fits '{pattern}' for --sum. The sheet has: {', '.join(layouts[0])}.")


def _item_sets(layout: Layout, asked: Mapping[str, str]) -> Iterator[tuple[str, list[str]]]:
    yield from ((name, items) for name, items in item_columns(list(layout)).items() if name not in asked)
    for name, patterns in asked.items():
        groups = [_matching(layout, pattern) for pattern in patterns.split(",")]
        if all(groups):
            yield name, list(dict.fromkeys(column for group in groups for column in group))


def _matching(layout: Layout, pattern: str) -> list[str]:
    return [column for column in layout if fnmatchcase(column.casefold(), pattern.strip().casefold())]


def _given_total(layout: Layout, name: str, items: list[str]) -> str | None:
    scale = find_scale(name)
    others = (column for column in layout if column not in items)
    return next((c for c in others if column_key(c) == column_key(name) or (scale and find_scale(c) == scale)), None)
