"""Sound from any usual audio or video file, as a stream of blocks, so that memory does not grow with its length."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lowtone.errors import InputError
from lowtone.readers.audio.decoders import Samples, Sound, decode, mixed
from lowtone.readers.audio.held import RATE, Held, Piece, Shelf, find_held, identity, shelf_with_room

_SAME_SOUND = 0.01  # the channels' differences, as a share of the power
_TELLING_SECONDS = 120  # channels that were alike for so long are taken to stay so, and only their mix is held


class AudioInfo(NamedTuple):
    seconds: float
    rate: int
    channels: int


def stream_audio(paths: Path | Iterable[Path], rate: int, *, channel: int | None = None) -> Iterator[Samples]:
    """Mono blocks at `rate`. Several files make one timeline. `channel` counts from 0; None mixes all."""
    for path in [paths] if isinstance(paths, str | Path) else paths:
        if rate == RATE and (held := find_held(Path(path), channel)):
            yield from held.blocks(channel)
            continue
        blocks = stream_channels(Path(path))
        if first := next(blocks, None):
            resample = _Resampler(first[0], rate)
            yield from filter(len, (resample(to_mono(block, channel, path)) for _, block in chain([first], blocks)))
            yield from filter(len, [resample.rest()])


def stream_channels(path: Path) -> Iterator[tuple[int, Samples]]:
    """The file's own rate, with each block of shape (channels, samples)."""
    with decode(path) as sound:
        for block in sound.blocks:
            yield sound.rate, block


def probe(path: Path) -> AudioInfo:
    """The length that `stream_audio` gives. It is counted, since headers are often absent or wrong."""
    with decode(Path(path)) as sound:
        return AudioInfo(sum(block.shape[1] for block in sound.blocks) / sound.rate, sound.rate, sound.channels)


def hold(paths: Iterable[Path], channel: int | None) -> None:
    """Before sound is streamed more than once. It does nothing outside `one_pass`."""
    for path in paths:
        while not find_held(path, channel) and (shelf := shelf_with_room()):
            with decode_and_hold(path, channel) as sound:
                for _ in sound.blocks:
                    if shelf.full:
                        break
            if not shelf.full:
                break


@contextmanager
def decode_and_hold(path: Path, channel: int | None) -> Iterator[Sound]:
    """Once all its blocks are read, `stream_audio` needs no decoder for the mix, nor for this channel."""
    with decode(path) as sound:
        if not find_held(path, channel) and (shelf := shelf_with_room()):
            sound.blocks = _holding(shelf, path, sound, sound.blocks, channel)
        yield sound


def distinct_channels(paths: Sequence[Path]) -> int:
    """The channels that all the files have; 1 where they carry the same sound, as in most stereo files."""
    counts, likeness = set(), np.zeros(2)
    for path in paths:
        if held := find_held(path, None):
            counts |= {held.channels} if held.pieces[None] else set()
            likeness += held.likeness
            continue
        for _, block in stream_channels(path):
            if len(block) == 1:
                return 1
            counts.add(len(block))
            likeness += _likeness(block)
    return min(counts) if _differ(*likeness) else 1


def to_mono(block: Samples, channel: int | None, path: Path) -> Samples:
    if channel is None and len(block) > 1:
        return mixed(block)
    if not 0 <= (channel or 0) < len(block):
        raise InputError(f"{path} has no channel {(channel or 0) + 1}: it has {len(block)}. Name another, or none.")
    return np.ascontiguousarray(block[channel or 0])


def _holding(
    shelf: Shelf, path: Path, sound: Sound, blocks: Iterator[Samples], wanted: int | None
) -> Iterator[Samples]:
    """Each channel is held beside the mix, since each may turn out to be a speaker's."""
    key, likeness, samples = identity(path), np.zeros(2), 0
    pieces: dict[int | None, list[Piece]] = {c: [] for c in (None, *range(sound.channels * (sound.channels > 1)))}
    resamplers = {channel: _Resampler(sound.rate, RATE) for channel in pieces}
    for block in blocks:
        if not shelf.full:
            likeness += _likeness(block)
            samples += block.shape[1]
            if samples > _TELLING_SECONDS * sound.rate and likeness[0] and not _differ(*likeness):
                pieces = {channel: own for channel, own in pieces.items() if channel in (None, wanted)}
            for channel, own in pieces.items():
                own.append(shelf.put(resamplers[channel](to_mono(block, channel, path))))
        yield block
    for channel, own in pieces.items():
        own.append(shelf.put(resamplers[channel].rest()))
    if not shelf.full:
        earlier = shelf.recordings[key].pieces if key in shelf.recordings else {}
        pieces = {channel: [piece for piece in own if piece.size] for channel, own in pieces.items()}
        pieces |= {0: pieces[None]} if sound.channels == 1 else {}
        shelf.recordings[key] = Held(shelf, earlier | pieces, sound.channels, (likeness[0], likeness[1]))


def _likeness(block: Samples) -> tuple[float, float]:
    return (float(np.square(block).sum()), float(np.square(block[1:] - block[0]).sum())) if len(block) > 1 else (0, 0)


def _differ(power: float, difference: float) -> bool:
    return difference > _SAME_SOUND * power


class _Resampler:
    def __init__(self, source_rate: int, rate: int) -> None:
        import soxr

        self._stream = None if source_rate == rate else soxr.ResampleStream(source_rate, rate, 1, dtype="float32")

    def __call__(self, block: Samples, *, last: bool = False) -> Samples:
        return self._stream.resample_chunk(block, last) if self._stream else block

    def rest(self) -> Samples:
        return self(np.zeros(0, np.float32), last=True)
