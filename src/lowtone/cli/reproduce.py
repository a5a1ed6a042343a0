from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from lowtone.cli import listening, options, run_options
from lowtone.cli.output import finish, notice, show, show_json, show_table

if TYPE_CHECKING:
    from lowtone.readers import ReadOptions


@listening.with_reading_options
def command(
    paper: Annotated[Literal["speech", "text"], Argument(metavar="speech|text", help="Paper A or Paper B.")],
    study: options.StudyPath,
    targets: options.Targets,
    out: run_options.Out,
    budget: Annotated[
        Literal["small", "laptop", "paper"],
        Option("--budget", "--config", help="Short training, each model's defaults, or the paper's settings."),
    ] = "small",
    folds: Annotated[
        int | None, Option("--folds", min=1, metavar="K", help="1 is one split. Default: 1 for speech, 5 for text.")
    ] = None,
    seeds: Annotated[int, Option("--seeds", metavar="N", help="How often to repeat every run.")] = 1,
    seed: Annotated[int, Option("--seed", min=0, metavar="N", help="The first seed.")] = 0,
    scale: options.ScaleName = None,
    assignments: run_options.SharedAssignments = None,
    quotes: Annotated[bool, Option("--quotes", help="Write Paper B's Table 3, which quotes a participant.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Check the study, count the fits, and stop.")] = False,
    llm_url: run_options.LlmUrl = None,
    llm_model: run_options.LlmModel = None,
    cluster: run_options.Cluster = None,
    jobs: run_options.Jobs = None,
    *,
    reading: "ReadOptions",
    as_json: options.AsJson = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Run every experiment of one paper on a study, and say which of its claims hold there."""
    from lowtone.experiments.reproduce.output import PAGE
    from lowtone.experiments.reproduce.run import reproduce
    from lowtone.experiments.running.session import ComputeOptions
    from lowtone.models.registry import parse_assignments
    from lowtone.readers import load_study

    result = reproduce(
        paper,
        load_study(study, reading),
        targets,
        out=out,
        budget=budget,
        folds=folds,
        seeds=seeds,
        seed=seed,
        scale=scale,
        settings=parse_assignments(assignments),
        language_model=run_options.language_model(llm_model, llm_url),
        quotes=quotes,
        dry_run=dry_run,
        where=ComputeOptions(cluster, jobs),
        options=reading,
        overwrite=overwrite,
    )
    if as_json:
        show_json(result.to_json())
    for section in () if as_json else result.sections:
        show(f"{section.title}\n")
        for table in section.tables.values():
            show(table.title)
            if table.rows:
                show_table(table.header, table.rows)
            show(f"{table.note}\n" if table.note else "")
    if not dry_run:
        notice(f"Tables and plots: {out / PAGE}")
    finish(result.problems)
