"""A matched row as a row of the manifest."""

import re
from collections.abc import Sequence
from pathlib import Path

from lowtone.corpora.delivery import Delivery, first_few
from lowtone.corpora.folder.rows import SheetRow
from lowtone.corpora.folder.sheet import Sheet
from lowtone.corpora.folder.sources import bare_name
from lowtone.errors import InputError
from lowtone.readers.studies.manifest import OWN_HEADINGS
from lowtone.readers.studies.visits import suggested_people
from lowtone.study import Interview, find_scale
from lowtone.study.study import column_key

# A manifest gives these a meaning of its own. `split`, `channel` and `participant` mean the same in a sheet.
_RESERVED = {*map(column_key, OWN_HEADINGS), "subject", "visitname"} - {"split", "channel", "participant"}


def as_interview(row: SheetRow, sheet: Sheet, audio: Sequence[Path]) -> Interview:
    if sheet.knows_people and not row.subject:
        raise InputError(f"Row {row.number} of the sheet names no person. Fill the cell, since splits are by person.")
    columns = {
        f"sheet_{name}" if column_key(name) in _RESERVED else name: cell
        for name, cell in row.cells.items()
        if name not in sheet.private
    }
    name, visit = bare_name(row.id), row.visit
    if visit and sheet.repeats_ids:
        name += "_" + re.sub(r"[^\w.-]+", "", visit.replace("\u2212", "-"))
    visit_name = ""
    if visit and not sheet.dated and not all(label.isdecimal() for label in sheet.visits):
        visit_name, visit = visit, str(list(sheet.visits).index(visit) + 1)
    elif (marks := sheet.visits.get(visit)) and marks[0].family == "time":
        visit_name = str(marks[0])  # 4 under the heading `week`
    return Interview(name, row.subject, audio=tuple(audio), visit=visit or None, visit_name=visit_name, columns=columns)


def usual_target(interviews: Sequence[Interview]) -> str | None:
    return next((name for name in interviews[0].columns if find_scale(name)), None)


def warn_of_repeat_visits(delivery: Delivery, interviews: Sequence[Interview]) -> None:
    if repeats := suggested_people([interview.id for interview in interviews if not interview.subject]):
        delivery.warn(
            None,
            f"Ids such as {first_few(next(iter(repeats.values())))} look like one person's visits, and training will "
            "stop to ask. Name the sheet's column of people with --subject.",
        )
