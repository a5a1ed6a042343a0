"""From tensors to the Numba kernel and back: memory, threads and autograd."""

import math
import threading
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from lowtone.ops.cpu import layer
from lowtone.ops.cpu.direction import BLOCK, Sizes
from lowtone.ops.cpu.maths import LOG2_E
from lowtone.ops.cpu.simd import LANES, Array
from lowtone.ops.weights import Activation, MixerWeights

# Numba's fallback thread pool, the usual one on macOS, aborts the process when two threads enter it at once.
_one_launch = threading.Lock()


def mix(x: Tensor, weights: MixerWeights, lengths: Tensor, activation: Activation) -> Tensor:
    """The fused form of `reference.mix`. It computes in float32, whatever the type of `x`."""
    w = weights
    directions, state, channels = w.a.shape
    width = x.shape[2]
    sizes = Sizes(state, w.dt_proj.shape[1], w.conv.shape[1], activation == "silu")
    # Every weight is a stack of rows over the channels. Zeros fill the last vector; autograd undoes the packing.
    shared = torch.stack([w.in_proj[:channels].T, w.in_proj[channels:].T, w.out_proj / directions])
    shared = functional.pad(shared, (0, -channels % LANES, 0, -width % LANES)).flatten(0, 1)
    single_rows = torch.stack([w.conv_bias, w.dt_bias, w.skip], dim=1)
    own = torch.cat([w.x_proj, w.dt_proj, w.a.float() * LOG2_E, w.conv, single_rows], dim=1)
    own = functional.pad(own, (0, -channels % LANES))
    padded = functional.pad(x, (0, -width % LANES)) if width % LANES else x
    keep = torch.is_grad_enabled() and any(each.requires_grad for each in (x, shared, own))
    out = _Mixer.apply(padded.float().contiguous(), shared.float(), own.float(), lengths.contiguous(), sizes, keep)
    return (out[..., :width] if width % LANES else out).to(x.dtype)


class _Mixer(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, shared: Tensor, own: Tensor, lengths: Tensor, sizes: Sizes, keep: bool) -> Tensor:
        rows, length, _ = x.shape
        directions, _, channels = own.shape
        slots = _slots(rows)
        places, blocks = (rows, math.ceil(length / BLOCK)) if keep else (slots, 1)
        kept = (
            _empty(places, 3, length, channels),
            _empty(places, directions, length, 2 * sizes.state + sizes.rank),
            _empty(places, directions, blocks, sizes.state, channels, spaced=False),
        )
        out = _empty(*x.shape, spaced=False)
        spare = _empty(slots, 1, length, channels)
        _run(layer.forward, (_array(x), lengths.numpy(), out, _tables(shared, own), kept), spare, sizes)
        ctx.save_for_backward(x, shared, own, lengths, *map(torch.from_numpy, kept))
        ctx.sizes = sizes
        return torch.from_numpy(out)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad_out: Tensor) -> tuple[Tensor | None, ...]:
        x, shared, own, lengths, *saved = ctx.saved_tensors
        slots = _slots(len(x))
        grad_x = _empty(*x.shape, spaced=False)
        grads = (_filled(0, slots, *shared.shape), _filled(0, slots, *own.shape))
        kept = tuple(map(_array, saved))
        spare = _empty(slots, 3, x.shape[1], own.shape[2])
        arguments = (
            _array(x),
            lengths.numpy(),
            _array(grad_out.contiguous()),
            grad_x,
            _tables(shared, own),
            grads,
            kept,
        )
        _run(layer.backward, arguments, spare, ctx.sizes)
        return torch.from_numpy(grad_x), *(torch.from_numpy(each.sum(0)) for each in grads), None, None, None


def _slots(rows: int) -> int:
    """As many threads as torch uses, so that one setting governs both."""
    return min(rows, torch.get_num_threads(), numba.config.NUMBA_NUM_THREADS)


def _run(kernel: Any, arguments: tuple[Any, ...], spare: Array, sizes: Sizes) -> None:
    memory = _empty(len(spare), *layer.scratch_shape(spare.shape[-1], sizes))
    with _one_launch:
        torch_threads, numba_threads = torch.get_num_threads(), numba.get_num_threads()
        if torch.get_num_threads() != torch_threads:  # Numba's start-up resets the OpenMP pool that both use
            torch.set_num_threads(torch_threads)
        numba.set_num_threads(len(spare))
        try:
            kernel(*arguments, spare, memory, tuple(map(int, sizes)))
        finally:
            numba.set_num_threads(numba_threads)


def _array(tensor: Tensor) -> Array:
    return tensor.detach().numpy()


def _tables(shared: Tensor, own: Tensor) -> tuple[Array, ...]:
    """Both tables of weights, each also transposed."""
    return tuple(_filled(_array(each), *each.shape) for each in (shared, shared.mT, own, own.mT))


def _filled(values: Array, *shape: int) -> Array:
    array = _empty(*shape, allocate=np.zeros)
    array[...] = values
    return array


def _empty(*shape: int, spaced: bool = True, allocate: Any = np.empty) -> Array:
    """A float32 array whose rows start on cache lines. NumPy asks for huge pages, which spares most page faults.

    `spaced` rows have room for a vector that overshoots, and are an odd number of cache lines apart, so that a
    column does not crowd into a few sets of the cache.
    """
    stride = ((shape[-1] + 2 * LANES - 1) // LANES | 1) * LANES if spaced else shape[-1]
    size = math.prod(shape[:-1]) * stride
    memory = allocate(size + LANES, np.float32)
    start = -memory.ctypes.data // memory.itemsize % LANES
    return memory[start : start + size].reshape(*shape[:-1], stride)[..., : shape[-1]]
