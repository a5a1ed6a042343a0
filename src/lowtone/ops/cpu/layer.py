"""The whole layer, one row at a time: input projection, the directions, gate and output projection.

A row's work stays in its core's caches. The backward pass projects the input again, which costs what storing and
fetching the projections would, and halves the memory.
"""

from lowtone.ops.cpu import direction
from lowtone.ops.cpu.grid import Grid, at, clear, load, store, transposed, turned
from lowtone.ops.cpu.job import BLOCK, SPAN, Sizes
from lowtone.ops.cpu.maths import activate, multiply
from lowtone.ops.cpu.simd import LANES, inlined, inner
from lowtone.ops.cpu.threads import read_integer, read_job


def forward(address: int) -> None:
    job = read_job(address)
    sizes, gated = job.sizes, job.work.u
    width, channels = sizes.width, sizes.channels
    for row in range(job.first, job.rows, job.every):
        length, place = read_integer(job.lengths, row), row if job.keep else job.first
        x, out = at(job.x, row * job.length, 0), at(job.out, row * job.length, 0)
        scanned = at(job.scanned, place * job.length, 0)
        _project_signal(job.signal, x, job.weights.signal, length, sizes)
        clear(scanned, length, channels)
        for back in range(job.directions):
            way = job.back if back else job.ahead
            selection, starts = at(way.selection, place * job.length, 0), _starts(way.starts, place, job.length, sizes)
            signal, y = _facing(job.signal, length, back), _facing(scanned, length, back)
            direction.forward(signal, y, length, selection, starts, way, job.work, sizes)
        for start in range(0, length, SPAN):
            count = min(SPAN, length - start)
            multiply(gated, at(x, start, 0), job.weights.gate, count, width, channels, False)
            _gate(gated, at(scanned, start, 0), count, sizes)
            multiply(at(out, start, 0), gated, job.weights_t.out, count, channels, width, False)
        clear(at(out, length, 0), job.length - length, width)


def backward(address: int) -> None:
    job = read_job(address)
    sizes, gate, gated = job.sizes, job.work.u, job.work.step
    width, channels = sizes.width, sizes.channels
    for row in range(job.first, job.rows, job.every):
        length, top = read_integer(job.lengths, row), row * job.length
        for start in range(0, length, SPAN):
            count, grad_scanned = min(SPAN, length - start), at(job.grad_scanned, start, 0)
            x, grad_out = at(job.x, top + start, 0), at(job.out, top + start, 0)
            multiply(gate, x, job.weights.gate, count, width, channels, False)
            multiply(grad_scanned, grad_out, job.weights.out, count, width, channels, False)
            _ungate(grad_scanned, gate, gated, at(job.scanned, top + start, 0), count, sizes)
            multiply(job.grads.out, transposed(grad_out), gated, width, count, channels, True)
            multiply(job.grads.gate, transposed(x), gate, width, count, channels, True)
            multiply(at(job.grad_x, top + start, 0), gate, job.weights_t.gate, count, channels, width, False)
        _project_signal(job.signal, at(job.x, top, 0), job.weights.signal, length, sizes)
        clear(job.grad_signal, length, channels)
        for back in range(job.directions):
            way = job.back if back else job.ahead
            selection, starts = at(way.selection, top, 0), _starts(way.starts, row, job.length, sizes)
            signal, grad_signal = _facing(job.signal, length, back), _facing(job.grad_signal, length, back)
            grad_y = _facing(job.grad_scanned, length, back)
            direction.backward(signal, grad_signal, grad_y, length, selection, starts, way, job.work, sizes)
        for start in range(0, length, SPAN):
            count, grad_signal = min(SPAN, length - start), at(job.grad_signal, start, 0)
            multiply(job.grads.signal, transposed(at(job.x, top + start, 0)), grad_signal, width, count, channels, True)
            multiply(at(job.grad_x, top + start, 0), grad_signal, job.weights_t.signal, count, channels, width, True)
        clear(at(job.grad_x, top + length, 0), job.length - length, width)


@inlined
def _facing(grid: Grid, length: int, back: int) -> Grid:
    return turned(grid, length) if back else grid


@inlined
def _starts(starts: Grid, place: int, length: int, sizes: Sizes) -> Grid:
    return at(starts, place * (length // BLOCK + 1) * sizes.state, 0)


@inlined
def _project_signal(signal: Grid, x: Grid, weights: Grid, length: int, sizes: Sizes) -> None:
    """With zeros on both sides, so that the convolution needs no test for the ends."""
    clear(at(signal, -sizes.taps, 0), sizes.taps, sizes.channels)
    for start in range(0, length, SPAN):
        count = min(SPAN, length - start)
        multiply(at(signal, start, 0), at(x, start, 0), weights, count, sizes.width, sizes.channels, False)
    clear(at(signal, length, 0), sizes.taps, sizes.channels)


@inner
def _gate(gate: Grid, scanned: Grid, count: int, sizes: Sizes) -> None:
    """Turn `gate` into the gated signal."""
    for t in range(count):
        for c in range(0, sizes.channels, LANES):
            store(gate, t, c, load(scanned, t, c) * activate(load(gate, t, c), sizes.silu)[0])


@inner
def _ungate(grad: Grid, gate: Grid, gated: Grid, scanned: Grid, count: int, sizes: Sizes) -> None:
    """Turn `grad` from the gated signal's gradient into that of `scanned`, and `gate` into its own. Fill `gated`."""
    for t in range(count):
        for c in range(0, sizes.channels, LANES):
            opening, slope = activate(load(gate, t, c), sizes.silu)
            y, grad_gated = load(scanned, t, c), load(grad, t, c)
            store(gated, t, c, y * opening)
            store(grad, t, c, grad_gated * opening)
            store(gate, t, c, grad_gated * y * slope)
