"""From tensors to the Numba kernel and back: packing, jobs and autograd."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from lowtone.ops.cpu import layer
from lowtone.ops.cpu.grid import Grid, at
from lowtone.ops.cpu.job import BLOCK, SPAN, Direction, Own, Scratch, Shared, Sizes, ThreadWork
from lowtone.ops.cpu.maths import LOG2_E
from lowtone.ops.cpu.memory import MOST_SPARE_BYTES, empty, spaced
from lowtone.ops.cpu.simd import GROUP, LANES, LINE
from lowtone.ops.cpu.threads import run, thread_count
from lowtone.ops.weights import Activation, MixerWeights


def mix(x: Tensor, weights: MixerWeights, lengths: Tensor, activation: Activation) -> Tensor:
    """The fused form of `reference.mix`. It computes in float32, whatever the type of `x`."""
    width = x.shape[2]
    shared, own, sizes = _pack(MixerWeights(*(each.float() for each in weights)), activation)
    padded = _pad(x.float(), 2, LINE).contiguous()
    keep = torch.is_grad_enabled() and any(each.requires_grad for each in (x, shared, own))
    out = _Mixer.apply(padded, shared, own, lengths.contiguous(), sizes, keep)
    return (out[..., :width] if width % LINE else out).to(x.dtype)


def _pack(w: MixerWeights, activation: Activation) -> tuple[Tensor, Tensor, Sizes]:
    """Every weight as rows over the channels, in the order of `Shared` and `Own`. Autograd undoes the packing."""
    directions, state, channels = w.a.shape
    shared = torch.stack([w.in_proj[:channels].T, w.in_proj[channels:].T, w.out_proj / directions])
    shared = _pad(_pad(shared, 1, LINE), 2, LINE)
    b, c, low_rank = w.x_proj.split([state, state, w.dt_proj.shape[1]], dim=1)
    rate, conv = _pad(w.a * LOG2_E, 1, GROUP), _pad(w.conv, 1, GROUP, before=True)
    single_rows = torch.stack([w.conv_bias, w.dt_bias, w.skip], dim=1)
    own = torch.cat([_pad(b, 1, GROUP), _pad(c, 1, GROUP), low_rank, w.dt_proj, rate, conv, single_rows], dim=1)
    sizes = Sizes(
        shared.shape[1], shared.shape[2], rate.shape[1], conv.shape[1], low_rank.shape[1], activation == "silu"
    )
    return shared, _pad(own, 2, LINE), sizes


def _pad(tensor: Tensor, axis: int, multiple: int, *, before: bool = False) -> Tensor:
    """Zeros fill the last line or group, and change no result."""
    extra = -tensor.shape[axis] % multiple
    return functional.pad(tensor, (0, 0) * (2 - axis) + ((extra, 0) if before else (0, extra))) if extra else tensor


class _Mixer(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, shared: Tensor, own: Tensor, lengths: Tensor, sizes: Sizes, keep: bool) -> Tensor:
        rows, length, _ = x.shape
        threads = thread_count(rows)
        places = rows if keep else threads
        kept = (
            empty(places * length, sizes.channels),
            empty(len(own), places * length, math.ceil((2 * sizes.state + sizes.rank) / LANES) * LANES),
            empty(len(own), places * (length // BLOCK + 1) * sizes.state, sizes.channels),
            empty(2, rows * (length + 2 * sizes.taps) if keep and _worth_keeping(x, sizes) else 0, sizes.channels),
        )
        out = empty(*x.shape)
        _launch(layer.forward, (x, out, out), (shared, own), lengths, kept, sizes, threads, keep)
        ctx.save_for_backward(x, shared, own, lengths, *kept)
        ctx.sizes = sizes
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_out: Tensor) -> tuple[Tensor | None, ...]:
        x, shared, own, lengths, *kept = ctx.saved_tensors
        signals = (x.contiguous(), grad_out.contiguous(), empty(*x.shape))
        grads = _launch(layer.backward, signals, (shared, own), lengths, kept, ctx.sizes, thread_count(len(x)), True)
        return signals[2], *(each.sum(0) for each in grads), None, None, None


def _worth_keeping(x: Tensor, sizes: Sizes) -> bool:
    """Fetching the input's projections beats making them again only in memory that was used before."""
    return 2 * 4 * len(x) * x.shape[1] * sizes.channels <= MOST_SPARE_BYTES // 4


def _launch(
    kernel: Any,
    signals: Sequence[Tensor],
    tables: Sequence[Tensor],
    lengths: Tensor,
    kept: Sequence[Tensor],
    sizes: Sizes,
    threads: int,
    keep: bool,
) -> list[Tensor]:
    """Run a pass over x, out and grad_x. Returns each thread's gradients of the tables, to add in a fixed order."""
    rows, length, _ = signals[0].shape
    scanned, selection, starts, projections = kept
    shared, own = (spaced(*table.shape).copy_(table) for table in tables)
    shared_t, own_t = (spaced(*table.mT.shape, zeroed=True).copy_(table.mT) for table in tables)
    grads = [spaced(threads, *table.shape, zeroed=kernel is layer.backward) for table in tables]
    whole_rows = spaced(3, threads, length + 2 * sizes.taps, sizes.channels)
    selected = 2 * sizes.state + sizes.rank
    scratch = spaced(
        len(Scratch._fields),
        threads,
        max(SPAN, BLOCK + sizes.taps, sizes.state),
        max(sizes.channels, selected, 2 * GROUP * LANES),
    )
    tops = list(accumulate([0, selected, sizes.rank, sizes.state, sizes.taps, 1, 1]))

    def direction(index: int, thread: int) -> Direction:
        weights, grad = (
            Own(*(at(table, top, 0) for top in tops)) for table in (_grid(own, index), _grid(grads[1], thread, index))
        )
        columns = _grid(own_t, index)
        return Direction(
            weights, grad, columns, at(columns, 0, selected), _grid(selection, index), _grid(starts, index)
        )

    def pages(table: Tensor) -> Shared:
        return Shared(_grid(table, 0), _grid(table, 1), _grid(table, 2))

    def job(thread: int) -> ThreadWork:
        x, out, grad_x = map(_grid, signals)
        signal, grad_signal, grad_scanned = (at(_grid(whole_rows, page, thread), sizes.taps, 0) for page in range(3))
        work = Scratch(*(_grid(scratch, page, thread) for page in range(len(scratch))))
        return ThreadWork(
            thread, threads, rows, length, lengths.data_ptr(), len(own), keep, projections.numel() > 0, sizes,
            x, out, grad_x, _grid(scanned), _grid(projections, 0), _grid(projections, 1),
            pages(shared), pages(shared_t), pages(grads[0][thread]),
            direction(0, thread), direction(len(own) - 1, thread),
            signal, grad_signal, grad_scanned, work,
        )  # fmt: skip

    run(kernel, [job(thread) for thread in range(threads)])
    return grads


def _grid(tensor: Tensor, *index: int) -> Grid:
    """tensor[index], with any axes that remain before the last one taken as rows."""
    strides = tensor.stride()
    offset = sum(position * stride for position, stride in zip(index, strides, strict=False))
    return Grid(tensor.data_ptr() + 4 * offset, 4 * (strides[-2] if index else tensor.shape[-1]), 4)
