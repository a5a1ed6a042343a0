"""What every backend of the Mamba mixer takes."""

from typing import Literal, NamedTuple

import torch
from torch import Tensor

Activation = Literal["silu", "sigmoid"]


class MixerWeights(NamedTuple):
    """The weights of one Mamba layer, with one direction or two. The second direction reads each row backwards.

    Axes: `width` of the input, `channels` inside the layer, `state` values a channel, `rank` of the step's
    projection, `taps` of the causal convolution.
    """

    in_proj: Tensor  # (2 * channels, width): the signal, then the gate
    out_proj: Tensor  # (width, channels)
    conv: Tensor  # (directions, taps, channels); the last tap meets the present step
    conv_bias: Tensor  # (directions, channels)
    x_proj: Tensor  # (directions, 2 * state + rank, channels): B, C, then the step's low-rank form
    dt_proj: Tensor  # (directions, rank, channels)
    dt_bias: Tensor  # (directions, channels)
    a: Tensor  # (directions, state, channels), negative
    skip: Tensor  # (directions, channels): Mamba's D


def product_dtype(x: Tensor) -> torch.dtype:
    """The type in which torch would now multiply `x` by a matrix."""
    return torch.get_autocast_dtype(x.device.type) if torch.is_autocast_enabled(x.device.type) else x.dtype
