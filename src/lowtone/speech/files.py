"""Transcripts as the user gets them: with roles, in a table that can be corrected and read back."""

import math
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path, PurePosixPath

from lowtone.readers import ReadOptions
from lowtone.readers.options import speaker_key
from lowtone.readers.roles.questions import count_questions, questions_another
from lowtone.readers.studies.interviews import with_turns
from lowtone.readers.text import shown
from lowtone.speech.catalogue import TranscribeOptions
from lowtone.storage import digest, file_digest
from lowtone.study import Interview, Problem, Turn
from lowtone.study.display import clock
from lowtone.study.spans import timed_rows

_TELLING_SECONDS, _FEWEST_CHARACTERS = 6, 1.2  # of a row, and for each second; slow Chinese has twice as many


def with_made_turns(
    interview: Interview, turns: tuple[Turn, ...], options: ReadOptions, path: Path | None
) -> tuple[Interview, list[Problem]]:
    """Give the rows their roles. `path` is where the user can correct them."""
    advice = f"\n    The transcript is {path}; its speakers and roles can be corrected." if path else ""
    alone = len({turn.speaker for turn in turns}) == 1 and not any(turn.role for turn in turns)
    if alone and not is_named(interview, turns, options):
        asked = count_questions(turns).total()
        if many_questions(asked, len(turns)) or questions_another(turns, presumed_alone=True):
            message = (
                f"{asked} of {len(turns)} sentences are questions, yet no second voice could be told apart. "
                f"If it is one person, pass --participant NAME; if two, transcribe it with --speakers 2."
                + shown([turns[0].speaker])
            )
            return replace(interview, turns=turns), [Problem(interview.id, "error", message + advice, "roles")]
        # One voice says more than a few questions do.
        turns = tuple(replace(turn, role="participant") for turn in turns)
    made, problems = with_turns(interview, lambda: turns, options)
    problems += [] if interview.has_words else wordless_speech(made)
    return made, [replace(problem, message=problem.message + advice) for problem in problems]


def is_named(interview: Interview, turns: Sequence[Turn], options: ReadOptions) -> bool:
    """Whether an option or the manifest gives one of these speakers a role."""
    told = {speaker_key(name) for name in (*options.participants, *options.interviewers, interview.participant) if name}
    return any(speaker_key(name) in told for name in {turn.speaker for turn in turns})


def is_guessed(made: Interview, turns: Sequence[Turn], problems: Sequence[Problem], options: ReadOptions) -> bool:
    """Whether only their questions, or their being one voice, gave these rows the participant that `made` has."""
    if not made.participant_rows or any(turn.role for turn in turns) or is_named(made, turns, options):
        return False
    return len({turn.speaker for turn in turns}) == 1 or any(problem.kind == "roles-inferred" for problem in problems)


def without_roles(turns: Sequence[Turn]) -> tuple[Turn, ...]:
    return tuple(replace(turn, role=None) for turn in turns)


def doubt_problems(interview: Interview, doubts: Sequence[str]) -> list[Problem]:
    return [Problem(interview.id, "warning", doubt, "transcription") for doubt in doubts]


def wordless_speech(made: Interview) -> list[Problem]:
    """Whisper can pass over a passage, and a score would then rest on the rest, unsaid."""
    lost = [
        (start, end - start)
        for row, (start, end) in timed_rows(made.turns).items()
        if made.turns[row].role == "participant"
        and _TELLING_SECONDS <= end - start < math.inf
        and len(made.turns[row].text) < _FEWEST_CHARACTERS * (end - start)
    ]
    if not lost or not made.has_words:
        return []
    message = (
        f"{sum(seconds for _, seconds in lost):.0f} s of the participant's speech got hardly any words, first at "
        f"{clock(lost[0][0])}. Listen there, and correct the transcript or make it again with a larger --whisper."
    )
    return [Problem(made.id, "warning", message, "transcription")]


def many_questions(questions: int, sentences: int) -> bool:
    """Whether it must be an interview: somebody who talks alone asks fewer."""
    return questions >= max(5, 0.3 * sentences) or questions >= max(10, 0.12 * sentences)


def origin(interview: Interview, settings: TranscribeOptions) -> str:
    """Stands for all that a transcript is made from."""
    times = [astuple(turn) for turn in interview.turns if turn.start is not None]
    files = [*interview.audio, *filter(None, [rttm_of(interview)])]
    return digest(list(map(file_digest, files)), interview.channel, astuple(settings), times)[:10]


def rttm_of(interview: Interview) -> Path | None:
    """Another tool's file of who spoke when: the one that the manifest names, or the one beside the recording."""
    if interview.rttm or len(interview.audio) != 1:  # a tool names the speakers of each part anew
        return interview.rttm
    recording = interview.audio[0]
    beside = (
        recording.with_name(stem + end) for stem in (recording.stem, recording.name) for end in (".rttm", ".RTTM")
    )
    return next((path for path in beside if path.is_file()), None)


def transcript_path(folder: Path, name: str, suffix: str = ".csv") -> Path:
    """An id may hold slashes, which become folders. It cannot lead out of `folder`."""
    parts = [
        "".join(f"%{ord(c):02X}" if c in '\\:*?"<>|' or c < " " else c for c in part)
        for part in PurePosixPath(name).parts
        if part.strip("/")
    ]
    *folders, stem = [part if part.strip(".") else part.replace(".", "%2E") for part in parts] or ["_"]
    return folder.joinpath(*folders, stem + suffix)
