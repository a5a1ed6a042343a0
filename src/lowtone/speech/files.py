"""Transcripts as the user gets them: with roles, in a table that can be corrected and read back."""

from dataclasses import astuple, replace
from pathlib import Path, PurePosixPath

from lowtone.readers import ReadOptions
from lowtone.readers.interviews import with_turns
from lowtone.readers.questions import count_questions
from lowtone.speech.catalogue import TranscribeOptions
from lowtone.storage import digest, file_digest
from lowtone.study import Interview, Problem, Turn

_MANY_QUESTIONS, _QUESTION_SHARE = 4, 0.2


def with_made_turns(
    interview: Interview, turns: tuple[Turn, ...], options: ReadOptions, path: Path | None
) -> tuple[Interview, list[Problem]]:
    """Give the rows their roles. `path` is where the user can correct them."""
    made, problems = with_turns(interview, lambda: turns, options)
    if path:
        advice = f"\n    The transcript is {path}; its role column can be corrected."
        problems = [replace(p, message=p.message + advice) for p in problems]
    asked = count_questions(turns).total()
    if len({turn.speaker for turn in turns}) == 1 and asked >= max(_MANY_QUESTIONS, _QUESTION_SHARE * len(turns)):
        message = (
            f"One voice was found, yet {asked} of {len(turns)} sentences are questions. If an interviewer speaks too, "
            "run `lowtone transcribe --speakers 2`, and give its transcript with the recording."
        )
        problems.append(Problem(interview.id, "warning", message))
    return made, problems


def origin(interview: Interview, settings: TranscribeOptions) -> str:
    """Stands for all that a transcript is made from."""
    times = [astuple(turn) for turn in interview.turns if turn.start is not None]
    return digest(list(map(file_digest, interview.audio)), interview.channel, astuple(settings), times)[:10]


def transcript_path(folder: Path, name: str, suffix: str = ".csv") -> Path:
    """An id may hold slashes, which become folders. It cannot lead out of `folder`."""
    parts = [
        "".join(f"%{ord(c):02X}" if c in '\\:*?"<>|' or c < " " else c for c in part)
        for part in PurePosixPath(name).parts
        if part.strip("/")
    ]
    *folders, stem = [part if part.strip(".") else part.replace(".", "%2E") for part in parts] or ["_"]
    return folder.joinpath(*folders, stem + suffix)
