"""Transcribe many recordings into a folder. Each transcript is written as soon as it is whole."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lowtone.errors import LowtoneError, UsageError
from lowtone.progress import progress
from lowtone.readers import ReadOptions, load_inputs
from lowtone.readers.audio.held import one_pass
from lowtone.readers.files import MEDIA_SUFFIXES, list_files
from lowtone.readers.roles.across_study import reviewed_problems
from lowtone.readers.studies.manifest import find_table
from lowtone.readers.studies.receipts import read_receipt, receipt_path, write_receipt
from lowtone.readers.transcripts import transcript_csv
from lowtone.speech.catalogue import TranscribeOptions
from lowtone.speech.completion import roles_from_study
from lowtone.speech.files import doubt_problems, is_guessed, origin, transcript_path, with_made_turns
from lowtone.storage import atomic_file
from lowtone.storage.cache import no_trace
from lowtone.study import Interview, Problem, Study, Turn


class Transcribed(NamedTuple):
    problems: Sequence[Problem]
    path: Path | None = None  # the rest is filled where a transcript was written
    turns: tuple[Turn, ...] = ()
    seconds: float = 0
    language: str | None = None
    guessed: bool = False  # who the participant is


def transcribe_files(
    inputs: Iterable[Path], out: Path, settings: TranscribeOptions, options: ReadOptions, *, overwrite: bool = False
) -> Iterator[Transcribed]:
    """A transcript of the same recording and settings is kept, so a run that was cut off goes on where it stopped."""
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is a file, and a folder is needed. Choose another name.")
    study = load_inputs([file for path in inputs for file in _recordings(path)], options)
    yield Transcribed(study.problems)
    waiting = []
    for interview in study.usable:
        path = transcript_path(out, interview.id)
        interview = replace(interview, turns=())
        if not interview.audio:
            yield Transcribed(
                [Problem(interview.id, "error", f"{interview.source} has no recording to transcribe.", "transcription")]
            )
        elif path.exists() and not overwrite:
            yield Transcribed([_already_there(path, interview, settings)])
        else:
            waiting.append((interview, path))
    if waiting:
        settings.prepare()
        out.mkdir(parents=True, exist_ok=True)
    written = []
    with one_pass():  # the voices may be compared afterwards
        for interview, path in progress(waiting, "Transcribing", unit="recording"):
            try:
                written.append((interview, _transcribe_to(path, interview, settings, options, overwrite)))
                yield written[-1][1]
            except (LowtoneError, OSError) as error:
                yield Transcribed([Problem(interview.id, "error", str(error), "transcription")])
        if written:
            yield from _with_roles_from_study(written, settings, options)


def _with_roles_from_study(
    written: Sequence[tuple[Interview, Transcribed]], settings: TranscribeOptions, options: ReadOptions
) -> Iterator[Transcribed]:
    """Writes anew the transcripts whose roles only the whole batch can tell, or shows to be wrong."""
    by_id = {interview.id: (interview, first) for interview, first in written}
    made = {one.id: (replace(one, turns=first.turns), list(first.problems)) for one, first in written}
    with no_trace():
        changed = roles_from_study(made, (), {one.id for one, first in written if first.guessed}, options)
    for decided, problems in changed.values():
        interview, first = by_id[decided.id]
        if not decided.participant_rows:  # with no roles in the file, whoever reads it would make the same guess
            decided = replace(decided, turns=tuple(replace(t, role=t.role and "interviewer") for t in first.turns))
        with suppress(LowtoneError, OSError):  # its roles stay open, as was said
            # The user may have corrected it meanwhile.
            if first.path and first.path.read_bytes() == transcript_csv(first.turns, made=True).encode():
                _write(first.path, decided.turns, interview, settings, overwrite=True)
                warnings = [replace(problem, severity="warning") for problem in problems]
                yield first._replace(problems=warnings, turns=decided.turns)


def _recordings(path: Path) -> list[Path]:
    """Of a plain folder, the recordings alone: its other files have no bearing here."""
    if path.is_dir() and not find_table(path, "manifest"):
        return [file for file in list_files(path) if file.suffix.lower() in MEDIA_SUFFIXES] or [path]
    return [path]


def _already_there(path: Path, interview: Interview, settings: TranscribeOptions) -> Problem:
    receipt = read_receipt(path)
    with suppress(OSError):
        if receipt and receipt.origin == origin(interview, settings):
            message = f"{path} was made earlier and is kept. --overwrite makes it again."
            return Problem(interview.id, "warning", message, "transcription")
    message = (
        f"{path} already exists, and was not made from this recording with these settings. "
        "Choose another folder, or pass --overwrite to replace it."
    )
    return Problem(interview.id, "error", message, "transcription")


def _transcribe_to(
    path: Path, interview: Interview, settings: TranscribeOptions, options: ReadOptions, overwrite: bool
) -> Transcribed:
    from lowtone.speech.transcription import transcribe

    turns, seconds, language, doubts = transcribe(interview, settings)
    made, problems = with_made_turns(interview, turns, options, path)
    if slips := reviewed_problems(Study((made,)), options):
        made, problems = replace(made, turns=turns), list(slips)
    _write(path, made.turns, interview, settings, overwrite)
    # The transcript is done even where its roles are not: the commands that score it refuse it until they are.
    warnings = doubt_problems(interview, doubts) + [replace(problem, severity="warning") for problem in problems]
    return Transcribed(warnings, path, made.turns, seconds, language, is_guessed(made, turns, problems, options))


def _write(
    path: Path, turns: tuple[Turn, ...], interview: Interview, settings: TranscribeOptions, overwrite: bool
) -> None:
    # Wherever a kill falls, a receipt never stands beside a transcript of another origin.
    text = transcript_csv(turns, made=True)
    with atomic_file(path, overwrite=overwrite, sources=interview.audio) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
        receipt_path(path).unlink(missing_ok=True)
        if not path.exists():
            write_receipt(path, text, origin(interview, settings), interview.audio)
    write_receipt(path, text, origin(interview, settings), interview.audio)
