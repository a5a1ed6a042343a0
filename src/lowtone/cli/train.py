import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lowtone.cli import listening
from lowtone.cli import options as shared
from lowtone.cli.output import show
from lowtone.models.registry import MODELS

if TYPE_CHECKING:
    from lowtone.readers import ReadOptions


@listening.with_reading_options
def command(
    study: shared.StudyPath,
    targets: shared.Targets,
    out: Annotated[Path, Option("--out", metavar="MODEL", help="The folder to write.")],
    model: Annotated[str, Option("--model", metavar="NAME", help=f"One of {', '.join(MODELS)}.")] = "auto",
    covariates: shared.Covariates = None,
    scale: shared.ScaleName = None,
    seed: shared.Seed = 0,
    config: shared.Config = None,
    assignments: shared.Assignments = None,
    *,
    reading: "ReadOptions",
    overwrite: shared.Overwrite = False,
) -> None:
    """Train a model on a study. Run it again after a kill, and it goes on where it stopped."""
    from lowtone.models.folder import DESCRIPTION
    from lowtone.models.registry import parse_assignments
    from lowtone.models.train import train
    from lowtone.readers import load_study
    from lowtone.storage import refuse_to_replace_folder

    refuse_to_replace_folder(out, marker=DESCRIPTION, overwrite=overwrite)
    settings = parse_assignments(assignments)
    checkpoints = out.resolve().with_name(f".{out.resolve().name}.checkpoints")
    trained = train(
        load_study(study, reading),
        targets,
        model=model,
        covariates=covariates or (),
        scale=scale,
        seed=seed,
        config=config,
        settings=settings,
        options=reading,
        checkpoints=checkpoints,
    )
    trained.save(out, overwrite=overwrite)
    shutil.rmtree(checkpoints, ignore_errors=True)
    for name, card in trained.card.targets.items():
        show(
            f"{name}: RMSE {card.held_out_rmse:.2f} on {card.held_out_people} held-out people of train and dev; "
            f"the training mean has {card.constant_rmse:.2f}."
        )
    show(f"Saved {model} in {out}. For test figures with intervals: lowtone evaluate {out} {study}")
