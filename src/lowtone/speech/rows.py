"""Transcript rows, from timed words and the speaker of each cell of speech."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lowtone.speech.track import CELL_SECONDS, Cells
from lowtone.study import Turn

IN_DOUBT = -1  # in place of a voice
_UNKNOWN = "Unknown"  # its rows get no role, and are listed

_SENTENCE_END = re.compile(r"(?<!\b[DM]r)(?<!\bMs)(?<!\bMrs)(?<!\.\.)[.!?。！？؟।][\"'”»)]*$")
_LONG_PAUSE, _LONG_ROW = 3.0, 30.0  # seconds; either ends a row before its sentence does
_MARGIN = 0.24


class Word(NamedTuple):
    text: str  # with the space before it, in languages that have one
    start: float
    end: float

    @property
    def ends_sentence(self) -> bool:
        return bool(_SENTENCE_END.search(self.text))


def make_rows(cells: Cells, voices: NDArray[np.intp], names: Sequence[str], words: Sequence[Word]) -> list[Turn]:
    """A row for each sentence of each voice. Rows cover all the cells, so speech that got no words has an empty one.

    `voices` holds, for each cell, a position in `names`, or IN_DOUBT.
    """
    if not len(cells):
        return []
    at = nearest_cells(cells, [(word.start + word.end) / 2 for word in words])
    at = np.maximum.accumulate(at)
    voices = _with_whole_sentences(voices, at, words)
    changes = np.flatnonzero((np.diff(voices) != 0) | (np.diff(cells) * CELL_SECONDS > _LONG_PAUSE)) + 1
    turn_of = np.searchsorted(changes, at, side="right")
    openings = word_openings(cells, words)
    cuts = {0, *changes.tolist(), len(cells)}
    for index in _row_starts(words):
        if turn_of[index - 1] == turn_of[index] and at[index - 1] < at[index]:
            cuts.add(int(np.clip(openings[index], at[index - 1] + 1, at[index])))
    rows = []
    for first, stop in pairwise(sorted(cuts)):
        text = "".join(word.text for word in words[slice(*at.searchsorted([first, stop]).tolist())]).strip()
        start, end = (round(int(cell) * CELL_SECONDS, 2) for cell in (cells[first], cells[stop - 1] + 1))
        rows.append(Turn(_UNKNOWN if voices[first] == IN_DOUBT else names[voices[first]], text, start, end))
    return rows


def widened(rows: Sequence[Turn], seconds: float) -> list[Turn]:
    """With room for the soft start and end of speech, which voice activity misses. Rows are sorted by start."""
    starts = np.array([row.start for row in rows], float)
    ends = np.array([row.end for row in rows], float)
    said_until = np.maximum.accumulate(ends)
    room = np.clip((starts[1:] - said_until[:-1]) / 2, 0, _MARGIN)
    starts = np.maximum(starts - [_MARGIN, *room], 0)
    ends = np.minimum(ends + np.array([*room, _MARGIN]) * (ends == said_until), int(seconds * 100) / 100)
    times = np.round([np.minimum(starts, ends), ends], 2).T.tolist()
    return [replace(row, start=start, end=end) for row, (start, end) in zip(rows, times, strict=True)]


def nearest_cells(cells: Cells, seconds: Sequence[float]) -> NDArray[np.intp]:
    """For each time, the position in `cells` of the closest one."""
    return np.searchsorted((cells[1:] + cells[:-1] + 1) / 2 * CELL_SECONDS, seconds)


def word_openings(cells: Cells, words: Sequence[Word]) -> NDArray[np.intp]:
    """For each word, the position in `cells` at which a cut would part it from the word before."""
    ends = [0, *(word.end for word in words)]
    between = [max(word.start - 0.1, (word.start + end) / 2) for word, end in zip(words, ends, strict=False)]
    return np.searchsorted((cells + 0.5) * CELL_SECONDS, between)


def _with_whole_sentences(voices: NDArray[np.intp], at: NDArray[np.intp], words: Sequence[Word]) -> NDArray[np.intp]:
    """Doubt takes all of one voice's sentence or none of it: the rest of `I was not depressed` must not be scored."""
    whole = voices.copy()
    for places in np.split(at, list(_row_starts(words))):
        sure = voices[places][voices[places] != IN_DOUBT]
        if len(sure) < len(places) and len(set(sure.tolist())) == 1:
            old, new = (IN_DOUBT, sure[0]) if 2 * len(sure) >= len(places) else (sure[0], IN_DOUBT)
            sentence = whole[places[0] : places[-1] + 1]
            sentence[sentence == old] = new
    return whole


def _row_starts(words: Sequence[Word]) -> Iterator[int]:
    opened = words[0].start if words else 0
    for index, (before, word) in enumerate(pairwise(words), start=1):
        paused = word.start - before.end > CELL_SECONDS
        if before.ends_sentence or word.start - opened > (_LONG_ROW / 2 if paused else _LONG_ROW):
            opened = word.start
            yield index
