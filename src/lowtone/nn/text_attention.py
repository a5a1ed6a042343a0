"""Attention within texts that lie end to end in one (tokens, width) matrix, shortest first.

A prefix is (2, heads, positions, head width): keys and values that every token also attends to.
"""

import math
from collections.abc import Callable, Sequence
from itertools import groupby

import torch
from torch import Tensor
from torch.nn import functional

from lowtone.nn.fused_attention import fused_attention

Bias = Callable[[int], Tensor | None]  # from a length to what is added to the logits, (1, heads, queries, keys)

# oneDNN compiles, and cuBLAS chooses, a kernel for each shape, so the number of tokens is rounded up to a few sizes.
_ROUNDED_ON_A_PROCESSOR, _ROUNDED_ON_A_GPU = 32, 1024


class ByLength:
    """For a processor: each group of equally long texts on its own, with no padding and no mask."""

    def __init__(self, lengths: Sequence[int], heads: int, bias: Bias, skipped: int, device: torch.device) -> None:
        self.filler = -sum(lengths) % _ROUNDED_ON_A_PROCESSOR  # tokens after the last text
        self._groups = [(len(list(group)), length) for length, group in groupby(lengths)]
        self._sizes = [*(count * length for count, length in self._groups), self.filler]
        self._heads, self._biases = heads, [bias(length) for _, length in self._groups]

    def attend(self, queries_keys_values: Tensor, prefix: Tensor | None) -> Tensor:
        *parts, filler = queries_keys_values.split(self._sizes)
        attended = [
            _attend(part.view(*group, 3, self._heads, -1), bias, prefix)
            for part, group, bias in zip(parts, self._groups, self._biases, strict=True)
        ]
        return torch.cat([*attended, filler[:, : filler.shape[1] // 3].detach()])

    def pool(self, x: Tensor, first_token: bool) -> Tensor:
        blocks = [part.view(*group, -1) for part, group in zip(x.split(self._sizes), self._groups, strict=False)]
        return torch.cat([block[:, 0] if first_token else block.mean(1) for block in blocks])


class AllAtOnce:
    """For a GPU, where a call costs more than its arithmetic: one masked call, padded to the longest text."""

    def __init__(self, lengths: Sequence[int], heads: int, bias: Bias, skipped: int, device: torch.device) -> None:
        """`skipped` counts the prefix's positions."""
        counts = torch.tensor(lengths)[:, None]
        real = torch.arange(-skipped, lengths[-1]) < counts
        self._shape, self._heads, self._counts = (len(lengths), lengths[-1]), heads, counts.to(device)
        self.filler = -sum(lengths) % _ROUNDED_ON_A_GPU
        self._sources = functional.pad(real[:, skipped:].flatten().nonzero()[:, 0], (0, self.filler)).to(device)
        self._places = self._sources[: sum(lengths)]
        self._bias = torch.where(real, 0, -math.inf).to(device)[:, None, None]
        if (distances := bias(lengths[-1])) is not None:
            self._bias = self._bias.to(distances) + distances

    def attend(self, queries_keys_values: Tensor, prefix: Tensor | None) -> Tensor:
        padded = self._padded(queries_keys_values).view(*self._shape, 3, self._heads, -1)
        self._bias = self._bias.to(padded.dtype)
        return _attend(padded, self._bias, prefix).index_select(0, self._sources)

    def pool(self, x: Tensor, first_token: bool) -> Tensor:
        padded = self._padded(x).view(*self._shape, -1)
        return padded[:, 0] if first_token else padded.sum(1) / self._counts

    def _padded(self, x: Tensor) -> Tensor:
        return x.new_zeros(math.prod(self._shape), x.shape[1]).index_copy_(0, self._places, x[: len(self._places)])


def _attend(packed: Tensor, bias: Tensor | None, prefix: Tensor | None) -> Tensor:
    """(texts, length, 3, heads, head width) -> (texts x length, width)"""
    query, key, value = packed.unbind(2)
    if prefix is not None:
        before = prefix.transpose(1, 2)[:, None].expand(-1, len(packed), -1, -1, -1).unbind()
        key, value = torch.cat([before[0], key], 1), torch.cat([before[1], value], 1)
    heads = fused_attention(query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2), bias)
    return heads.transpose(1, 2).reshape(packed.shape[0] * packed.shape[1], -1)
