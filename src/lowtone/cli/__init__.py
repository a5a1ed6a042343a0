"""The `lowtone` command. Each module parses, calls the library and shows; heavy imports wait inside the commands."""

import importlib.util
import logging
import sys

import typer

from lowtone.cli.output import notice
from lowtone.errors import LowtoneError
from lowtone.progress import log

app = typer.Typer(
    help="Estimate depression severity from interviews, and see what each score rests on. For research, not diagnosis.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback()(lambda: None)

for (
    _name
) in "demo check import_ transcribe train predict evaluate compare reproduce serve fetch cache benchmark".split():
    if importlib.util.find_spec(f"lowtone.cli.{_name}"):
        app.command(_name.rstrip("_"))(importlib.import_module(f"lowtone.cli.{_name}").command)


def main() -> None:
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
