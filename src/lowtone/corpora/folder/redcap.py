"""REDCap exports: a row for each event and repeated form, with what is asked once in one row alone."""

import re

from lowtone.readers.tables import Table
from lowtone.study.study import column_key

EVENT = ("redcap_event_name", "Event Name")
_INSTANCE = ("redcap_repeat_instance", "Repeat Instance")
_FORM = ("redcap_repeat_instrument", "Repeat Instrument")
_ARM = re.compile(r"_arm_\d+\w?$|\s*\(Arm \d+:.*\)$")


def instance_column(table: Table) -> str | None:
    column = table.find(*_INSTANCE)
    return column if column and any(row[column] for row in table.rows) else None


def is_bookkeeping(column: str) -> bool:
    return column_key(column) in map(column_key, (*EVENT, *_INSTANCE, *_FORM))


def filled_by_record(table: Table, column: str) -> list[str]:
    """A column of ids, which REDCap leaves blank in all but one of a record's rows. The record's id comes first."""
    cells = [row[column] for row in table.rows]
    if not table.find(*EVENT, *_INSTANCE):
        return cells
    records = [row[table.columns[0]] for row in table.rows]
    given = {record: cell for record, cell in zip(records, cells, strict=True) if cell}
    return [cell or given.get(record, "") for record, cell in zip(records, cells, strict=True)]


def visit_labels(table: Table, column: str) -> list[str]:
    """An event without its arm. A second filling of a form at one event is another visit."""
    labels = [_ARM.sub("", cell) for cell in table.values(column)]
    instance = instance_column(table)
    if not instance or column != table.find(*EVENT):
        return labels
    numbers = table.values(instance)
    repeated = {label for label, number in zip(labels, numbers, strict=True) if number not in ("", "1")}
    return [
        f"{label} {number or 1}" if label in repeated else label for label, number in zip(labels, numbers, strict=True)
    ]
