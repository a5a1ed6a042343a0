"""A folder of interview reports, with an index where there are several."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

from lowtone.progress import progress
from lowtone.report.interview.anonymous import anonymous_outcomes
from lowtone.report.interview.index import index_page
from lowtone.report.interview.outcome import Outcome, by_person, outcomes_of
from lowtone.report.interview.page import interview_page
from lowtone.report.interview.sharing import move_private_files_out
from lowtone.results.assessment import Assessment
from lowtone.results.card import ModelCard
from lowtone.storage import atomic_folder, read_document, refuse_to_replace_folder, write_document
from lowtone.study import Study

INDEX = "index.html"
CONTENTS = "reports.json"
FORMAT = ("reports", 1)
_REPORTS_AT_ONCE = 4
# The index's name, and the names that Windows keeps for devices.
_RESERVED = {"index", "con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))}


def refuse_to_replace_reports(folder: Path, *, overwrite: bool) -> None:
    """The refusals of `write_interview_reports`, to make before scoring."""
    refuse_to_replace_folder(folder, marker=CONTENTS, overwrite=overwrite)


def write_interview_reports(
    study: Study,
    assessments: Iterable[Assessment],
    card: ModelCard,
    folder: str | Path,
    *,
    anonymous: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write a page for each interview that has a score or passages to read, and return the file to open.

    Args:
        study: As `assess_study` returned it; its problems say why an interview has no score.
        assessments: The scores of its interviews.
        card: Of the model that gave them.
        folder: A new folder, or one of earlier reports.
        anonymous: Leave out audio, words, speaker names, ids, dates and file names, and move whatever else lowtone
            wrote out of the folder.
        overwrite: Replace earlier reports.
    """
    folder = Path(folder)
    outcomes = outcomes_of(study, assessments, card)
    outcomes = anonymous_outcomes(outcomes) if anonymous else outcomes
    people = by_person(outcomes)
    paged = [one for one in outcomes if one.has_page]
    names = _file_names([one.interview.id for one in paged])
    indexed = not len(paged) == len(outcomes) == 1
    files = [*names.values(), *([INDEX] if indexed else [])]
    sources = [] if anonymous else [file for interview in study.interviews for file in interview.files]
    earlier: list[str] = []
    with atomic_folder(folder, marker=CONTENTS, overwrite=overwrite, sources=sources, renewed=earlier) as draft:
        if (folder / CONTENTS).exists():
            earlier += read_document(folder / CONTENTS, *FORMAT).get("files", [])

        def write(one: Outcome) -> None:
            page = interview_page(one, card, people[one.interview.subject], names if indexed else None)
            (draft / names[one.interview.id]).write_text(page, encoding="utf-8")

        # The time goes into audio codecs, which run outside Python's lock.
        context = copy_context()  # it holds the sound that the caller has decoded
        with ThreadPoolExecutor(_REPORTS_AT_ONCE) as pool:
            written = pool.map(lambda one: context.copy().run(write, one), paged)
            list(progress(written, "Writing reports", total=len(paged), unit="report"))
        if indexed:
            index = index_page(outcomes, card, names, study.problems, anonymous=anonymous)
            (draft / INDEX).write_text(index, encoding="utf-8")
        write_document(draft / CONTENTS, *FORMAT, {"files": files})
        if anonymous:
            move_private_files_out(folder, {CONTENTS, *earlier, *files})
    return folder / files[-1]


def _file_names(ids: Sequence[str]) -> dict[str, str]:
    """Names that are safe and distinct on every file system."""
    taken = set(_RESERVED)
    names = {}
    for id_ in ids:
        stem = name = re.sub(r'[\s\x00-\x1f<>:"/\\|?*%#.]+', "-", id_).strip("-")[:50] or "interview"
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{stem}-{number}"
        taken.add(name.casefold())
        names[id_] = f"{name}.html"
    return names
