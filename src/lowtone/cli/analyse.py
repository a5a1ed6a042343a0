from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lowtone.cli import listening, options
from lowtone.cli.output import finish, notice, show, show_json, show_table

if TYPE_CHECKING:
    from lowtone.readers import ReadOptions
    from lowtone.results.analysis import Analysis


@listening.with_reading_options
def command(
    model: options.ModelPath,
    study: options.StudyPath,
    group: Annotated[str, Option("--group", metavar="COLUMN", help="The column with each person's arm or group.")],
    covariates: Annotated[
        list[str] | None,
        Option(
            "--covariate",
            metavar="COLUMN",
            help="A column to adjust for; that of the labels means their baseline. May repeat.",
        ),
    ] = None,
    reference: Annotated[
        str | None, Option("--reference", metavar="GROUP", help="The group that is subtracted. Default: the control.")
    ] = None,
    baseline: Annotated[
        str | None, Option("--baseline", metavar="VISIT", help="The visit that change starts from. Default: the first.")
    ] = None,
    target: Annotated[
        str | None, Option("--target", metavar="NAME", help="Which of the model's targets. Default: the first.")
    ] = None,
    column: Annotated[
        str | None, Option("--column", metavar="COLUMN", help="This study's labels, where their name is another.")
    ] = None,
    quotations: Annotated[
        int, Option("--quotations", min=0, metavar="N", help="Quote N passages for each symptom and theme.")
    ] = 0,
    report: Annotated[
        Path | None, Option("--report", metavar="FILE", help="Write an HTML report with the plot.")
    ] = None,
    *,
    reading: "ReadOptions",
    as_json: options.AsJson = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Compare a trial's groups over its visits: from labels, from scores, and from both."""
    from lowtone.evaluation.trial.run import analyse
    from lowtone.models.model import load_model
    from lowtone.readers import load_study
    from lowtone.storage import refuse_to_replace

    if report:
        refuse_to_replace(report, overwrite=overwrite)
    loaded = load_study(study, reading)
    result = analyse(
        load_model(model),
        loaded,
        group,
        covariates or (),
        target=target,
        column=column,
        reference=reference,
        baseline=baseline,
        quotations=quotations,
        options=reading,
    )
    if as_json:
        show_json(result.to_json())
        notice("\n".join([*result.verdict, *result.notes]))
    else:
        _show(result)
    if report:
        from lowtone.report.trial_page import write_trial_report

        write_trial_report(result, report, overwrite=overwrite, sources=[f for i in loaded.interviews for f in i.files])
        notice(f"Report: {report}")
    finish(result.problems)


def _show(result: "Analysis") -> None:
    from lowtone.report.trial_page import course_table, difference_tables, topic_tables

    show(result.headline)
    # The differences at each visit stand in for those in change only where there are none.
    for table in (*difference_tables(result)[:1], course_table(result), *topic_tables(result)):
        show(f"\n{table.title}")
        show_table(table.header, table.rows)
        show(table.note)
    for topic in (*(result.symptoms or ()), *(result.themes or ())):
        if topic.quotations:
            show("\n  ".join([f"\n{topic.name}", *topic.quotations]))
    show("\n" + "\n".join(result.verdict))
    show("\n" + "\n".join(f"- {note}" for note in result.notes))
