"""The whole layer, one row at a time: input projection, the directions, gate and output projection.

Each thread has a slot with its own working memory and gradients, and takes every n-th row. Threads never wait for
one another, and the order of every sum is fixed, so results repeat exactly.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit, prange

from lowtone.ops.cpu import direction
from lowtone.ops.cpu.direction import BLOCK, Scratch, Sizes
from lowtone.ops.cpu.maths import activate, clear, multiply
from lowtone.ops.cpu.simd import LANES, Array, inner, load, store

# Only the loop over slots is parallel: Numba's other rewrites would add nothing but compilation time.
_ONLY_PRANGE = dict.fromkeys(["comprehension", "reduction", "inplace_binop", "setitem", "numpy", "stencil"], False)


def _threaded(function: Callable[..., None]) -> Any:
    """Compile on first use, and keep the code beside the source or, in a read-only install, in the user's cache."""
    kernel = njit(parallel=dict(_ONLY_PRANGE), nogil=True, no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no folder at all can be written: compile in each process
        kernel.enable_caching()
    return kernel


def scratch_shape(channels: int, sizes: Sizes) -> tuple[int, int, int]:
    """The shape of the array that `_scratch` divides."""
    return len(Scratch._fields), max(BLOCK + 1, sizes.state), max(channels, 2 * sizes.state * LANES + sizes.rank)


@inner
def _scratch(memory: Array, channels: int, sizes: Sizes) -> Scratch:
    block, states = memory[:, :BLOCK, :channels], memory[:, : sizes.state, :channels]
    vectors = memory[:, : BLOCK + 1, : 2 * sizes.state * LANES]
    return Scratch(
        block[0], block[1], block[2], block[3], block[4], block[5], states[6], states[7], memory[8], vectors[9], vectors[10]
    )  # fmt: skip


@_threaded
def forward(
    x: Array, lengths: Array, out: Array, weights: Any, kept: Any, spare: Array, memory: Array, sizes: Any
) -> None:
    for slot in prange(len(memory)):
        _forward_rows(slot, x, lengths, out, weights, kept, spare, memory, sizes)


@_threaded
def backward(
    x: Array,
    lengths: Array,
    grad_out: Array,
    grad_x: Array,
    weights: Any,
    grads: Any,
    kept: Any,
    spare: Array,
    memory: Array,
    sizes: Any,
) -> None:
    for slot in prange(len(memory)):
        _backward_rows(slot, x, lengths, grad_out, grad_x, weights, grads, kept, spare, memory, sizes)


@inner
def _forward_rows(
    slot: int, x: Array, lengths: Array, out: Array, weights: Any, kept: Any, spare: Array, memory: Array, sizes: Any
) -> None:
    shared, shared_columns, own, own_columns = weights
    activations, selection, starts = kept
    width, channels = x.shape[2], shared.shape[1]
    sizes = Sizes(sizes[0], sizes[1], sizes[2], sizes[3] != 0)
    work = _scratch(memory[slot], channels, sizes)
    for row in range(slot, len(x), len(memory)):
        n, at = lengths[row], row % len(activations)  # without a backward pass, there is one place for each slot
        signal, gate, scanned = activations[at, 0, :n], activations[at, 1, :n], activations[at, 2, :n]
        multiply(signal, x[row, :n], shared[:width], False)
        multiply(gate, x[row, :n], shared[width : 2 * width], False)
        clear(scanned)
        for d in range(len(own)):
            order = 1 - 2 * d
            direction.forward(
                signal[::order],
                scanned[::order],
                selection[at, d, :n],
                starts[at, d],
                own[d],
                own_columns[d],
                work,
                sizes,
            )
        gated = spare[slot, 0, :n]
        _gate(gated, scanned, gate, sizes.silu)
        multiply(out[row], gated, shared_columns[:, 2 * width :], False)
        clear(out[row, n:])


@inner
def _backward_rows(
    slot: int,
    x: Array,
    lengths: Array,
    grad_out: Array,
    grad_x: Array,
    weights: Any,
    grads: Any,
    kept: Any,
    spare: Array,
    memory: Array,
    sizes: Any,
) -> None:
    shared, shared_columns, own, own_columns = weights
    activations, selection, starts = kept
    grad_shared, grad_own = grads[0][slot], grads[1][slot]
    width, channels = x.shape[2], shared.shape[1]
    sizes = Sizes(sizes[0], sizes[1], sizes[2], sizes[3] != 0)
    work = _scratch(memory[slot], channels, sizes)
    for row in range(slot, len(x), len(memory)):
        n = lengths[row]
        signal, gate, scanned = activations[row, 0, :n], activations[row, 1, :n], activations[row, 2, :n]
        grad_scanned, grad_gate, gated = spare[slot, 0, :n], spare[slot, 1, :n], spare[slot, 2, :n]
        multiply(grad_scanned, grad_out[row, :n], shared[2 * width :], False)
        _ungate(grad_scanned, grad_gate, gated, scanned, gate, sizes.silu)
        multiply(grad_shared[2 * width :], grad_out[row, :n].T, gated, True)
        multiply(grad_shared[width : 2 * width], x[row, :n].T, grad_gate, True)
        multiply(grad_x[row], grad_gate, shared_columns[:, width : 2 * width], False)
        grad_signal = gated  # its memory is free now, and in the cache
        clear(grad_signal)
        for d in range(len(own)):
            order = 1 - 2 * d
            direction.backward(
                signal[::order],
                grad_signal[::order],
                grad_scanned[::order],
                selection[row, d, :n],
                starts[row, d],
                own[d],
                own_columns[d],
                grad_own[d],
                work,
                sizes,
            )
        multiply(grad_shared[:width], x[row, :n].T, grad_signal, True)
        multiply(grad_x[row], grad_signal, shared_columns[:, :width], True)
        clear(grad_x[row, n:])


@inner
def _gate(gated: Array, scanned: Array, gate: Array, silu: bool) -> None:
    for t in range(gate.shape[0]):
        for c in range(0, gate.shape[1], LANES):
            store(gated, t, c, load(scanned, t, c) * activate(load(gate, t, c), silu)[0])


@inner
def _ungate(grad: Array, grad_gate: Array, gated: Array, scanned: Array, gate: Array, silu: bool) -> None:
    """Turn `grad` from the gradient of the gated signal into that of `scanned`; fill `grad_gate` and `gated`."""
    for t in range(gate.shape[0]):
        for c in range(0, gate.shape[1], LANES):
            opening, slope = activate(load(gate, t, c), silu)
            y, grad_gated = load(scanned, t, c), load(grad, t, c)
            store(gated, t, c, y * opening)
            store(grad, t, c, grad_gated * opening)
            store(grad_gate, t, c, grad_gated * y * slope)
