"""What one pass over a recording shows: its length, level, clipping and identity."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lowtone.readers.audio import to_mono
from lowtone.readers.decoders import Samples, decode

FRAME_SECONDS = 0.1
_FULL_SCALE = 0.999


@dataclass(frozen=True)
class SoundFacts:
    path: Path
    seconds: float
    rate: int
    channels: int
    codec: str
    levels: Samples  # of each frame, in dB below full scale
    clipped: float  # share of the samples
    digest: str
    faults: tuple[str, ...]


def measure(path: Path, channel: int | None) -> SoundFacts:
    digest = hashlib.sha256()
    powers = []
    rest = np.zeros(0, np.float32)
    samples = clipped = 0
    with decode(path) as sound:
        size = round(sound.rate * FRAME_SECONDS)
        for block in sound.blocks:
            mono = to_mono(block, channel, path)
            heard = block if channel is None else mono[None]
            if max(heard.max(), -heard.min()) >= _FULL_SCALE:
                clipped += int(np.count_nonzero(np.abs(heard) >= _FULL_SCALE, axis=1).max())
            samples += len(mono)
            digest.update(mono.data)
            joined = np.concatenate([rest, mono])
            whole = len(joined) - len(joined) % size
            powers.append(joined[:whole].reshape(-1, size).var(axis=1))  # variance, since an offset is no sound
            rest = joined[whole:]
    power = np.concatenate([*powers, rest.var(keepdims=True) if len(rest) else rest])
    levels = (10 * np.log10(power + 1e-12)).astype(np.float32)
    seconds, share = samples / sound.rate, clipped / max(samples, 1)
    return SoundFacts(
        path, seconds, sound.rate, sound.channels, sound.codec, levels, share, digest.hexdigest(), tuple(sound.faults)
    )
