"""What one pass over a recording shows: its length, level, clipping and identity."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lowtone.errors import InputError
from lowtone.progress import progress
from lowtone.readers import limits
from lowtone.readers.audio.decoders import Samples
from lowtone.readers.audio.held import in_one_pass, shelf_with_room
from lowtone.readers.audio.stream import decode_and_hold, to_mono
from lowtone.storage import file_digest
from lowtone.storage.cache import cached_arrays

FRAME_SECONDS = 0.1
_FULL_SCALE = 0.999
_HASHED_STEP = 37  # samples; the same sound in WAV and FLAC gets one digest
_WORTH_WORKERS_BYTES = 5_000_000  # of compressed sound, which takes longer to decode than a worker takes to start
_MOST_WORKERS = 8

Source = tuple[Path, int | None]  # a file and its channel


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


def measure_all(sources: Iterable[Source]) -> dict[Source, SoundFacts | str]:
    """Each source's facts, or why it cannot be read.

    Commands that score or train find them in the cache, so that a second run decodes nothing. `check` always listens.
    """
    jobs = list(dict.fromkeys(sources))
    outcomes = _through_cache(jobs) if jobs and in_one_pass() else {}
    outcomes |= _measured([job for job in jobs if job not in outcomes])
    return outcomes


def _through_cache(jobs: Sequence[Source]) -> dict[Source, SoundFacts | str]:
    """It leaves out the files that could not be read before, as the reason is not kept."""
    keys = {}
    for path, channel in progress(jobs, "Reading recordings", unit="file"):
        with suppress(InputError, OSError):
            limits.require_file(path, limits.MAX_MEDIA_BYTES)
            keys[path, channel] = f"{file_digest(path)} {channel}"
    readable, outcomes = list(keys), {}

    def compute(missing: list[int]) -> Iterator[dict[int, Samples]]:
        for index, (job, outcome) in zip(missing, _measured([readable[index] for index in missing]), strict=True):
            outcomes[job] = outcome
            yield {index: np.zeros(0, np.float32) if isinstance(outcome, str) else _packed(outcome)}

    arrays = cached_arrays("sound facts 1", list(keys.values()), compute)
    return {job: _unpacked(job[0], array) for job, array in zip(readable, arrays, strict=True) if len(array)} | outcomes


def _packed(facts: SoundFacts) -> Samples:
    """The length of a description, its bytes, and then the levels."""
    described = json.dumps({name: value for name, value in vars(facts).items() if name not in ("path", "levels")})
    return np.concatenate([[len(described)], list(described.encode()), facts.levels], dtype=np.float32)


def _unpacked(path: Path, array: Samples) -> SoundFacts:
    described, levels = np.split(array[1:], [int(array[0])])
    fields = json.loads(described.astype(np.uint8).tobytes())
    return SoundFacts(**fields | {"path": path, "levels": levels, "faults": tuple(fields["faults"])})


def _measured(jobs: Sequence[Source]) -> Iterator[tuple[Source, SoundFacts | str]]:
    if jobs:
        yield from zip(
            jobs, progress(_outcomes(jobs), "Checking recordings", total=len(jobs), unit="file"), strict=True
        )


def _outcomes(jobs: Sequence[Source]) -> Iterator[SoundFacts | str]:
    """Sound that can be held is decoded in this process, which will need it."""
    done = 0
    while done < len(jobs) and shelf_with_room():
        yield _attempt(*jobs[done])
        done += 1
    jobs = jobs[done:]
    compressed = [path.stat().st_size for path, _ in jobs if path.suffix.lower() != ".wav" and path.is_file()]
    if len(compressed) > 1 and sum(compressed) > _WORTH_WORKERS_BYTES:
        # Processes: threads would hand Python's lock back and forth for each packet, which is slower than one thread.
        from joblib import Parallel, cpu_count, delayed

        workers = Parallel(min(cpu_count(), len(compressed), _MOST_WORKERS), return_as="generator", max_nbytes=None)
        yield from workers(delayed(_attempt)(path.absolute(), channel) for path, channel in jobs)
    else:
        yield from (_attempt(*job) for job in jobs)


def _attempt(path: Path, channel: int | None) -> SoundFacts | str:
    try:
        return measure(path, channel)
    except InputError as error:
        return str(error)


def measure(path: Path, channel: int | None) -> SoundFacts:
    digest = hashlib.sha256()
    powers = []
    rest = np.zeros(0, np.float32)
    samples = clipped = 0
    with decode_and_hold(path, channel) as sound:
        size = round(sound.rate * FRAME_SECONDS)
        for block in sound.blocks:
            mono = to_mono(block, channel, path)
            heard = block if channel is None else mono[None]
            if max(heard.max(), -heard.min()) >= _FULL_SCALE:
                clipped += int(np.count_nonzero(np.abs(heard) >= _FULL_SCALE, axis=1).max())
            samples += len(mono)
            joined = np.concatenate([rest, mono])
            whole = len(joined) - len(joined) % size
            frames, rest = joined[:whole].reshape(-1, size), joined[whole:]
            digest.update(frames[:, ::_HASHED_STEP].tobytes())
            frames -= frames.mean(axis=1, keepdims=True)  # an offset is no sound
            powers.append(np.einsum("ij,ij->i", frames, frames) / size)
    digest.update(rest.tobytes())
    power = np.concatenate([*powers, rest.var(keepdims=True) if len(rest) else rest])
    levels = (10 * np.log10(power + 1e-12)).astype(np.float32)
    seconds, share = samples / sound.rate, clipped / max(samples, 1)
    return SoundFacts(
        path, seconds, sound.rate, sound.channels, sound.codec, levels, share, digest.hexdigest(), tuple(sound.faults)
    )
