"""The whole layer, one row at a time: input projection, the directions, gate and output projection.

A row's work stays in its core's caches. The backward pass projects the input again, which halves the memory, unless
`launch` finds the projections worth keeping.
"""

from lowtone.ops.cpu import direction
from lowtone.ops.cpu.grid import Grid, at, clear, load_line, store, transposed, turned
from lowtone.ops.cpu.job import BLOCK, SPAN, Sizes, ThreadWork
from lowtone.ops.cpu.maths import activate, multiply
from lowtone.ops.cpu.simd import LINE, inlined, inner
from lowtone.ops.cpu.threads import read_integer, read_job


def forward(address: int) -> None:
    job = read_job(address)
    sizes, gated = job.sizes, job.work.u
    width, channels = sizes.width, sizes.channels
    for row in range(job.first, job.rows, job.every):
        length, place = read_integer(job.lengths, row), row if job.keep else job.first
        x, out = at(job.x, row * job.length, 0), at(job.out, row * job.length, 0)
        scanned = at(job.scanned, place * job.length, 0)
        signal = _kept(job.kept_signal, row, job) if job.keep_projections else job.signal
        _project_signal(signal, x, job.weights.signal, length, sizes)
        clear(scanned, length, channels)
        for back in range(job.directions):
            way = job.back if back else job.ahead
            selection, starts = at(way.selection, place * job.length, 0), _starts(way.starts, place, job.length, sizes)
            y = _facing(scanned, length, back)
            direction.forward(_facing(signal, length, back), y, length, selection, starts, way, job.work, sizes)
        for start in range(0, length, SPAN):
            count = min(SPAN, length - start)
            gate = at(_kept(job.kept_gate, row, job), start, 0) if job.keep_projections else gated
            multiply(gate, at(x, start, 0), job.weights.gate, count, width, channels, False)
            _gate(gated, gate, at(scanned, start, 0), count, sizes)
            multiply(at(out, start, 0), gated, job.weights_t.out, count, channels, width, False)
        clear(at(out, length, 0), job.length - length, width)


def backward(address: int) -> None:
    job = read_job(address)
    sizes, grad_gate, gated = job.sizes, job.work.u, job.work.step
    width, channels = sizes.width, sizes.channels
    for row in range(job.first, job.rows, job.every):
        length, top = read_integer(job.lengths, row), row * job.length
        for start in range(0, length, SPAN):
            count, grad_scanned = min(SPAN, length - start), at(job.grad_scanned, start, 0)
            x, grad_out = at(job.x, top + start, 0), at(job.out, top + start, 0)
            gate = at(_kept(job.kept_gate, row, job), start, 0) if job.keep_projections else grad_gate
            if not job.keep_projections:
                multiply(gate, x, job.weights.gate, count, width, channels, False)
            multiply(grad_scanned, grad_out, job.weights.out, count, width, channels, False)
            _ungate(grad_scanned, grad_gate, gated, gate, at(job.scanned, top + start, 0), count, sizes)
            multiply(job.grads.out, transposed(grad_out), gated, width, count, channels, True)
            multiply(job.grads.gate, transposed(x), grad_gate, width, count, channels, True)
            multiply(at(job.grad_x, top + start, 0), grad_gate, job.weights_t.gate, count, channels, width, False)
        signal = _kept(job.kept_signal, row, job) if job.keep_projections else job.signal
        if not job.keep_projections:
            _project_signal(signal, at(job.x, top, 0), job.weights.signal, length, sizes)
        clear(job.grad_signal, length, channels)
        for back in range(job.directions):
            way = job.back if back else job.ahead
            selection, starts = at(way.selection, top, 0), _starts(way.starts, row, job.length, sizes)
            source, grad_source = _facing(signal, length, back), _facing(job.grad_signal, length, back)
            grad_y = _facing(job.grad_scanned, length, back)
            direction.backward(source, grad_source, grad_y, length, selection, starts, way, job.work, sizes)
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
def _kept(projections: Grid, row: int, job: ThreadWork) -> Grid:
    return at(projections, row * (job.length + 2 * job.sizes.taps) + job.sizes.taps, 0)


@inlined
def _project_signal(signal: Grid, x: Grid, weights: Grid, length: int, sizes: Sizes) -> None:
    """With zeros on both sides, so that the convolution needs no test for the ends."""
    clear(at(signal, -sizes.taps, 0), sizes.taps, sizes.channels)
    for start in range(0, length, SPAN):
        count = min(SPAN, length - start)
        multiply(at(signal, start, 0), at(x, start, 0), weights, count, sizes.width, sizes.channels, False)
    clear(at(signal, length, 0), sizes.taps, sizes.channels)


@inner
def _gate(gated: Grid, gate: Grid, scanned: Grid, count: int, sizes: Sizes) -> None:
    """Fill `gated`, which may be `gate` itself."""
    for t in range(count):
        for c in range(0, sizes.channels, LINE):
            store(gated, t, c, load_line(scanned, t, c) * activate(load_line(gate, t, c), sizes.silu)[0])


@inner
def _ungate(grad: Grid, grad_gate: Grid, gated: Grid, gate: Grid, scanned: Grid, count: int, sizes: Sizes) -> None:
    """Turn `grad` from the gated signal's gradient into that of `scanned`. Fill `grad_gate` and `gated`."""
    for t in range(count):
        for c in range(0, sizes.channels, LINE):
            opening, slope = activate(load_line(gate, t, c), sizes.silu)
            y, grad_gated = load_line(scanned, t, c), load_line(grad, t, c)
            store(gated, t, c, y * opening)
            store(grad, t, c, grad_gated * opening)
            store(grad_gate, t, c, grad_gated * y * slope)
