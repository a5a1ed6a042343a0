"""The Mamba mixer in plain PyTorch: the definition that the fast backends are tested against."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from lowtone.ops.weights import Activation, MixerWeights

Scan = Callable[[Tensor, Tensor, Tensor, Tensor, Tensor, bool], Tensor]


def advance(state: Tensor, u: Tensor, step: Tensor, a: Tensor, b: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
    """One step of the recurrence: h = exp(step A) h + step B u, and y = C h. `state` is (rows, state, channels)."""
    state = torch.exp(step[:, None] * a) * state + b[:, :, None] * (step * u)[:, None]
    return state, (c[:, :, None] * state).sum(1)


def loop_scan(
    u: Tensor,
    step: Tensor,
    a: Tensor,
    b: Tensor,
    c: Tensor,
    reverse: bool,
    advance: Callable[..., tuple[Tensor, Tensor]] = advance,
) -> Tensor:
    """The selective scan as a loop over time.

    `u` and `step` are (rows, length, channels), `a` is (state, channels), `b` and `c` are (rows, length, state).
    """
    order = -1 if reverse else 1
    moments = list(zip(u.unbind(1), step.unbind(1), b.unbind(1), c.unbind(1), strict=True))
    state = u.new_zeros(len(u), *a.shape)
    outputs = []
    for u_t, step_t, b_t, c_t in moments[::order]:
        state, y_t = advance(state, u_t, step_t, a, b_t, c_t)
        outputs.append(y_t)
    return torch.stack(outputs[::order], dim=1)


def mix(x: Tensor, weights: MixerWeights, lengths: Tensor, activation: Activation, scan: Scan = loop_scan) -> Tensor:
    """Apply a Mamba layer to (rows, length, width)."""
    activate = functional.silu if activation == "silu" else torch.sigmoid
    padding = (torch.arange(x.shape[1], device=x.device) >= lengths[:, None])[..., None]
    signal, gate = functional.linear(x.masked_fill(padding, 0), weights.in_proj).chunk(2, dim=-1)
    directions, state, _ = weights.a.shape
    exact = torch.promote_types(x.dtype, torch.float32)  # under mixed precision the recurrence stays in float32
    outputs = []
    for direction in range(directions):
        conv, conv_bias, x_proj, dt_proj, dt_bias, a, skip = (each[direction] for each in weights[2:])
        reverse = direction == 1
        u = activate(_convolve(signal, conv, reverse) + conv_bias).masked_fill(padding, 0)
        b, c, low_rank = functional.linear(u, x_proj).split([state, state, len(dt_proj)], dim=-1)
        step = functional.softplus((low_rank @ dt_proj).to(exact) + dt_bias)
        outputs.append(scan(u.to(exact), step, a.to(exact), b.to(exact), c.to(exact), reverse) + skip * u)
    gated = sum(outputs[1:], outputs[0]) / directions * activate(gate)
    return functional.linear(gated.to(signal.dtype), weights.out_proj)


def _convolve(signal: Tensor, conv: Tensor, reverse: bool) -> Tensor:
    """Filter each channel over the present step and those before it (after it, in reverse)."""
    reach = len(conv) - 1
    padded = functional.pad(signal, (0, 0, 0, reach) if reverse else (0, 0, reach, 0))
    taps = conv.flip(0) if reverse else conv
    return functional.conv1d(padded.mT, taps.T[:, None], groups=conv.shape[1]).mT
