"""The one entry point, and the one place where a backend is chosen."""

from typing import get_args

import torch
from torch import Tensor

from lowtone.ops import reference
from lowtone.ops.weights import Activation, MixerWeights


def mix(x: Tensor, weights: MixerWeights, lengths: Tensor | None = None, activation: Activation = "silu") -> Tensor:
    """Apply a Mamba layer to `x`, (rows, length, width), with the fastest backend for its device.

    `lengths` counts the real steps of each row. Steps past it are never read, and their output is zero.
    """
    _check(x, weights, lengths, activation)
    if x.numel() == 0:
        return x.clone()
    lengths = torch.full((len(x),), x.shape[1]) if lengths is None else lengths
    lengths = lengths.to(x.device, torch.int64).clamp(0, x.shape[1])
    if x.is_cpu and x.dtype != torch.float64:
        from lowtone.ops.cpu import launch

        return launch.mix(x, weights, lengths, activation)
    return reference.mix(x, weights, lengths, activation)


def _check(x: Tensor, weights: MixerWeights, lengths: Tensor | None, activation: Activation) -> None:
    # The kernels do not check bounds, so a wrong shape must stop here.
    width, channels = weights.out_proj.shape
    if x.ndim != 3 or x.shape[2] != width or not x.is_floating_point():
        raise ValueError(f"Expected floats of shape (batch, length, {width}), got {x.dtype} {tuple(x.shape)}.")
    if lengths is not None and lengths.shape != x.shape[:1]:
        raise ValueError(f"Expected one length for each of {len(x)} rows, got shape {tuple(lengths.shape)}.")
    if activation not in get_args(Activation):
        raise ValueError(f"The activation is 'silu' or 'sigmoid', not {activation!r}.")
    directions, state, _ = weights.a.shape
    if (
        directions not in (1, 2)
        or weights.in_proj.shape != (2 * channels, width)
        or weights.x_proj.shape != (directions, 2 * state + weights.dt_proj.shape[1], channels)
    ):
        raise ValueError("The shapes of the weights do not fit one another: see MixerWeights.")
