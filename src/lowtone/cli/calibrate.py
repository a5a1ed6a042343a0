from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lowtone.cli import listening
from lowtone.cli import options as shared
from lowtone.cli.output import show, show_table

if TYPE_CHECKING:
    from lowtone.readers import ReadOptions


@listening.with_reading_options
def command(
    model: shared.ModelPath,
    study: shared.StudyPath,
    target: Annotated[str, Option("--target", metavar="COLUMN", help="This study's label.")],
    out: Annotated[Path, Option("--out", metavar="MODEL", help="The folder to write.")],
    source: Annotated[
        str | None, Option("--source", metavar="NAME", help="Which of the model's targets, where it has several.")
    ] = None,
    scale: shared.ScaleName = None,
    seed: shared.Seed = 0,
    *,
    reading: "ReadOptions",
    overwrite: shared.Overwrite = False,
) -> None:
    """Adapt `ready` or a colleague's model to your site, from 15 labelled people or more."""
    from lowtone.evaluation.calibrating import calibrate
    from lowtone.models.folder import DESCRIPTION
    from lowtone.models.model import load_model
    from lowtone.readers import load_study
    from lowtone.storage import refuse_to_replace_folder

    refuse_to_replace_folder(out, marker=DESCRIPTION, overwrite=overwrite)
    new, before, after = calibrate(
        load_model(model), load_study(study, reading), target, source=source, scale=scale, seed=seed, options=reading
    )
    new.save(out, overwrite=overwrite)
    show(f"{after.people} people, each scored by a calibration that was made without them. Brackets: 95 % intervals.\n")
    rows: list[tuple[object, ...]] = [
        (name, result.metrics.rmse, result.calibration.bias, f"{100 * (result.coverage or 0):.0f} %")
        for name, result in (("before", before), ("after", after))
        if result
    ]
    rows.append(("this study's mean", after.constant.rmse, "-", "-"))
    show_table(("", "RMSE", "Bias", "Inside the 90 % interval"), rows)
    show()
    scale_used = next(iter(new.card.targets.values())).scale
    if scale_used and after.screening and after.screening.auc:
        show(f"AUC for {scale_used.positive}: {after.screening.auc}.")
    if not after.beats_constant:
        show("These people do not show that the calibrated model does better than always guessing their mean.")
    if new.card.caveat:
        show(new.card.caveat)
    show(f"Saved in {out}.")
