"""Give a study's interviews the words or speaker times that a model needs."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from lowtone.study import Study

if TYPE_CHECKING:
    from lowtone.readers import ReadOptions


def complete_transcripts(
    study: Study,
    need: Literal["words", "speakers"],
    options: "ReadOptions",
    *,
    whisper: str = "base",
    language: str | None = None,
    keep: Path | None = None,
) -> Study:
    return study
