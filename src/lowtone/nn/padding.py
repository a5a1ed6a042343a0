"""Batches of sequences that differ in length. Every layer gives a sequence the same result in any batch."""

import torch
from torch import Tensor


def real_steps(lengths: Tensor, size: int) -> Tensor:
    """(batch, size), true where a step is not padding."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]


def zero_padding(x: Tensor, lengths: Tensor) -> Tensor:
    """`x` is (batch, length, width), and finite."""
    return x * real_steps(lengths, x.shape[1])[..., None]


def mean_over_time(x: Tensor, lengths: Tensor) -> Tensor:
    """(batch, length, width) -> (batch, width), in float32."""
    return zero_padding(x, lengths).sum(1, dtype=torch.float32) / lengths[:, None]


def strided(lengths: Tensor, stride: int) -> Tensor:
    """The lengths that remain when every `stride`-th step is kept, the first among them."""
    return (lengths + stride - 1) // stride
