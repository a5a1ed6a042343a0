"""What each cell of speech sounds like. It identifies people, so it stays in memory and is never stored."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch.nn import functional

from lowtone.progress import progress
from lowtone.speech.activity import Samples
from lowtone.speech.diarization.network import BANDS, FRAMES, VECTOR, WEIGHTS, VoiceNetwork, frame_powers, mel_spectra
from lowtone.speech.track import Track
from lowtone.training.device import frozen_dtype

TIMBRE = 24  # coefficients
_CHUNK = 64  # cells that are heard together; so many fit the processor's cache


class Heard(NamedTuple):
    """A row for each cell, in half precision: 4 MB for an hour of speech."""

    vectors: NDArray[np.float16]  # the network's, of length 1
    # Mel cepstra. Across recordings they tell of microphones and rooms; within one they tell voices apart as well.
    timbres: NDArray[np.float16]
    overlaps: NDArray[np.float16]  # the probability that two speak at once


class VoiceEncoder:
    def __init__(self, device: torch.device) -> None:
        with torch.device("meta"):  # drawing first weights would move the caller's random state
            self._network = VoiceNetwork()
        self._network.load_state_dict(load_file(WEIGHTS, str(device)), assign=True)
        self._network.float().eval()
        self._device, self._dtype = device, frozen_dtype(device)
        angles = torch.outer(torch.arange(BANDS) + 0.5, torch.arange(1, TIMBRE + 1)) * torch.pi / BANDS
        self._cosines = angles.cos().to(device)

    def __call__(self, track: Track) -> Heard:
        cells = np.flatnonzero(track.speech)
        chunks = [cells[first : first + _CHUNK] for first in range(0, len(cells), _CHUNK)]
        sounds = progress(track.sounds(chunks), "Telling the voices apart", total=len(chunks), unit="chunk")
        return self.hear(sounds, len(cells))

    @torch.inference_mode()
    def hear(self, sounds: Iterable[Samples], cells: int) -> Heard:
        """Each sound is some whole cells, and `cells` is their sum."""
        found, done = np.empty((cells, VECTOR + TIMBRE + 1), np.float16), 0
        for sound in sounds:
            powers = frame_powers(torch.from_numpy(sound).to(self._device)[None])
            spectra = mel_spectra(powers)
            hidden = self._network(spectra.to(self._dtype))[0]
            loudness = (powers.sum(2).view(-1, FRAMES, 1) + 1e-12) ** 0.3
            parts = (
                functional.normalize(self._network.voice(hidden)),
                (spectra.view(-1, FRAMES, BANDS) * loudness).sum(1) / loudness.sum(1) @ self._cosines,
                self._network.overlap(hidden).sigmoid(),
            )
            found[done : done + len(hidden)] = torch.cat(parts, 1).cpu().numpy()
            done += len(hidden)
        return Heard(found[:, :VECTOR], found[:, VECTOR:-1], found[:, -1])


@lru_cache(maxsize=1)
def load_voice_encoder(device: torch.device) -> VoiceEncoder:
    return VoiceEncoder(device)


def cell_weights(decibels: Samples, overlaps: NDArray[np.float16]) -> Samples:
    """Quiet cells say little about the voice, and so do those with two."""
    loudness = decibels - np.percentile(decibels, 75)
    return (np.clip(1 + (loudness + 8) / 15, 0.1, 1) * (1 - 0.9 * overlaps)).astype(np.float32)
