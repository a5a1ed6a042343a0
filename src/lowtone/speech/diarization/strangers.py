"""Speech that is unlike the voice it went to, as when a partner or a nurse says a few sentences."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lowtone.speech.activity import runs
from lowtone.speech.diarization.clusters import Floats, Speech, Voices

# Shares of the likeness that is usual for the voice, which is lower for a lively person or in a noisy room.
_STRANGE, _SUSPECT = 0.75, 0.9
_LEAST_CELLS, _LEAST_KNOWN_CELLS = 5, 15  # of a stretch; of the speech that it is set against
_AROUND = 2  # stretches on each side, which may be the stranger's too
_NOISE = 2.5  # in one cell's vector, against its voice


def find_strangers(speech: Speech, starts: NDArray[np.intp], voices: Voices) -> NDArray[np.bool_]:
    """For each stretch of the speech, given its first cell and its voice."""
    bounds = pairwise([*starts, len(speech.cells)])
    sums = np.array([speech.weights[first:stop] @ speech.heard.vectors[first:stop] for first, stop in bounds])
    sizes = np.add.reduceat(speech.weights, starts)
    likeness, usual = np.ones(len(starts)), np.zeros(len(starts))
    for voice in np.unique(voices):
        own = voices == voice
        known, known_sizes = _further_off(sums * own[:, None]), _further_off(sizes * own)
        judged = own & (known_sizes >= _LEAST_KNOWN_CELLS)
        if judged.any():
            likeness[judged] = _likeness(sums[judged], sizes[judged], known[judged], known_sizes[judged])
            usual[judged] = np.median(likeness[judged].repeat(np.ceil(sizes[judged]).astype(int)))
    is_strange = (sizes >= _LEAST_CELLS) & (likeness < _STRANGE * usual)
    # What a stranger says next is less plain, but it is more like them than like the voice.
    between = _likeness(sums[:-1], sizes[:-1], sums[1:], sizes[1:])
    is_suspect = likeness < _SUSPECT * usual
    goes_on = is_suspect[:-1] & is_suspect[1:] & (voices[:-1] == voices[1:])
    for first, last in runs(goes_on & (between > np.maximum(likeness[:-1], likeness[1:]))):
        is_strange[first : last + 1] = is_strange[first : last + 1].any()
    return is_strange


def strangers_on_channel(speech: Speech) -> NDArray[np.bool_]:
    """For each cell of speech that should all be one person's."""
    stretches = speech.breaks.cumsum() - speech.breaks[0]
    starts = np.flatnonzero(np.diff(stretches, prepend=-1))
    return find_strangers(speech, starts, np.zeros_like(starts))[stretches]


def _further_off(values: Floats) -> Floats:
    """For each stretch, the sum of all but those around it."""
    rest = values.sum(0) - values
    for step in range(1, _AROUND + 1):
        rest[step:] -= values[:-step]
        rest[:-step] -= values[step:]
    return rest


def _likeness(sums: Floats, sizes: Floats, other_sums: Floats, other_sizes: Floats) -> Floats:
    """The cosine of each pair of rows, with their noise taken out."""
    lengths = np.linalg.norm(sums, axis=1) * np.linalg.norm(other_sums, axis=1)
    cosines = np.einsum("sd,sd->s", sums, other_sums) / (lengths + 1e-9)
    return cosines * np.sqrt((1 + _NOISE / sizes) * (1 + _NOISE / other_sizes))
