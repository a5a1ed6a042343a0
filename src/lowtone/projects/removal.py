"""Remove a person from a study, with everything that was made from their interviews."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from lowtone.corpora.delivery import RECORD
from lowtone.corpora.writer import RECORD_VERSION
from lowtone.projects.arrivals import files_of, forget_files
from lowtone.projects.models import learned_from
from lowtone.projects.project import Project
from lowtone.projects.study import Missing, ProjectStudy, delete
from lowtone.readers.files import list_files
from lowtone.readers.studies.corrections import CORRECTIONS, correction_path, discard_correction
from lowtone.readers.studies.manifest import MANIFEST_HEADINGS, find_table
from lowtone.readers.studies.receipts import MADE_TRANSCRIPTS, read_receipt, receipt_path
from lowtone.readers.studies.turns_file import ID
from lowtone.readers.tables.table import read_table
from lowtone.readers.transcripts.table import HEADINGS
from lowtone.storage import csv_text, write_document, write_text
from lowtone.study import Interview


@dataclass(frozen=True)
class Removal:
    """What removing a person does, to be shown before it is done."""

    interviews: list[Interview]
    copies: list[Path]  # in the project; they are deleted
    originals: list[Path]  # the user's own, which lowtone never deletes
    reports: int
    models: list[str]  # that learned from the person
    other_studies: list[str]  # that hold one of these interviews too


def plan_removal(project: Project, study: ProjectStudy, person: str) -> Removal:
    everyone = [record.interview for record in study.store.records()]
    theirs = [one for one in everyone if one.subject == person]
    if not theirs:
        raise Missing("This study has no such person.")
    shared = {path.resolve() for one in everyone if one.subject != person for path in one.files}
    corrections = {correction_path(study.folder, one.id) for one in theirs}
    found = files_of(study, study.store.note("offer", {}), [person])
    brought = {path for place in found for path in (list_files(place) if place.is_dir() else [place])}
    files = sorted({path.resolve() for path in brought.union(*(one.files for one in theirs))} - shared - corrections)
    copies = [path for path in files if path.is_relative_to(study.folder) or path.is_relative_to(study.copies)]
    prints = {print_ for one in theirs for print_ in one.fingerprints}
    others = [
        other.name
        for other in project.studies()
        if other.name != study.name and any(prints & record.interview.fingerprints for record in other.store.records())
    ]
    reports = len(list(study.reports.glob("[!.]*")))
    originals = [path for path in files if path not in copies]
    return Removal(theirs, copies, originals, reports, learned_from(project, prints), others)


def remove_person(project: Project, study: ProjectStudy, person: str) -> None:
    """No job of the study may run meanwhile. The person's code is kept, so that no later import brings them back."""
    plan, recipe = plan_removal(project, study, person), study.recipe()
    recipe = replace(recipe, removed={**recipe.removed, person: tuple(plan.models)}, removing=person)
    study.save(recipe)
    ids = {one.id for one in plan.interviews}
    study.recover()
    for folder in (study.reports, study.scratch):
        delete(folder)
    _delete_transcripts(study, plan)
    for stem, headings in (("turns", HEADINGS), ("manifest", MANIFEST_HEADINGS)):
        _drop_rows(study.folder, stem, headings, ids)
    for path in plan.copies:
        delete(path)
    offer = study.store.note("offer", {"rows": [], "files": {}})
    left = forget_files(study, offer, [person])
    _drop_from_record(study, ids, {*offer["files"]} - {*left["files"]})
    study.store.write_notes(offer=left, unmatched=None, reports=None, problems=None, ids=None)
    # The store goes last, since a removal that was cut off learns from it what is still to go.
    study.store.keep_only([record.interview.id for record in study.store.records() if record.interview.id not in ids])
    study.save(replace(recipe, removing=""))


def finish_removal(project: Project, study: ProjectStudy) -> None:
    """One that a kill cut off."""
    if person := study.recipe().removing:
        try:
            remove_person(project, study, person)
        except Missing:
            study.save(replace(study.recipe(), removing=""))


def _delete_transcripts(study: ProjectStudy, plan: Removal) -> None:
    recordings = {*plan.copies, *plan.originals}
    origins = {study.record(one.id).origin for one in plan.interviews}
    origins -= {record.origin for record in study.store.records() if record.interview not in plan.interviews}
    # By their receipts, those that were made while an interview had another id.
    found = [
        path
        for folder in (MADE_TRANSCRIPTS, CORRECTIONS)
        for path in (study.folder / folder).rglob("*.csv")
        if (receipt := read_receipt(path))
        and (receipt.origin in origins or recordings & {place.resolve() for place in receipt.recordings})
    ]
    for one in plan.interviews:
        discard_correction(correction_path(study.folder, one.id))
        found += study.made_transcripts(one.id)
    for path in found:
        delete(receipt_path(path))
        delete(path)


def _drop_rows(folder: Path, stem: str, headings: Collection[str], ids: Collection[str]) -> None:
    """A workbook becomes CSV. A table with no rows left goes, since no reader takes one."""
    if path := find_table(folder, stem):
        table = read_table(path, expect=headings)
        column = table.require(*ID)
        rows = [[row[name] for name in table.columns] for row in table.rows if row[column] not in ids]
        if len(rows) < len(table.rows):
            written = path if path.suffix.lower() == ".csv" else path.with_suffix(".csv")
            if rows:
                write_text(written, "\ufeff" + csv_text(table.columns, rows), overwrite=True)
            if written != path or not rows:
                path.unlink()


def _drop_from_record(study: ProjectStudy, ids: Collection[str], files: Collection[str]) -> None:
    if record := study.import_record():
        record["matches"] = [match for match in record["matches"] if match["id"] not in ids]
        record["interviews"] = len(record["matches"]) or record["interviews"]
        record["problems"] = [
            problem
            for problem in record["problems"]
            if problem["id"] not in ids and not any(name in problem["message"] for name in files)
        ]
        write_document(study.folder / RECORD, "import", RECORD_VERSION, record, overwrite=True)
