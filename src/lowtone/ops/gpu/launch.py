"""From tensors to the Triton kernels and back."""

from contextlib import nullcontext
from typing import Any

import torch
import triton
from torch import Tensor
from torch.autograd.function import once_differentiable

from lowtone.ops.gpu import scan as kernels

BLOCK = 16  # steps between the states that are kept for the backward pass
CHANNEL_TILE = 32  # one channel for each thread of a warp, so that sums over the state stay inside a thread


def scan(u: Tensor, step: Tensor, a: Tensor, b: Tensor, c: Tensor, reverse: bool) -> Tensor:
    """`reference.loop_scan` for float32."""
    inputs = [each.contiguous() for each in (u, step, a, b, c)]
    return _Scan.apply(reverse, torch.is_grad_enabled() and any(each.requires_grad for each in inputs), *inputs)


def constants(state: int) -> dict[str, int]:
    return {"state": state, "state_tile": triton.next_power_of_2(state), "channel_tile": CHANNEL_TILE, "block": BLOCK}


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, reverse: bool, keep: bool, *inputs: Tensor) -> Tensor:
        u, _, a, _, _ = inputs
        y = torch.empty_like(u)
        starts = u.new_empty((len(u), triton.cdiv(u.shape[1], BLOCK), *a.shape) if keep else (1,))
        _launch(kernels.forward, (*inputs, y, starts), int(reverse), int(keep))
        ctx.save_for_backward(*inputs, starts)
        ctx.reverse = reverse
        return y

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_y: Tensor) -> tuple[Tensor | None, ...]:
        u, _, a, *_ = saved = ctx.saved_tensors
        rows, length, channels = u.shape
        history, grad_a = u.new_empty(rows, BLOCK, *a.shape), u.new_empty(rows, *a.shape)
        grad_u, grad_step = torch.empty_like(u), torch.empty_like(u)
        grad_b, grad_c = (u.new_empty(rows, length, triton.cdiv(channels, CHANNEL_TILE), len(a)) for _ in range(2))
        tensors = (*saved, grad_y.contiguous(), history, grad_u, grad_step, grad_a, grad_b, grad_c)
        _launch(kernels.backward, tensors, int(ctx.reverse))
        return None, None, grad_u, grad_step, grad_a.sum(0), grad_b.sum(2), grad_c.sum(2)


def _launch(kernel: Any, tensors: tuple[Tensor, ...], *flags: int) -> None:
    u, _, a, *_ = tensors
    rows, length, channels = u.shape
    with torch.cuda.device(u.device) if u.is_cuda else nullcontext():  # Triton launches on the current GPU
        programs = (rows, triton.cdiv(channels, CHANNEL_TILE))
        kernel[programs](*tensors, length, channels, *flags, **constants(len(a)), num_warps=1)
