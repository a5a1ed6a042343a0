"""One channel of a recording, or the mix of all, with where it holds speech.

Time is counted in cells of 0.16 s. The sound is streamed for each step, so that only a few numbers
for each cell stay in memory.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lowtone.errors import InputError
from lowtone.progress import progress
from lowtone.readers.audio.held import identity
from lowtone.readers.audio.stream import hold, stream_audio
from lowtone.speech.activity import FRAME, RATE, Samples, reblock, spans_of, stream_probabilities
from lowtone.storage.memory import remembered
from lowtone.study.spans import Span

Cells = NDArray[np.intp]  # numbers of cells, rising
Source = Callable[[], Iterable[Samples]]  # each call reads the sound from its start, at 16 kHz

_FRAMES = 5
CELL = _FRAMES * FRAME  # samples
CELL_SECONDS = CELL / RATE
_BLOCK = 200  # cells


@dataclass(frozen=True)
class Track:
    source: Source
    seconds: float
    speech: NDArray[np.bool_]  # for each cell, as are the next two
    probability: Samples  # of speech
    decibels: Samples
    spans: Sequence[Span] = ()  # all the speech that was found, more finely than in cells

    def sounds(self, groups: Iterable[Cells]) -> Iterator[Samples]:
        """The samples of each group of cells, in one reading. Groups follow one another in time."""
        blocks, block, first = _cell_blocks(self.source()), np.zeros((0, CELL), np.float32), 0
        for cells in groups:
            parts = []
            while len(cells):
                while cells[0] >= first + len(block):
                    first += len(block)
                    if (following := next(blocks, None)) is None:
                        raise InputError("The recording became shorter while it was read. Run the command again.")
                    block = following
                here = np.searchsorted(cells, first + len(block))
                parts.append(block[cells[:here] - first])
                cells = cells[here:]
            yield np.concatenate(parts).ravel()


@dataclass(frozen=True)
class FileSource:
    paths: Sequence[Path]
    channel: int | None

    def __call__(self) -> Iterator[Samples]:
        hold(self.paths, self.channel)
        return stream_audio(self.paths, RATE, channel=self.channel)


def listen_to(paths: Sequence[Path], channel: int | None) -> Track:
    """Within `one_pass`, every step that asks gets the same track."""
    return remembered(("track", channel, *map(identity, paths)), lambda: listen(FileSource(paths, channel)))


def listen(source: Source) -> Track:
    powers, samples = bytearray(), 0

    def measured() -> Iterator[Samples]:
        nonlocal samples
        for block in progress(reblock(source(), _BLOCK * CELL), "Finding the speech", unit="block"):
            samples += len(block)
            powers.extend(_in_cells(block).var(1).tobytes())
            yield block

    frames = stream_probabilities(measured())
    probability = np.pad(frames, (0, -len(frames) % _FRAMES)).reshape(-1, _FRAMES).mean(1)
    speech = np.zeros(len(probability), np.bool_)
    spans = spans_of(frames, samples / RATE)
    for start, end in spans:
        speech[int(start / CELL_SECONDS + 0.3) : int(end / CELL_SECONDS + 0.7)] = True
    return Track(
        source, samples / RATE, speech, probability, 10 * np.log10(np.frombuffer(powers, np.float32) + 1e-10), spans
    )


def _cell_blocks(blocks: Iterable[Samples]) -> Iterator[Samples]:
    return map(_in_cells, reblock(blocks, _BLOCK * CELL))


def _in_cells(block: Samples) -> Samples:
    return np.pad(block, (0, -len(block) % CELL)).reshape(-1, CELL)
