"""Something wrong, doubtful or repaired in the input."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from lowtone.errors import InputError

MAX_ERRORS_SHOWN = 30

# What a problem is about, so that a program or a page can give its own remedy.
Kind = Literal[
    "file",  # it cannot be read
    "unused-file",
    "manifest",
    "import",
    "roles",  # who the participant is cannot be told
    "roles-inferred",
    "label",
    "person",  # who is the same person
    "copy",
    "recording",
    "mismatch",  # a transcript that does not fit its recording
    "confound",
    "transcription",
    "no-score",
    "doubt",  # about a score that was given
    "other",
]


@dataclass(frozen=True)
class Passage:
    """Words about suicide or self-harm, for a person to read. It is no risk assessment."""

    text: str
    start: float | None
    end: float | None
    turns: tuple[int, ...]  # transcript rows, from 0
    question: str | None = None  # what it answers, where it takes its meaning from that
    denied: bool = False  # it reads as a plain denial, and is listed since that reading can be wrong
    speaker: str | None = None  # who said it, unless that is the participant


@dataclass(frozen=True)
class Problem:
    id: str | None  # None where it concerns the whole study
    severity: Literal["error", "warning", "repair"]
    message: str
    kind: Kind = "other"
    review: tuple[Passage, ...] | None = None  # of an interview that got no score
    about: str | None = None  # the file that an import left out, or the column that something tracks

    def __str__(self) -> str:
        return f"{self.id}: {self.message}" if self.id else self.message


def error_lines(problems: Iterable[Problem]) -> list[str]:
    errors = [str(problem) for problem in problems if problem.severity == "error"]
    if len(errors) > MAX_ERRORS_SHOWN:
        errors[MAX_ERRORS_SHOWN:] = [f"... and {len(errors) - MAX_ERRORS_SHOWN} more; `lowtone check` lists them."]
    return errors


def raise_errors(problems: Iterable[Problem]) -> None:
    """Stop with every error at once, so that one round of fixes is enough."""
    problems = list(problems)
    if errors := error_lines(problems):
        review = tuple(passage for problem in problems for passage in problem.review or ())
        errors += [f"It has passages about suicide or self-harm to read ({len(review)})."] if review else []
        refusal = InputError("\n".join(errors))
        refusal.review = review
        raise refusal
