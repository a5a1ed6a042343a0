"""A small convolutional network that describes the voice in each cell. `scripts/train_voice_encoder.py` trains it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lowtone.speech.activity import RATE
from lowtone.speech.track import CELL

WEIGHTS = Path(__file__).with_name("voices.safetensors")
BANDS, HIDDEN, VECTOR = 80, 512, 64
FFT, _HOP = 640, 320  # samples; a shorter frame would not show a low voice's harmonics
FRAMES = CELL // _HOP  # in a cell
_LEVEL_FRAMES = 49


class _Layer(NamedTuple):
    inputs: int
    outputs: int
    kernel: tuple[int, int]  # frames and bands, as is the stride
    stride: tuple[int, int] = (1, 1)


_LAYERS = (
    _Layer(1, 16, (3, 5), (2, 1)),
    _Layer(16, 32, (3, 3), (1, 2)),
    _Layer(32, 32, (3, 3)),
    _Layer(32, 48, (3, 3), (1, 2)),
    _Layer(48 * BANDS // 4, 192, (1, 1)),
    _Layer(192, 192, (3, 1)),
    _Layer(192, HIDDEN, (1, 1)),
)


class VoiceNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # As matrices, which the optimiser needs.
        self.kernels = nn.ParameterList(
            torch.empty(layer.outputs, layer.inputs * layer.kernel[0] * layer.kernel[1]) for layer in _LAYERS
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(layer.outputs) for layer in _LAYERS)
        self.voice = nn.Linear(HIDDEN, VECTOR)
        self.overlap = nn.Linear(HIDDEN, 1)  # the log odds that two speak at once

    def forward(self, spectra: Tensor) -> Tensor:
        """(batch, frames, BANDS) to (batch, cells, HIDDEN), which `voice` and `overlap` read."""
        x = spectra[..., None].permute(0, 3, 1, 2)  # channels last in memory, where convolutions are fastest
        for (inputs, outputs, kernel, stride), matrix, norm in zip(_LAYERS, self.kernels, self.norms, strict=True):
            if x.shape[1] != inputs:  # the bands become channels
                x = x.permute(0, 2, 3, 1).flatten(2)[:, :, None].permute(0, 3, 1, 2)
            weight = matrix.to(x.dtype).view(outputs, *kernel, inputs).permute(0, 3, 1, 2)
            y = norm(functional.conv2d(x, weight, None, stride, (kernel[0] // 2, kernel[1] // 2))).relu_()
            x = x + y if inputs == outputs else y
        return functional.avg_pool2d(x, (FRAMES // 2, 1))[..., 0].mT.float()


def frame_powers(samples: Tensor) -> Tensor:
    """(batch, samples) to (batch, frames, bins)."""
    frames = functional.pad(samples, ((FFT - _HOP) // 2,) * 2).unfold(1, FFT, _HOP)
    spectrum = torch.fft.rfft(frames * torch.hann_window(FFT, device=samples.device))
    return spectrum.real.square() + spectrum.imag.square()


def mel_spectra(powers: Tensor) -> Tensor:
    """(batch, frames, BANDS): logarithms, against the level of the second around, so loudness makes no difference."""
    bands = powers @ _FILTERS.to(powers.device)
    level = functional.avg_pool1d(bands.mean(2)[:, None], _LEVEL_FRAMES, 1, _LEVEL_FRAMES // 2, count_include_pad=False)
    return ((bands / (level.mT + 1e-12) + 1e-4).log() + 4) / 3


def _filters() -> Tensor:
    """(bins, BANDS): triangles that are even in mels, and no narrower than a bin."""
    edges, hertz = np.geomspace(700 + 50, 700 + 7000, BANDS + 2) - 700, np.fft.rfftfreq(FFT, 1 / RATE)
    triangles = [
        np.interp(hertz, [min(low, middle - hertz[1]), middle, max(high, middle + hertz[1])], [0, 1, 0])
        for low, middle, high in zip(edges, edges[1:], edges[2:], strict=False)
    ]
    return torch.tensor(np.stack(triangles, 1), dtype=torch.float32)


_FILTERS = _filters()
