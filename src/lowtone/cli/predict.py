from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lowtone.cli import listening
from lowtone.cli import options as shared
from lowtone.cli.output import finish, notice, show_json, show_problems

if TYPE_CHECKING:
    from lowtone.readers import ReadOptions
    from lowtone.results.card import ModelCard
    from lowtone.results.predictions import Predictions


@listening.with_reading_options
def command(
    model: shared.ModelPath,
    inputs: shared.Inputs,
    as_json: shared.AsJson = False,
    csv: Annotated[Path | None, Option("--csv", metavar="FILE", help="Write a row for each score.")] = None,
    report: Annotated[Path | None, Option("--report", metavar="DIR", help="Write a page for each interview.")] = None,
    anonymous: Annotated[
        bool, Option("--anonymous", help="Leave audio, words, speaker names and file names out of the reports.")
    ] = False,
    *,
    reading: "ReadOptions",
    overwrite: shared.Overwrite = False,
) -> None:
    """Score interviews, and show what each score rests on."""
    from lowtone.cli.scores import reminder, show_outcomes
    from lowtone.errors import UsageError
    from lowtone.models.model import load_model
    from lowtone.readers import load_inputs
    from lowtone.readers.audio.held import one_pass
    from lowtone.report import refuse_to_replace_reports, write_interview_reports
    from lowtone.report.interview.outcome import outcomes_of
    from lowtone.storage import refuse_to_replace, write_text

    if anonymous and not report:
        raise UsageError("--anonymous changes the reports, so it needs --report DIR.")
    if anonymous and csv and report and csv.resolve().is_relative_to(report.resolve()):
        raise UsageError(f"{csv} would hold the interviews' ids, and {report} is for sharing. Put it somewhere else.")
    if csv:
        refuse_to_replace(csv, overwrite=overwrite)
    if report:
        refuse_to_replace_reports(report, overwrite=overwrite)
    trained = load_model(model)
    with one_pass():  # the reports hold the sound too
        predictions = trained.assess_study(load_inputs(inputs, reading), reading)
        study = predictions.study
        outcomes = outcomes_of(study, predictions.assessments, trained.card)
        if as_json:
            show_json(predictions.to_json())
            if trained.card.caveat:
                notice(f"About this model: {trained.card.caveat}")
        else:
            show_outcomes(outcomes, trained.card)
        if report:
            page = write_interview_reports(
                study, predictions.assessments, trained.card, report, anonymous=anonymous, overwrite=overwrite
            )
            notice(f"Open {page}")
    if csv:  # after the reports, since it may go into their folder
        sources = [file for interview in study.interviews for file in interview.files]
        write_text(csv, predictions.to_csv(), overwrite=overwrite, sources=sources)
    beside_scores = set() if as_json else {doubt for one in outcomes for doubt in one.doubts}
    show_problems([problem for problem in predictions.problems if problem not in beside_scores])
    if (as_json or len(outcomes) > 1) and (line := reminder(outcomes)):
        notice(line)
    finish(predictions.problems, shown=True)


def show_predictions(predictions: "Predictions", card: "ModelCard") -> None:
    from lowtone.cli.scores import show_outcomes
    from lowtone.report.interview.outcome import outcomes_of

    show_outcomes(outcomes_of(predictions.study, predictions.assessments, card), card)
