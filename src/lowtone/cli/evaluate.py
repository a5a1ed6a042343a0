from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lowtone.cli import listening, options
from lowtone.cli.output import finish, notice, show, show_json
from lowtone.cli.performance import show_details, show_errors

if TYPE_CHECKING:
    from lowtone.readers import ReadOptions


@listening.with_reading_options
def command(
    model: options.ModelPath,
    study: options.StudyPath,
    split: Annotated[
        str | None, Option("--split", metavar="NAME", help="test, dev, train, or all. Default: test; for `ready`, all.")
    ] = None,
    by: options.By = None,
    target: Annotated[
        str | None, Option("--target", metavar="NAME", help="Which of the model's targets. Default: the first.")
    ] = None,
    column: Annotated[
        str | None, Option("--column", metavar="COLUMN", help="This study's name for the label, where it differs.")
    ] = None,
    unseen_only: Annotated[
        bool, Option("--unseen-only", help="Leave out people the model was trained on, instead of refusing.")
    ] = False,
    report: Annotated[Path | None, Option("--report", metavar="FILE", help="Write an HTML study report.")] = None,
    *,
    reading: "ReadOptions",
    as_json: options.AsJson = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Measure a trained model on people it has not seen, beside the constant."""
    from lowtone.evaluation import evaluate
    from lowtone.models.model import load_model
    from lowtone.readers import load_study
    from lowtone.storage import refuse_to_replace

    if report:
        refuse_to_replace(report, overwrite=overwrite)
    loaded = load_study(study, reading)
    result = evaluate(
        load_model(model), loaded, split, by or (), target, column=column, unseen_only=unseen_only, options=reading
    )
    if as_json:
        show_json(result.to_json())
        notice("\n".join(result.verdict))
    else:
        show(f"{result.column}, {result.split}: {result.people} people, {result.interviews} interviews\n")
        show_errors(result.rows(), result.scale)
        show_details({result.card.model: result}, result.scale)
        show("\n" + "\n".join(result.verdict))
    if report:
        from lowtone.report import write_study_report

        write_study_report(result, report, overwrite=overwrite)
        notice(f"Report: {report}")
    finish(result.problems)
