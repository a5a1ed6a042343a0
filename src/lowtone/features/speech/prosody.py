"""Pauses, pace and pitch of one window of speech, as totals that add up over an interview."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.fft import irfft, rfft
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from lowtone.features.instance import Array
from lowtone.speech.activity import RATE, speech_spans
from lowtone.study.spans import Span

_HOP = RATE // 100
_FRAME = 4 * _HOP
_LOWEST_PITCH, _HIGHEST_PITCH = 65, 500  # Hz
_LAGS = np.arange(RATE // _HIGHEST_PITCH, RATE // _LOWEST_PITCH)
_VOICED = 0.6  # least correlation of a frame with itself one period later
_SHORTEST_PAUSE = 0.25  # seconds
_SYLLABLE_DIP = 2.0  # dB between a syllable's peak and its surroundings
_FEWEST_VOICED_FRAMES = 20


class Prosody(NamedTuple):
    seconds: float
    speaking: float  # seconds
    pauses: float
    syllables: float
    voiced: float  # seconds
    pitch_range: float  # semitones from the 10th to the 90th percentile, times `voiced`


def measure_prosody(samples: Array, spans: Sequence[Span] | None = None) -> Prosody:
    """`samples` are at 16 kHz, and at least 40 ms long. `spans` are their speech, where it was found already."""
    from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d  # slow to import

    spans = speech_spans(samples) if spans is None else spans
    frames = sliding_window_view(samples, _FRAME)[::_HOP]
    speaking = np.zeros(len(frames), bool)
    for start, end in spans:
        speaking[int(start * 100) : int(end * 100)] = True
    pitch, voiced, decibels = _pitch_and_loudness(frames)
    voiced &= speaking
    # A syllable is a voiced peak of loudness that stands clear of the dips around it (de Jong and Wempe, 2009).
    loudness = gaussian_filter1d(decibels, 1.5)
    peaks = (loudness == maximum_filter1d(loudness, 11)) & (loudness - minimum_filter1d(loudness, 21) > _SYLLABLE_DIP)
    semitones = 12 * np.log2(pitch[voiced]) if voiced.sum() >= _FEWEST_VOICED_FRAMES else np.zeros(0)
    return Prosody(
        seconds=len(samples) / RATE,
        speaking=sum(end - start for start, end in spans),
        pauses=sum(after.start - before.end >= _SHORTEST_PAUSE for before, after in pairwise(spans)),
        syllables=float((peaks & voiced).sum()),
        voiced=len(semitones) / 100,
        pitch_range=float(np.ptp(np.percentile(semitones, [10, 90]))) * len(semitones) / 100 if len(semitones) else 0,
    )


def _pitch_and_loudness(frames: Array) -> tuple[Array, Array, Array]:
    """Pitch is the peak of each frame's autocorrelation, divided by the window's own (Boersma, 1993)."""
    to_spectrum, to_correlation = _transforms()
    cosines, sines = (torch.tensor(frames).float() @ to_spectrum).chunk(2, dim=1)
    power = cosines.square() + sines.square()
    own = (power @ to_correlation).numpy()
    correlation = own[:, 1:] / (own[:, :1] + 1e-12)
    best = (correlation - 0.03 * np.log2(_LAGS).astype(np.float32)).argmax(1)  # multiples of a period correlate too
    voiced = correlation[np.arange(len(frames)), best] > _VOICED
    return RATE / _LAGS[best], voiced, 10 * np.log10(power[:, 16:].sum(1).numpy() + 1e-10)


@cache
def _transforms() -> tuple[Tensor, Tensor]:
    """From a frame to its low band, and from that band's power to lag 0 and `_LAGS`. As matrices they beat two FFTs."""
    window = np.hanning(_FRAME)
    size, kept = 1024, 128  # the band up to 2 kHz holds the harmonics that matter
    spectra = rfft((np.eye(_FRAME) - 1 / _FRAME) * window, size)[:, :kept]
    taper, lags = irfft(np.abs(rfft(window, size)) ** 2), [0, *_LAGS]
    correlations = irfft(np.eye(kept), size)[:, lags] / (taper[lags] / taper[0])
    return torch.tensor(np.hstack([spectra.real, spectra.imag])).float(), torch.tensor(correlations).float()
