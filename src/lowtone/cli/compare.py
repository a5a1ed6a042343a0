from typing import TYPE_CHECKING, Annotated

from typer import Option

from lowtone.cli import listening, options, run_options
from lowtone.cli.output import finish, notice, show, show_json, show_table
from lowtone.cli.performance import show_details, show_errors
from lowtone.errors import UsageError

if TYPE_CHECKING:
    from lowtone.readers import ReadOptions
    from lowtone.results.comparison import Comparison


@listening.with_reading_options
def command(
    study: options.StudyPath,
    targets: Annotated[list[str], Option("--target", metavar="COLUMN", help="The label to predict.")],
    models: Annotated[list[str], Option("--model", metavar="NAME", help="A model to compare. May repeat.")],
    out: run_options.Out,
    folds: Annotated[int, Option("--folds", metavar="K", help="Five folds split people 3:1:1, as in Paper B.")] = 5,
    seeds: Annotated[int, Option("--seeds", metavar="N", help="How often to repeat it, with new folds.")] = 3,
    seed: Annotated[int, Option("--seed", min=0, metavar="N", help="The first seed.")] = 0,
    by: options.By = None,
    covariates: options.Covariates = None,
    scale: options.ScaleName = None,
    config: options.Config = None,
    assignments: run_options.SharedAssignments = None,
    keep_test_out: Annotated[
        bool, Option("--keep-test-out", help="Leave the study's test split untouched, for a last `evaluate`.")
    ] = False,
    audits: Annotated[bool, Option("--audits/--no-audits", help="Look for shortcuts and leaks.")] = True,
    learning_curves: Annotated[
        bool, Option("--learning-curves/--no-learning-curves", help="Fit auto and ridge to fewer people too.")
    ] = True,
    llm_url: run_options.LlmUrl = None,
    llm_model: run_options.LlmModel = None,
    cluster: run_options.Cluster = None,
    jobs: run_options.Jobs = None,
    *,
    reading: "ReadOptions",
    as_json: options.AsJson = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Cross-validate models on the same people, audit the study, and say what the result shows."""
    from lowtone.experiments.compare.folder import PREDICTIONS, REPORT, as_stored
    from lowtone.experiments.compare.run import compare
    from lowtone.experiments.running.session import ComputeOptions
    from lowtone.models.registry import parse_assignments
    from lowtone.readers import load_study

    if len(set(targets)) > 1:
        raise UsageError("compare takes one --target. Run it once for each.")
    result = compare(
        load_study(study, reading),
        targets[0],
        [name for listed in models for name in listed.replace(",", " ").split()],
        out=out,
        folds=folds,
        seeds=seeds,
        seed=seed,
        by=by or (),
        covariates=covariates or (),
        scale=scale,
        config=config,
        settings=parse_assignments(assignments),
        language_model=run_options.language_model(llm_model, llm_url),
        keep_test_out=keep_test_out,
        audits=audits,
        learning_curves=learning_curves,
        where=ComputeOptions(cluster, jobs),
        options=reading,
        overwrite=overwrite,
    )
    if as_json:
        show_json(as_stored(result).to_json())
        notice("\n".join(result.verdict))
    else:
        _show(result)
    notice(f"Report: {out / REPORT}\nEach person's predictions: {out / PREDICTIONS}")
    finish(result.problems)


def _show(result: "Comparison") -> None:
    show(f"{result.target}: {result.people} people, {result.folds} folds, {result.seeds} seeds\n")
    show_errors(result.rows(), result.scale)
    if result.differences:
        show()
        rows = [(f"{d.first} minus {d.second}", d.rmse, d.mae, d.better or "cannot tell") for d in result.differences]
        show_table(("Difference", "RMSE", "MAE", "Better"), rows)
    if result.learning_curves:
        show()
        points = [(name, f"{n:.0f}", rmse) for name, curve in result.learning_curves.items() for n, rmse in curve.rmse]
        show_table(("Learning curve", "People", "RMSE"), points)
    show_details(result.models, result.scale)
    show("\n" + "\n".join(result.verdict))
