"""What a result that is stored or passed on may say of a problem."""

import re
from collections.abc import Iterable

from lowtone.study import Problem

# A reader's message may name a speaker or a file that is called after someone, and may quote a cell or a turn.
_IN_GENERAL = {
    "file": "A file could not be read as it is.",
    "unused-file": "A file was not used.",
    "manifest": "The manifest has a fault or a doubt.",
    "import": "The import found a fault or a doubt.",
    "roles": "There is doubt about whose words are the participant's.",
    "roles-inferred": "The participant was inferred from who asks the questions, or whose voice recurs.",
    "label": "A label or a covariate is blank, not valid, or was derived from other columns.",
    "person": "There is doubt about which interviews are one person's, or who is new to the model.",
    "copy": "The same words or recording appear more than once.",
    "recording": "A recording is faulty, or does not cover its transcript's times.",
    "mismatch": "The transcript does not fit its recording.",
    "transcription": "Transcription failed or is in doubt.",
}
_OF_MODELS = ("confound", "no-score", "doubt", "other")
# From the first quotation that is more than a column's name, to the end of the last.
_QUOTED_WORDS = re.compile(r"(?<!\w)'(?![a-z0-9_]{1,20}'(?!\w)).*'(?!\w)")
_FILE = re.compile(r"(?<=: )[^:]*[/\\][^:]*\.\w{2,4}\b")


def shareable(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Each problem's id, severity and kind, with a message that holds no name, path or quotation."""
    return tuple(dict.fromkeys(Problem(p.id, p.severity, _message(p), p.kind) for p in problems))


def _message(problem: Problem) -> str:
    if problem.kind not in _OF_MODELS:
        return _IN_GENERAL.get(problem.kind, "The checks of the study found a fault or a doubt.")
    return _FILE.sub("a file", _QUOTED_WORDS.sub("'…'", problem.message.partition("\n")[0]))
