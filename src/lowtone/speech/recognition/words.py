"""The words of a track. Whisper hears detected speech only, packed into full windows."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

from lowtone.progress import progress
from lowtone.speech.activity import Samples, audible
from lowtone.speech.recognition.whisper import Heard, Whisper
from lowtone.speech.recognition.whisper_encoder import WINDOW
from lowtone.speech.rows import Word
from lowtone.speech.track import CELL, CELL_SECONDS, Cells, Track

_LONGEST, _EARLIEST_CUT = WINDOW // CELL, 150  # cells
_SKIPPED = 20  # cells of speech from the start of one word to the next; more means that Whisper jumped
_STREWN = 40  # cells of speech for three words; more means that they were spread over what Whisper passed over
_SHORTEST_RETRY = 12
_TRIES = 4  # by the last, a window has been halved three times

_Part = tuple[Cells, Samples]


def recognise(track: Track, whisper: Whisper, language: str | None) -> tuple[list[Word], str | None]:
    """Words in order, with times in the recording, and their language: None where there was no speech."""
    windows = pack(track)
    words: list[Word] = []
    pending = zip(windows, track.sounds(windows), strict=True)
    with progress(None, "Recognising words", total=len(windows), unit="window") as bar:
        for count in _even_batches(len(windows), whisper.batch_size):
            parts = list(islice(pending, count))
            for tries_left in reversed(range(_TRIES)):
                parts, language = _hear(parts, track, whisper, language, words, last=not tries_left)
            bar.update(count)
    return sorted(words, key=lambda word: word.start), language


def pack(track: Track) -> list[Cells]:
    """Windows of speech with a cell's margin, cut at the longest pause near their end."""
    padded = np.pad(track.speech, 1)
    cells = np.flatnonzero(padded[:-2] | track.speech | padded[2:])
    windows = []
    while len(cells) > _LONGEST:
        cut = _best_cut(cells, track, _EARLIEST_CUT, _LONGEST)
        windows.append(cells[:cut])
        cells = cells[cut:]
    return [*windows, cells] if len(cells) else windows


def _best_cut(cells: Cells, track: Track, earliest: int, latest: int) -> int:
    before, after = cells[earliest - 1 : latest], cells[earliest : latest + 1]
    quiet = np.minimum(after - before, 4) - track.probability[before] - track.probability[after]
    # Between equally good pauses, the quieter and the later one.
    quiet += 0.002 * np.arange(len(quiet)) - 0.005 * (track.decibels[before] + track.decibels[after])
    return earliest + int(quiet.argmax())


def _even_batches(count: int, size: int) -> list[int]:
    batches = -(-count // size)
    return [(count + index) // batches for index in range(batches)]


def _hear(
    parts: Sequence[_Part], track: Track, whisper: Whisper, language: str | None, words: list[Word], *, last: bool
) -> tuple[list[_Part], str | None]:
    """Add to `words` what can be trusted, and return what must be heard again."""
    again = []
    for first in range(0, len(parts), whisper.batch_size):
        batch = parts[first : first + whisper.batch_size]
        results, language = whisper.recognise([audible(sound) for _, sound in batch], language)
        for (cells, sound), heard in zip(batch, results, strict=True):
            trusted, gaps = (heard.words, []) if last else _judged(heard, cells, track)
            words += _placed(trusted, cells)
            again += [(cells[start:stop], sound[start * CELL : stop * CELL]) for start, stop in gaps]
    return again, language


def _judged(heard: Heard, cells: Cells, track: Track) -> tuple[list[Word], list[tuple[int, int]]]:
    """The words to keep, and the speech that got none.

    Whisper can loop, or write one voice's "uh-huh" and pass over all that the other says. Then the times of its few
    words mean nothing, and it would do the same on the same sound, so each half is heard alone.
    """
    speech = track.speech[cells]
    starts = [min(int(word.start / CELL_SECONDS), len(cells)) for word in heard.words]
    between = [(first + 3, stop) for first, stop in pairwise([-3, *starts, len(cells)])]
    gaps = [(first, stop) for first, stop in between if speech[first:stop].sum() > _SKIPPED]
    mostly_gaps = sum(speech[first:stop].sum() for first, stop in gaps) > speech.sum() / 2
    strewn = any(speech[first:stop].sum() > _STREWN for first, stop in zip(starts, starts[3:], strict=False))
    if heard.whole and not (mostly_gaps or strewn):
        return heard.words, gaps
    if len(cells) < 2 * _SHORTEST_RETRY:
        return heard.words, []
    cut = _best_cut(cells, track, len(cells) // 3, 2 * len(cells) // 3)
    return [], [(0, cut), (cut, len(cells))]


def _placed(words: Sequence[Word], cells: Cells) -> Iterator[Word]:
    """From seconds in the window to seconds in the recording. No word reaches across a pause that was cut out."""
    left_out = cells - np.arange(len(cells))
    for text, start, end in words:
        shift = left_out[min(int((start + end) / 2 / CELL_SECONDS), len(cells) - 1)]
        first, stop = np.searchsorted(left_out, [shift, shift + 1]) * CELL_SECONDS
        yield Word(text, *(np.clip([start, end], first, stop) + shift * CELL_SECONDS).tolist())
