"""Who spoke when, as another tool wrote it in NIST's RTTM format."""

import math
import re
from collections import defaultdict
from pathlib import Path, PureWindowsPath

import numpy as np
from numpy.typing import NDArray

from lowtone.errors import InputError
from lowtone.readers.limits import MAX_SPEAKERS, MAX_TURNS, require_at_most
from lowtone.readers.text import read_text, shown
from lowtone.readers.transcripts.notices import notify
from lowtone.speech.rows import IN_DOUBT, nearest_cells
from lowtone.speech.track import CELL_SECONDS, Track
from lowtone.study import Interview, Turn
from lowtone.study.study import column_key

# Type, recording, channel, start, length, two unused fields, speaker, and up to two more. Names may hold spaces.
_LINE = re.compile(r"SPEAKER (.+?) \S+ (\S+) (\S+) <NA> \S+ (.+?)(?: (?:<NA>|[\d.]+) <NA>| <NA>)?", re.IGNORECASE)
# Comments, and the format's other types of line.
_OTHER = re.compile(
    r"[;#]|(?:SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-LEX|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P) ", re.I
)
_MOST_LATE, _REACH = 5.0, 0.5  # seconds: of a turn after the recording's end; of speech outside the nearest turn
_LEAST_COVERED = 0.5


def read_rttm(path: Path, interview: Interview) -> list[Turn]:
    """Of a file that holds several recordings, the turns that bear this interview's id or its recording's name."""
    text = read_text(path).replace("\ufeff", "")  # files that were joined have one each
    lines = [" ".join(line.split()) for line in text.splitlines()]
    recordings = defaultdict(list)
    for number, line in enumerate(lines, 1):
        # A damaged line is not passed over, or its speech would go to a neighbour.
        if line.upper().startswith("SPEAKER ") or ("<NA>" in line.upper() and not _OTHER.match(line)):
            recording, turn = _parse(line, f"{path}, line {number}")
            recordings[recording].append(turn)
    if not recordings:
        raise InputError(f"{path} has no SPEAKER line, so it does not say who spoke when. Make it again, or remove it.")
    first = interview.audio[0]
    names = [interview.id, first.stem, first.name]
    if len(recordings) == 1:
        (only,) = recordings
        # Tools write spaces as underscores, and some write the whole path.
        if column_key(PureWindowsPath(only).name) not in map(column_key, names) and only not in names:
            notify(
                "warning",
                f"{path} names another recording than {first.name}. If it was not made from this one, the speakers "
                f"are wrong: remove it.{shown([only])}",
            )
        names = [only]
    if not (turns := next((recordings[name] for name in names if name in recordings), None)):
        raise InputError(
            f"{path} holds several recordings, and none has this interview's id or its recording's name. "
            f"Give each recording an RTTM file of its own.{shown(recordings)}"
        )
    require_at_most(len(turns), MAX_TURNS, "turns", path)
    require_at_most(len({turn.speaker for turn in turns}), MAX_SPEAKERS, "speakers", path)
    return turns


def given_voices(track: Track, turns: list[Turn], path: Path) -> tuple[NDArray[np.intp], list[str]]:
    """For each cell of speech, a position in the names. Where two speak at once, or nobody is named, it is in doubt."""
    names = list(dict.fromkeys(turn.speaker for turn in turns))
    speaking = np.zeros((len(names), len(track.speech)), np.bool_)
    for turn in turns:
        first, stop = (round(min(time or 0, track.seconds) / CELL_SECONDS) for time in (turn.start, turn.end))
        speaking[names.index(turn.speaker), first:stop] = True
    cells, named = np.flatnonzero(track.speech), np.flatnonzero(speaking.any(0))
    is_late = max(turn.end or 0 for turn in turns) > track.seconds + _MOST_LATE
    if is_late or np.isin(cells, named).sum() < max(1, _LEAST_COVERED * len(cells)):
        fault = "runs past the recording's end" if is_late else "leaves out most of the recording's speech"
        raise InputError(f"{path} {fault}. Check that it was made from this recording, in seconds, or remove it.")
    nearest = named[nearest_cells(named, ((cells + 0.5) * CELL_SECONDS).tolist())]
    is_clear = (speaking.sum(0)[nearest] == 1) & (np.abs(nearest - cells) * CELL_SECONDS <= _REACH)
    return np.where(is_clear, speaking.argmax(0)[nearest], IN_DOUBT), names


def _parse(line: str, place: str) -> tuple[str, Turn]:
    fault = InputError(f"{place} is not RTTM. Write: SPEAKER recording 1 start length <NA> <NA> name <NA> <NA>")
    if not (fields := _LINE.fullmatch(line[:1000])) or fields[4].upper() == "<NA>":
        raise fault
    try:
        start, length = float(fields[2]), float(fields[3])
    except ValueError as error:
        raise fault from error
    if not (start >= 0 and length >= 0 and math.isfinite(start + length)):
        raise fault
    return fields[1], Turn(fields[4], "", start, start + length)
