"""Something wrong, doubtful or repaired in the input."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from lowtone.errors import InputError

MAX_ERRORS_SHOWN = 30


@dataclass(frozen=True)
class Problem:
    id: str | None  # None where it concerns the whole study
    severity: Literal["error", "warning", "repair"]
    message: str

    def __str__(self) -> str:
        return f"{self.id}: {self.message}" if self.id else self.message


def raise_errors(problems: Iterable[Problem]) -> None:
    """Stop with every error at once, so that one round of fixes is enough."""
    errors = [str(problem) for problem in problems if problem.severity == "error"]
    if len(errors) > MAX_ERRORS_SHOWN:
        errors[MAX_ERRORS_SHOWN:] = [f"... and {len(errors) - MAX_ERRORS_SHOWN} more; `lowtone check` lists them."]
    if errors:
        raise InputError("\n".join(errors))
