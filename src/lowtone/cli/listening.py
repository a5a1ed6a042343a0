"""Options of every command that reads interviews and may transcribe them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from lowtone.cli.options import Channel, Encoding, Interviewers, Participants

WHISPER_HELP = "For transcribing: tiny, base (the default), small, medium or large-v3-turbo; a hub name; or a folder."

Whisper = Annotated[str | None, Option("--whisper", metavar="SIZE", help=WHISPER_HELP)]
Language = Annotated[
    str | None, Option("--language", metavar="CODE", help="For transcribing: en, de, zh and so on. Default: detect it.")
]
Speakers = Annotated[
    int | None, Option("--speakers", metavar="N", help="The voices in each recording, 1 to 4. Default: find out.")
]

_READING = {
    "participants": Participants,
    "interviewers": Interviewers,
    "channel": Channel,
    "encoding": Encoding,
    "whisper": Whisper,
    "language": Language,
    "speakers": Speakers,
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer sees these options in place of the command's keyword `reading`, which gets them as one `ReadOptions`."""

    @wraps(command)
    def run(**given: Any) -> None:
        from lowtone.readers import ReadOptions

        reading = ReadOptions.from_cli(**{name: given.pop(name) for name in _READING})
        command(**given, reading=reading)

    parameters: list[inspect.Parameter] = []
    for one in inspect.signature(command).parameters.values():
        if one.name == "reading":
            parameters += [one.replace(name=name, annotation=kind, default=None) for name, kind in _READING.items()]
        else:
            parameters.append(one)
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run
