"""Where there is speech, by Silero VAD.

Its own package runs the network one frame at a time, and sets torch to one thread when imported. Here only its
weights are read, and a whole block goes through at once.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import distribution

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from lowtone.readers.audio.held import RATE as RATE
from lowtone.study.spans import Span

Samples = NDArray[np.float32]

FRAME = 512  # samples
FRAME_SECONDS = FRAME / RATE

_CONTEXT = 64  # samples of the frame before
_BLOCK = 1000 * FRAME
_QUIET_PEAK, _MOST_GAIN = 0.05, 30
_STARTS, _GOES_ON = 0.5, 0.25  # speech needs the first probability somewhere, and the second throughout
_SHORTEST_PAUSE, _SHORTEST_SPEECH = 0.15, 0.15  # seconds


def speech_probabilities(samples: Samples) -> Samples:
    """The probability of speech in each frame of 16 kHz samples."""
    return stream_probabilities([samples])


def speech_spans(samples: Samples) -> list[Span]:
    """The stretches of speech in 16 kHz samples, in seconds."""
    return spans_of(speech_probabilities(samples), len(samples) / RATE)


@torch.inference_mode()
def stream_probabilities(blocks: Iterable[Samples]) -> Samples:
    """The same for a stream, however it is cut into blocks."""
    weights, lstm = _network()
    # One growing buffer: a small array kept from each block would pin the heap, at 80 MB an hour.
    context, state, found = torch.zeros(_CONTEXT), None, bytearray()
    for block in reblock(blocks, _BLOCK):
        heard = torch.cat([context, functional.pad(torch.from_numpy(audible(block)), (0, -len(block) % FRAME))])
        context = heard[-_CONTEXT:]
        hidden, state = lstm(_frame_features(heard.unfold(0, _CONTEXT + FRAME, FRAME), weights), state)
        logits = hidden.relu() @ weights["final_conv.weight"].flatten() + weights["final_conv.bias"]
        found += logits.sigmoid().numpy().tobytes()
    return np.frombuffer(found, np.float32)


def spans_of(probabilities: Samples, seconds: float) -> list[Span]:
    spans: list[Span] = []
    for first, last in runs(probabilities >= _GOES_ON):
        if probabilities[first:last].max() >= _STARTS:
            start, end = first * FRAME_SECONDS, min(last * FRAME_SECONDS, seconds)
            if spans and start - spans[-1].end < _SHORTEST_PAUSE:
                start = spans.pop().start
            spans.append(Span(start, end))
    return [span for span in spans if span.end - span.start >= _SHORTEST_SPEECH]


def audible(samples: Samples) -> Samples:
    """Very quiet sound is turned up, since the networks miss speech in it. Anything else is left as it is."""
    peak = float(np.abs(samples).max(initial=0))
    return samples if peak >= _QUIET_PEAK else samples * (_QUIET_PEAK / max(peak, _QUIET_PEAK / _MOST_GAIN))


def runs(mask: NDArray[np.bool_]) -> list[list[int]]:
    """The start and stop of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()


def reblock(blocks: Iterable[Samples], size: int) -> Iterator[Samples]:
    """The same samples in blocks of `size`; the last may be shorter."""
    held: list[Samples] = []
    count = 0
    for block in blocks:
        held.append(block)
        count += len(block)
        if count >= size:
            joined, count = np.concatenate(held, dtype=np.float32), count % size
            yield from joined[: len(joined) - count].reshape(-1, size)
            held = [joined[len(joined) - count :]]
    if count:
        yield np.concatenate(held, dtype=np.float32)


def _frame_features(frames: Tensor, weights: dict[str, Tensor]) -> Tensor:
    padded = functional.pad(frames, (0, _CONTEXT), "reflect")
    spectrum = torch.fft.rfft(padded.unfold(1, 256, 128) * torch.hann_window(256))
    x = torch.view_as_real(spectrum).square().sum(-1).sqrt().mT  # (frames, 129 bins, 4 steps)
    for layer, stride in enumerate((1, 2, 2, 1), start=1):
        x = functional.conv1d(x, weights[f"conv{layer}.weight"], weights[f"conv{layer}.bias"], stride, 1).relu()
    return x[..., 0]


@cache
def _network() -> tuple[dict[str, Tensor], nn.LSTM]:
    weights = load_file(str(distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k.safetensors")))
    lstm = nn.LSTM(128, 128, device="meta")  # drawing first weights would move the caller's random state
    names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    lstm.load_state_dict({f"{name}_l0": weights[f"lstm_cell.{name}"] for name in names}, assign=True)
    return weights, lstm
