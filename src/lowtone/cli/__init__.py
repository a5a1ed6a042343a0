"""The `lowtone` command. Each module parses, calls the library and shows; heavy imports wait inside the commands."""

import logging
import sys
from typing import Annotated

import typer

from lowtone import __version__
from lowtone.cli import (
    analyse,
    benchmark,
    cache,
    calibrate,
    check,
    compare,
    demo,
    evaluate,
    export,
    fetch,
    import_,
    predict,
    reproduce,
    serve,
    train,
    transcribe,
)
from lowtone.cli.output import notice
from lowtone.errors import LowtoneError
from lowtone.garbage import collect_seldom
from lowtone.progress import log

app = typer.Typer(
    help="Estimate depression severity from interviews, and see what each score rests on. For research, not diagnosis.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in (
    demo,
    import_,
    check,
    transcribe,
    train,
    predict,
    evaluate,
    calibrate,
    compare,
    analyse,
    export,
    reproduce,
    serve,
    fetch,
    cache,
    benchmark,
):
    app.command(_module.__name__.rpartition(".")[2].rstrip("_"))(_module.command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"lowtone {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")] = False,
) -> None:
    pass


def main() -> None:
    collect_seldom()
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app(prog_name="lowtone")
    except LowtoneError as error:
        notice(f"error: {error}")
        sys.exit(error.exit_status)
    except OSError as error:
        notice(f"error: {error}")
        sys.exit(1)
    except RuntimeError as error:
        if not isinstance(error, getattr(sys.modules.get("torch"), "OutOfMemoryError", ())):
            raise
        notice("error: The GPU ran out of memory. Lower --jobs or `--set batch_size=`, or set LOWTONE_DEVICE=cpu.")
        sys.exit(1)
