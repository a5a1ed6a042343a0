from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from lowtone.cli import listening, options
from lowtone.cli.output import finish, show

if TYPE_CHECKING:
    from lowtone.readers import ReadOptions


@listening.with_reading_options
def command(
    model: options.ModelPath,
    study: options.StudyPath,
    out: Annotated[Path, Option("--out", metavar="DIR", help="The folder to write.")],
    embeddings: Annotated[bool, Option("--embeddings", help="Add each interview's mean sentence embedding.")] = False,
    encoder: Annotated[
        str | None, Option("--encoder", metavar="NAME", help="The pretrained model for the embeddings.")
    ] = None,
    no_speech: Annotated[
        bool, Option("--no-speech", help="Save time: measure no recording that the model does not hear itself.")
    ] = False,
    large_workbooks: Annotated[
        bool, Option("--large-workbooks", help="Write even a very large table for Excel, which is slow.")
    ] = False,
    *,
    reading: "ReadOptions",
    overwrite: options.Overwrite = False,
) -> None:
    """Write scores, passages and features as tables for R, SPSS, Excel and pandas."""
    from lowtone.exports.folder import export
    from lowtone.models.model import load_model

    written = export(
        load_model(model),
        study,
        out,
        embeddings=embeddings,
        encoder=encoder,
        listen=not no_speech,
        large_workbooks=large_workbooks,
        overwrite=overwrite,
        options=reading,
    )
    sizes = ", ".join(f"{name}.csv ({count:,} rows)" for name, count in written.rows.items())
    show(f"Wrote {written.folder}: {sizes}. README.txt there says how to open them.")
    finish(written.problems)
