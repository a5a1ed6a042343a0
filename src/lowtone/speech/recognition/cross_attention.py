"""The decoder's attention to the sound.

Every new token reads all keys and values of its window again, which is most of what decoding costs on a processor.
There they are held in 8 bits, and a small kernel reads them once, in order.
"""

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from lowtone.speech.recognition.whisper_encoder import HEAD_WIDTH, attention_weights, join_heads, split_heads


class PlainMemory:
    """One layer's keys and values for a batch of windows. This is the definition, and what a GPU runs."""

    def __init__(self, windows: list[Tensor], sizes: Tensor) -> None:
        """Each window is (states, 2 * width): its keys, then its values.

        `sizes` (batch, most states) say how many frames each state stands for, and are 0 past a window's last.
        """
        self._keys, self._values = split_heads(pad_sequence(windows, batch_first=True), 2).contiguous()
        self._bias = sizes.log().to(self._keys.dtype)[:, None, None]

    def attend(self, queries: Tensor) -> tuple[Tensor, Tensor]:
        """Queries (batch, 1, width) to what they read, in the same shape, and their weights (batch, heads, states)."""
        weights = attention_weights(split_heads(queries, 1)[0], self._keys, self._bias)
        return join_heads(weights @ self._values), weights[:, :, 0]

    def keep(self, rows: list[int]) -> None:
        self._keys, self._values, self._bias = self._keys[rows], self._values[rows], self._bias[rows]


class CompactMemory:
    """The same in 8 bits, with a scale for each channel of each window."""

    def __init__(self, windows: list[Tensor], sizes: Tensor) -> None:
        states, width = sizes.shape[1], windows[0].shape[1]
        self._sizes, self._counts = sizes.numpy(), np.array([len(window) for window in windows])
        codes, scales = torch.empty(len(windows), 2, states, width // 2, dtype=torch.int8), []
        for window, room in zip(windows, codes, strict=True):
            scales.append(torch.from_numpy(_encode(window.float().numpy(), room.numpy())))
        self._codes = codes.numpy()
        self._key_scales, self._value_scales = torch.stack(scales).chunk(2, dim=1)
        self._key_scales = self._key_scales * HEAD_WIDTH**-0.5
        self._rows = np.arange(len(windows))

    def attend(self, queries: Tensor) -> tuple[Tensor, Tensor]:
        scaled = (queries[:, 0] * self._key_scales).numpy()
        read, weights = _attend(scaled, self._codes, self._sizes, self._counts, self._rows)
        return (torch.from_numpy(read) * self._value_scales).to(queries.dtype)[:, None], torch.from_numpy(weights)

    def keep(self, rows: list[int]) -> None:
        self._rows = self._rows[rows]
        self._key_scales, self._value_scales = self._key_scales[rows], self._value_scales[rows]


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _encode(window: NDArray[np.float32], codes: NDArray[np.int8]) -> NDArray[np.float32]:
    """Fill `codes` (2, most states, width), and return what one step of each channel stands for."""
    states, width = len(window), codes.shape[2]
    largest = np.full(2 * width, 1e-6, np.float32)
    for state in range(states):
        for channel in range(2 * width):
            largest[channel] = max(largest[channel], abs(window[state, channel]))
    steps = (np.float32(127) / largest).reshape(2, width)
    halves = window.reshape(states, 2, width)
    for state in range(states):
        for half in range(2):
            for channel in range(width):
                codes[half, state, channel] = np.int32(np.rint(halves[state, half, channel] * steps[half, channel]))
    return (largest / 127).astype(np.float32)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _attend(
    queries: NDArray[np.float32],
    codes: NDArray[np.int8],
    sizes: NDArray[np.float32],
    counts: NDArray[np.int64],
    rows: NDArray[np.int64],
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    heads = codes.shape[3] // HEAD_WIDTH
    read = np.zeros(queries.shape, np.float32)
    weights = np.zeros((len(rows), heads, codes.shape[2]), np.float32)
    for row in range(len(rows)):
        keys, values, states = codes[rows[row], 0], codes[rows[row], 1], counts[rows[row]]
        query, total, weight = queries[row], read[row], weights[row]
        for state in range(states):
            for head in range(heads):
                score = np.float32(0)
                for channel in range(HEAD_WIDTH):
                    at = np.uint64(head * HEAD_WIDTH + channel)  # unsigned: no check for a negative index
                    score += query[at] * np.float32(keys[state, at])
                weight[head, state] = score
        for head in range(heads):
            _softmax(weight[head, :states], sizes[rows[row]])
        for state in range(states):
            for head in range(heads):
                share = weight[head, state]
                for channel in range(HEAD_WIDTH):
                    at = np.uint64(head * HEAD_WIDTH + channel)
                    total[at] += share * np.float32(values[state, at])
    return read, weights


@numba.njit(cache=True, fastmath=True, error_model="numpy")
def _softmax(scores: NDArray[np.float32], sizes: NDArray[np.float32]) -> None:
    """In place. exp(x) is a short series of exp(x / 64), squared six times, since that vectorises."""
    one, highest, total = np.float32(1), scores[0], np.float32(0)
    for index in range(len(scores)):
        highest = max(highest, scores[index])
    for index in range(len(scores)):
        x = max(scores[index] - highest, np.float32(-30)) * np.float32(1 / 64)
        power = one + x * (one + x * (np.float32(1 / 2) + x * (np.float32(1 / 6) + x * np.float32(1 / 24))))
        for _ in range(6):
            power *= power
        scores[index] = power * sizes[index]
        total += scores[index]
    for index in range(len(scores)):
        scores[index] *= one / total
