"""One direction of one row: convolution, activation, projections, softplus, scan and skip, forward and backward.

Grids are (time, channels). The second direction gets views that run backwards, so nothing here knows of it. Work goes
in blocks of BLOCK steps, and only the state at the start of each block is kept for the backward pass.
"""

from lowtone.ops.cpu.grid import (
    Grid,
    accumulate,
    at,
    clear,
    copy,
    load,
    load_group,
    load_line,
    prefetch,
    store,
    store_group,
    transposed,
    turned,
)
from lowtone.ops.cpu.job import BLOCK, Direction, Own, Scratch, Sizes
from lowtone.ops.cpu.maths import LN_2, activate, multiply, softplus
from lowtone.ops.cpu.scan import scan, unscan
from lowtone.ops.cpu.simd import GROUP, LANES, LINE, add_group, inner, zeros


@inner
def forward(
    signal: Grid, out: Grid, length: int, selection: Grid, starts: Grid, way: Direction, work: Scratch, sizes: Sizes
) -> None:
    """Add the scan of `signal` to `out`, and fill `selection` and `starts`."""
    weights, channels, low = way.weights, sizes.channels, 2 * sizes.state
    clear(work.state, sizes.state, channels)
    for start in range(0, length, BLOCK):
        count, chosen, y = min(BLOCK, length - start), at(selection, start, 0), at(out, start, 0)
        copy(at(starts, start // BLOCK * sizes.state, 0), work.state, sizes.state, channels)
        _inputs(at(signal, start, 0), count, weights, work, sizes)
        multiply(chosen, work.u, way.x_proj_t, count, channels, low + sizes.rank, False)
        multiply(work.step, at(chosen, 0, low), weights.dt_proj, count, sizes.rank, channels, False)
        for t in range(count):
            for c in range(0, channels, LINE):
                u, step = (
                    load_line(work.u, t, c),
                    softplus(load_line(work.step, t, c) + load_line(weights.dt_bias, 0, c))[0],
                )
                prefetch(y, t + BLOCK, c, 1)
                store(work.step, t, c, step)
                store(work.push, t, c, step * u)
                store(y, t, c, load_line(y, t, c) + load_line(weights.skip, 0, c) * u)
        scan(y, chosen, weights.rate, count, work, sizes)


@inner
def backward(
    signal: Grid,
    grad_signal: Grid,
    grad_out: Grid,
    length: int,
    selection: Grid,
    starts: Grid,
    way: Direction,
    work: Scratch,
    sizes: Sizes,
) -> None:
    """Add the gradients of `signal` and of the weights to `grad_signal` and `way.grads`."""
    weights, grads, channels, low = way.weights, way.grads, sizes.channels, 2 * sizes.state
    grad_chosen = work.grad_selection
    clear(work.state, sizes.state, channels)
    clear(work.grad_conv, BLOCK + sizes.taps, channels)
    for start in range((length - 1) // BLOCK * BLOCK, -1, -BLOCK):
        count, chosen, grad_y = min(BLOCK, length - start), at(selection, start, 0), at(grad_out, start, 0)
        _inputs(at(signal, start, 0), count, weights, work, sizes)
        multiply(work.step, at(chosen, 0, low), weights.dt_proj, count, sizes.rank, channels, False)
        for t in range(count):
            for c in range(0, channels, LINE):
                step, slope = softplus(load_line(work.step, t, c) + load_line(weights.dt_bias, 0, c))
                prefetch(signal, start + t - BLOCK - sizes.taps, c, 1)
                store(work.step, t, c, step)
                store(work.step_slope, t, c, slope)
                store(work.push, t, c, step * load_line(work.u, t, c))
        unscan(
            grad_y, chosen, at(starts, start // BLOCK * sizes.state, 0), weights.rate, grads.rate, count, work, sizes
        )
        _split_push(grad_y, count, weights.skip, grads, work, channels)
        multiply(at(grad_chosen, 0, low), work.grad_step, way.dt_proj_t, count, channels, sizes.rank, False)
        multiply(grads.dt_proj, transposed(at(chosen, 0, low)), work.grad_step, sizes.rank, count, channels, True)
        multiply(work.grad_u, grad_chosen, weights.x_proj, count, low + sizes.rank, channels, True)
        multiply(grads.x_proj, transposed(grad_chosen), work.u, low + sizes.rank, count, channels, True)
        _unconvolve(at(signal, start, 0), at(grad_signal, start, 0), count, weights.conv, grads, work, sizes)


@inner
def _convolve(out: Grid, base: Grid, signal: Grid, conv: Grid, count: int, sizes: Sizes) -> None:
    """out[t] = base[t] + the taps times signal[t - taps + 1 : t + 1]"""
    for tap in range(0, sizes.taps, GROUP):
        for c in range(0, sizes.channels, LANES):
            taps = load_group(conv, tap, c)
            for t in range(count):
                store(out, t, c, add_group(load(base, t, c), taps * load_group(signal, t + tap + 1 - sizes.taps, c)))
        base = out


@inner
def _inputs(signal: Grid, count: int, weights: Own, work: Scratch, sizes: Sizes) -> None:
    """Fill `work.u` and its slope."""
    every_row = Grid(weights.conv_bias.address, 0, weights.conv_bias.across)
    _convolve(work.u, every_row, signal, weights.conv, count, sizes)
    for t in range(count):
        for c in range(0, sizes.channels, LINE):
            u, slope = activate(load_line(work.u, t, c), sizes.silu)
            store(work.u, t, c, u)
            store(work.u_slope, t, c, slope)


@inner
def _split_push(grad_out: Grid, count: int, skips: Grid, grads: Own, work: Scratch, channels: int) -> None:
    """Turn what `unscan` left into the gradients of u and of the step before its softplus."""
    for c in range(0, channels, LANES):
        skip, grad_skip, grad_bias = load(skips, 0, c), zeros(1), zeros(1)
        for t in range(count):
            u, grad_push, grad_y = load(work.u, t, c), load(work.grad_u, t, c), load(grad_out, t, c)
            grad_step = (load(work.grad_step, t, c) * LN_2 + grad_push * u) * load(work.step_slope, t, c)
            store(work.grad_step, t, c, grad_step)
            store(work.grad_u, t, c, grad_push * load(work.step, t, c) + grad_y * skip)
            grad_bias += grad_step
            grad_skip += grad_y * u
        accumulate(grads.dt_bias, 0, c, grad_bias)
        accumulate(grads.skip, 0, c, grad_skip)


@inner
def _unconvolve(
    signal: Grid, grad_signal: Grid, count: int, conv: Grid, grads: Own, work: Scratch, sizes: Sizes
) -> None:
    # A step's signal also fed the first steps of the next block, whose gradients move down to follow this block's.
    copy(at(work.grad_conv, BLOCK, 0), work.grad_conv, sizes.taps, sizes.channels)
    for c in range(0, sizes.channels, LANES):
        grad_bias = zeros(1)
        for t in range(count):
            grad = load(work.grad_u, t, c) * load(work.u_slope, t, c)
            store(work.grad_conv, t, c, grad)
            grad_bias += grad
        accumulate(grads.conv_bias, 0, c, grad_bias)
        for tap in range(0, sizes.taps, GROUP):
            grad_taps = load_group(grads.conv, tap, c)
            for t in range(count):
                grad_taps += load_group(signal, t + tap + 1 - sizes.taps, c) * load(work.grad_conv, t, c)
            store_group(grads.conv, tap, c, grad_taps)
    target = turned(grad_signal, count)  # a convolution's gradient is the same convolution, backwards in time
    _convolve(target, target, turned(work.grad_conv, count), conv, count, sizes)
