"""Beside each transcript that lowtone makes, a hidden receipt says what it was made from."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from lowtone.progress import log
from lowtone.storage import digest, file_digest, write_text
from lowtone.study import Interview, Problem, Study

MADE_TRANSCRIPTS = "lowtone-transcripts"  # in a study's folder

_FOLDER = ".lowtone"
_DOUBT = "doubt "  # opens a line


class Receipt(NamedTuple):
    origin: str  # stands for the recordings and the settings
    as_made: str  # the transcript's digest, which tells whether the user has corrected it
    recordings: dict[Path, str]  # with their digests
    doubts: tuple[str, ...]  # the warnings from its making, which hold whenever it is used


def receipt_path(transcript: Path) -> Path:
    return transcript.parent / _FOLDER / transcript.stem


def write_receipt(
    transcript: Path, text: str, origin: str, recordings: Sequence[Path], doubts: Sequence[str] = ()
) -> None:
    lines = [origin, digest(text), *(_DOUBT + json.dumps(doubt) for doubt in doubts)]
    for recording in (path.absolute() for path in recordings):
        # Relative, so that the folders can be moved together.
        same_drive = recording.drive == transcript.absolute().drive
        place = os.path.relpath(recording.resolve(), transcript.parent.resolve()) if same_drive else recording
        lines.append(f"{file_digest(recording)} {Path(place).as_posix()}")
    write_text(receipt_path(transcript), "\n".join(lines), overwrite=True, sources=recordings)


def read_receipt(transcript: Path) -> Receipt | None:
    try:
        origin, *lines = receipt_path(transcript).read_text(encoding="utf-8").split("\n")
        doubts = tuple(json.loads(line.removeprefix(_DOUBT)) for line in lines if line.startswith(_DOUBT))
    except (OSError, ValueError):
        return None
    pairs = (line.partition(" ") for line in lines[1:] if not line.startswith(_DOUBT))
    recordings = {transcript.parent / place: content for content, _, place in pairs}
    return Receipt(origin, "".join(lines[:1]), recordings, doubts)


def is_corrected(transcript: Path, receipt: Receipt) -> bool:
    return digest(transcript.read_bytes().decode(errors="replace")) != receipt.as_made


def stale_problems(interview: Interview) -> Iterator[Problem]:
    for transcript in interview.transcripts if interview.audio else ():
        receipt = read_receipt(transcript) if transcript.suffix == ".csv" else None
        with suppress(OSError):  # reading the recording will name the cause
            if receipt and not set(receipt.recordings.values()) <= set(map(file_digest, interview.audio)):
                message = (
                    f"{transcript} was made from another recording than {', '.join(map(str, interview.audio))} is now. "
                    "Make it again with `lowtone transcribe --overwrite` or, if the recording was only converted, "
                    f"delete {receipt_path(transcript)}."
                )
                yield Problem(interview.id, "error", message, "mismatch")


def forget_orphans(study: Study) -> None:
    """Delete the transcripts kept in its folder whose recordings are gone. One with corrections is only named."""

    @cache
    def in_study() -> set[str]:
        return {file_digest(path) for interview in study.interviews for path in interview.audio}

    def is_gone(place: Path, content: str) -> bool:
        """Not if it was only moved."""
        return not (place.is_file() and file_digest(place) == content) and content not in in_study()

    # A recording that cannot be found may be on a drive that is not plugged in.
    if study.folder is None or any(p.severity == "error" and p.kind == "manifest" for p in study.problems):
        return
    for transcript in sorted((study.folder / MADE_TRANSCRIPTS).rglob("*.csv")):
        receipt = read_receipt(transcript)
        with suppress(OSError):  # another run was quicker, or the folder is read-only
            if receipt is None or not any(is_gone(*made_from) for made_from in receipt.recordings.items()):
                continue
            if is_corrected(transcript, receipt):
                log.warning(f"The recording of {transcript} is gone. It holds your corrections, so delete it yourself.")
                continue
            transcript.unlink()
            receipt_path(transcript).unlink()
            log.info(f"{transcript} is deleted, since its recording is gone.")
