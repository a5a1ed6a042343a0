"""The folder that `lowtone export` writes."""

from collections.abc import Sequence
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from lowtone.errors import InputError
from lowtone.exports.features import feature_table
from lowtone.exports.formats import EXCEL_ROWS, spss_names, write_csv, write_excel, write_spss
from lowtone.models.inputs import ModelLike, as_model
from lowtone.progress import log
from lowtone.readers import ReadOptions
from lowtone.readers.audio.held import one_pass
from lowtone.readers.studies.objects import StudyLike, as_study
from lowtone.results.card import ModelCard
from lowtone.results.predictions import Predictions
from lowtone.results.tidy import Column, TidyTable, interview_table, passage_table, score_rows
from lowtone.storage import atomic_folder, refuse_to_replace_folder
from lowtone.study import Problem, raise_errors

MARKER = "dictionary.csv"
QUICK_EXCEL_CELLS = 400_000  # a workbook is slow to write, so a larger one waits to be asked for
_HERE = Path(__file__).parent


class Exported(NamedTuple):
    folder: Path
    rows: dict[str, int]  # of each table
    problems: list[Problem]


@one_pass()
def export(
    model: ModelLike,
    study: StudyLike,
    out: str | PathLike[str],
    *,
    embeddings: bool = False,
    encoder: str | None = None,
    listen: bool = True,
    large_workbooks: bool = False,
    overwrite: bool = False,
    options: ReadOptions | None = None,
) -> Exported:
    """Score a study, and write its tables for R, SPSS, Excel and pandas. It needs no labels.

    Args:
        model: From `load_model` or `train`; or its folder, or `ready`.
        study: From `load_study`, or a path or data frame.
        out: The folder to write, whole or not at all.
        embeddings: Add each interview's mean sentence embedding to the features.
        encoder: The pretrained model for them. By default, one for the study's language. It implies `embeddings`.
        listen: Measure the speech in recordings that the model itself did not hear.
        large_workbooks: Write every table for Excel too, however long that takes.
        overwrite: Replace an earlier export.
        options: Who the participant is, and how files are read.
    """
    refuse_to_replace_folder(Path(out), marker=MARKER, overwrite=overwrite)
    model = as_model(model)
    return export_predictions(
        model.assess_study(as_study(study, options), options),
        model.card,
        out,
        embeddings=embeddings,
        encoder=encoder,
        listen=listen,
        large_workbooks=large_workbooks,
        overwrite=overwrite,
    )


def export_predictions(
    predictions: "Predictions",
    card: ModelCard,
    out: str | PathLike[str],
    *,
    embeddings: bool = False,
    encoder: str | None = None,
    listen: bool = True,
    large_workbooks: bool = False,
    overwrite: bool = False,
) -> Exported:
    """As `export`, for a study that the model with this `card` has scored already."""
    if not predictions.assessments:
        raise_errors(predictions.problems)
        raise InputError("No interview has a score, so there is nothing to export. Check the study.")
    rows = score_rows(predictions.study, predictions.assessments, list(card.targets))
    tables = [
        interview_table(rows, predictions.study, predictions.problems),
        feature_table(rows, listen=listen, embeddings=embeddings or bool(encoder), encoder=encoder),
        passage_table(rows),
    ]
    most_cells = float("inf") if large_workbooks else QUICK_EXCEL_CELLS
    in_excel = [t.name for t in tables if len(t) * len(t.columns) <= most_cells and len(t) <= EXCEL_ROWS]
    notes = [
        f"{table.name} is too large for "
        + (
            "Excel."
            if len(table) > EXCEL_ROWS
            else "a quick Excel workbook. --large-workbooks writes one all the same."
        )
        for table in tables
        if table.name not in in_excel
    ]
    if fitted := sum(not assessment.held_out for assessment in predictions.assessments):
        notes.append(f"{fitted} scores are of people whom the model learned from (held_out is 0). Do not analyse them.")
    notes += filter(None, [card.caveat])
    sources = [file for interview in predictions.study.interviews for file in interview.files]
    sources += filter(None, [predictions.study.folder])  # it holds the labels
    stale = [f"excel/{table.name}.xlsx" for table in tables]
    with atomic_folder(Path(out), marker=MARKER, overwrite=overwrite, sources=sources, renewed=stale) as draft:
        for folder in ("excel", "spss"):
            (draft / folder).mkdir()
        for table in tables:
            write_csv(table, draft / f"{table.name}.csv")
            write_spss(table, draft / "spss" / f"{table.name}.sav")
            if table.name in in_excel:
                write_excel([table, _dictionary([table])], draft / "excel" / f"{table.name}.xlsx")
        write_csv(_dictionary(tables), draft / MARKER)
        (draft / "read.R").write_bytes((_HERE / "read.R").read_bytes())
        words = {"model": card.model, "version": version("lowtone"), "notes": "".join(f"{note}\n" for note in notes)}
        (draft / "README.txt").write_text((_HERE / "README.txt").read_text("utf-8").format(**words), "utf-8")
    for note in notes:
        log.warning(note)
    return Exported(Path(out), {table.name: len(table) for table in tables}, predictions.problems)


def _dictionary(tables: Sequence[TidyTable]) -> TidyTable:
    rows = [
        (table.name, column.name, column.kind, in_spss, column.meaning)
        for table in tables
        for column, in_spss in zip(table.columns, spss_names(table), strict=True)
    ]
    names = ("table", "column", "type", "spss_name", "description")
    return TidyTable(
        "dictionary", [Column(n, "text", "", own) for n, own in zip(names, zip(*rows, strict=True), strict=True)]
    )
