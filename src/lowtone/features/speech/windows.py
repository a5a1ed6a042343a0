"""The participant's speech as windows, read as a stream so that memory does not grow with the recording."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from lowtone.features.instance import Array, Instance
from lowtone.readers.audio.stream import stream_audio
from lowtone.study import Interview
from lowtone.study.spans import Span, participant_spans, timed_rows


@dataclass(frozen=True)
class Window:
    instance: Instance
    samples: Array  # float32, mono
    pieces: Sequence[Span]  # of the recording, which were joined

    def place(self, spans: Sequence[Span]) -> list[Span]:
        """Of a recording's spans in order, those that reach into the window, in seconds from its start."""
        starts, ends = np.transpose(self.pieces)
        nearby = spans[bisect_right(spans, starts[0], key=lambda s: s.end) : bisect_left(spans, Span(ends[-1], 0))]
        placed = np.clip(np.reshape(nearby, (-1, 2, 1)) - starts, 0, ends - starts).sum(2)
        return [Span(start, end) for start, end in placed.tolist() if end > start]


def stream_windows(interview: Interview, rate: int, seconds: float) -> Iterator[Window]:
    """The participant's spans, joined and cut into windows of `seconds`. The last one may be shorter."""
    size = max(1, round(seconds * rate))
    rows = RowFinder(interview)
    pieces: list[tuple[int, Array]] = []  # each with its position
    filled = 0

    def window() -> Window:
        spans = [Span(first / rate, (first + len(piece)) / rate) for first, piece in pieces]
        start, end = round(spans[0].start, 3), round(spans[-1].end, 3)
        instance = Instance("speech", None, start, end, rows.between(start, end))
        return Window(instance, np.concatenate([piece for _, piece in pieces]), spans)

    for position, samples in _heard_samples(interview, rate):
        while len(samples):
            piece, samples = samples[: size - filled], samples[size - filled :]
            pieces.append((position, piece))
            position += len(piece)
            filled += len(piece)
            if filled == size:
                yield window()
                pieces, filled = [], 0
    if pieces:
        yield window()


def _heard_samples(interview: Interview, rate: int) -> Iterator[tuple[int, Array]]:
    """Runs of samples inside the participant's spans, each with its position in the recording."""
    spans = participant_spans(interview.turns)
    current = offset = 0
    for block in stream_audio(interview.audio, rate, channel=interview.channel):
        block_end = offset + len(block)
        while current < len(spans):
            start, end = (round(time * rate) if math.isfinite(time) else math.inf for time in spans[current])
            low, high = int(max(start, offset)), int(min(end, block_end))
            if low < high:
                yield low, block[low - offset : high - offset]
            if end > block_end:
                break
            current += 1
        if current == len(spans):
            return
        offset = block_end


class RowFinder:
    """The participant's transcript rows that overlap a stretch of time."""

    def __init__(self, interview: Interview) -> None:
        timed = timed_rows(interview.turns).items()
        self._rows: Sequence[tuple[Span, int]] = sorted(
            (span, row) for row, span in timed if interview.turns[row].role == "participant"
        )
        self._starts = [span.start for span, _ in self._rows]
        self._latest_end = list(accumulate((span.end for span, _ in self._rows), max))

    def between(self, start: float, end: float) -> tuple[int, ...]:
        nearby = self._rows[bisect_right(self._latest_end, start) : bisect_left(self._starts, end)]
        return tuple(sorted(row for span, row in nearby if span.end > start))
