"""Outcomes for sharing, built from the few fields that are safe, so that no template can show the others."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lowtone.report.interview.outcome import Outcome, by_person
from lowtone.study import Interview, Problem, Turn

# A message may name people and files and quote their words, so each kind of problem has a wording that cannot.
_WORDING = {
    "roles": "It is not certain that the right speaker was taken as the participant.",
    "roles-inferred": "Who the participant is was inferred from the conversation, and may be wrong.",
    "recording": "The recording has a fault, such as silence or distortion, or does not fit the transcript’s times.",
    "mismatch": "The transcript may not belong to the recording.",
    "transcription": "There was a problem with the automatic transcription.",
    "copy": "This interview may be a copy of another.",
    "person": "It is not certain which interviews are of the same person.",
    "file": "A file could not be read, or not all of it.",
    "unused-file": "A file that may belong to this interview was not read.",
    "no-score": "The model found too little in this interview that it can judge.",
}
_OTHERWISE = "There is a problem with this interview. Its wording may identify someone; the confidential report has it."
_QUOTATION_OR_PATH = re.compile(r"""["“”‘«»„`/\\\n]|(?<!\w)'|(?:\w\.|\()[^\W\d]""")
_WORD = re.compile(r"[^\W_]+")
_NO_NAMES = {"participant", "interviewer", "speaker", "interview"}


def anonymous_outcomes(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Scored interviews come first and are numbered in their order, which is that of the terminal."""
    ordered = sorted(outcomes, key=lambda one: not one.assessments)
    places: dict[str, tuple[str, str | None]] = {}
    for number, visits in enumerate(by_person(ordered).values(), 1):
        # Interviews of one visit keep one number, so that no order is invented for them.
        known = dict.fromkeys(one.interview.visit for one in visits if one.interview.visit)
        numbers: dict[str | None, str] = {visit: str(place) for place, visit in enumerate(known, 1)}
        places |= {one.interview.id: (f"Person {number}", numbers.get(one.interview.visit)) for one in visits}
    private = {word for one in outcomes for word in _names_in(one.interview)} - _NO_NAMES
    return [_anonymous(one, private, f"Interview {n}", *places[one.interview.id]) for n, one in enumerate(ordered, 1)]


def _anonymous(one: Outcome, private: set[str], name: str, person: str, visit: str | None) -> Outcome:
    turns = tuple(Turn("", "", turn.start, turn.end, turn.role) for turn in one.interview.turns)
    safe = {problem.message: _safe_message(problem, private) for problem in (*one.doubts, *one.refusals)}
    assessments = tuple(
        replace(
            assessment,
            id=name,
            evidence=tuple(replace(item, text=None) for item in assessment.evidence),
            review=None,
            warnings=tuple(safe[warning] for warning in assessment.warnings),
        )
        for assessment in one.assessments
    )

    def reworded(problems: Iterable[Problem]) -> tuple[Problem, ...]:
        return tuple({safe[p.message]: Problem(name, p.severity, safe[p.message], p.kind) for p in problems}.values())

    return Outcome(
        Interview(name, person, turns, visit=visit),
        assessments,
        review=None
        if one.review is None
        else tuple(replace(p, text="", question=None, speaker=p.speaker and "another speaker") for p in one.review),
        doubts=reworded(one.doubts),
        refusals=reworded(one.refusals),
        anonymous=True,
    )


def _safe_message(problem: Problem, private: set[str]) -> str:
    """A model words its own doubts without names, paths or quotations; they pass once that has been checked."""
    plain = not _QUOTATION_OR_PATH.search(problem.message) and private.isdisjoint(_words(problem.message))
    return problem.message if problem.kind == "doubt" and plain else _WORDING.get(problem.kind, _OTHERWISE)


def _names_in(interview: Interview) -> set[str]:
    speakers = {turn.speaker for turn in interview.turns}
    return _words(" ".join([interview.id, interview.subject, *speakers, *(file.stem for file in interview.files)]))


def _words(text: str) -> set[str]:
    """One letter, as in `Speaker A`, names nobody."""
    return {word for word in _WORD.findall(text.casefold()) if len(word) > 1}
