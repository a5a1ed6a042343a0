"""One direction of one row: convolution, activation, projections, softplus, scan and skip, forward and backward.

Arrays are (time, channels) unless noted. The second direction gets views that run backwards, so nothing here knows
of it. Work goes in blocks of BLOCK steps, and only the state at the start of each block is kept for the backward pass.

With d the step, r = A log2(e), e_t = 2 ** (d_t r) and G_t the gradient of the output:

    forward     h_t = e_t h_(t-1) + B_t d_t u_t          y_t = sum_n C_t h_t + D u_t
    backward    g_t = e_(t+1) g_(t+1) + C_t G_t          (the gradient of h_t)
                grad C_t = sum_channels G_t h_t          grad B_t = sum_channels g_t d_t u_t
                grad (d_t u_t) = sum_n g_t B_t           grad (d_t r) = ln(2) g_t e_t h_(t-1)
"""

from typing import NamedTuple

from lowtone.ops.cpu.maths import LN_2, activate, clear, copy, exp2, multiply, sigmoid, softplus
from lowtone.ops.cpu.simd import LANES, Array, accumulate, element, inner, load, repeat, store, total

BLOCK = 12


class Sizes(NamedTuple):
    state: int
    rank: int
    taps: int
    silu: bool


class Table(NamedTuple):
    """A direction's weights or their gradients, as views of one (rows, channels) array, in this order."""

    x_proj: Array
    dt_proj: Array
    rate: Array  # A log2(e)
    conv: Array
    conv_bias: Array
    dt_bias: Array
    skip: Array


class Scratch(NamedTuple):
    """A thread's working memory for one block."""

    u: Array
    u_slope: Array
    step: Array
    step_slope: Array
    grad_u: Array
    grad_step: Array
    state: Array  # (state, channels)
    grad_state: Array
    grad_selection: Array  # (time, 2 * state + rank)
    history: Array  # (time + 1, 2 * state vectors): each h and e of one vector of channels
    lane_sums: Array  # (time, 2 * state vectors): the gradients of B and C, before their lanes are added


@inner
def split_table(rows: Array, sizes: Sizes) -> Table:
    a = 2 * sizes.state + sizes.rank
    b = a + sizes.rank
    c = b + sizes.state
    d = c + sizes.taps
    return Table(rows[:a], rows[a:b], rows[b:c], rows[c:d], rows[d : d + 1], rows[d + 1 : d + 2], rows[d + 2 :])


@inner
def forward(
    signal: Array, out: Array, selection: Array, starts: Array, rows: Array, columns: Array, work: Scratch, sizes: Sizes
) -> None:
    """Add the scan of `signal` to `out`. Fill `selection` (B, C, low-rank step) and `starts` (each block's state)."""
    table = split_table(rows, sizes)
    clear(work.state)
    for start in range(0, len(signal), BLOCK):
        chosen = selection[start : start + BLOCK]
        copy(starts[min(start // BLOCK, len(starts) - 1)], work.state)
        _convolve(signal, start, len(chosen), table, work, sizes.silu)
        multiply(chosen, work.u[: len(chosen)], columns[:, : len(table.x_proj)], False)
        _steps(chosen, table, work, False)
        _scan(out[start : start + BLOCK], chosen, table, work)


@inner
def backward(
    signal: Array,
    grad_signal: Array,
    grad_out: Array,
    selection: Array,
    starts: Array,
    rows: Array,
    columns: Array,
    grad_rows: Array,
    work: Scratch,
    sizes: Sizes,
) -> None:
    """Add the gradients of `signal` and of the weights to `grad_signal` and `grad_rows`."""
    table, grads = split_table(rows, sizes), split_table(grad_rows, sizes)
    low, end = 2 * sizes.state, len(table.x_proj)
    clear(work.grad_state)
    for start in range((len(signal) - 1) // BLOCK * BLOCK, -1, -BLOCK):
        chosen = selection[start : start + BLOCK]
        count = len(chosen)
        copy(work.state, starts[start // BLOCK])
        _convolve(signal, start, count, table, work, sizes.silu)
        _steps(chosen, table, work, True)
        _unscan(grad_out[start : start + BLOCK], chosen, table, grads, work)
        grad_step, grad_chosen = work.grad_step[:count], work.grad_selection[:count, :end]
        multiply(grad_chosen[:, low:], grad_step, columns[:, end : end + sizes.rank], False)
        multiply(grads.dt_proj, chosen[:, low:end].T, grad_step, True)
        multiply(work.grad_u, grad_chosen, table.x_proj, True)
        multiply(grads.x_proj, grad_chosen.T, work.u[:count], True)
        _unconvolve(signal, grad_signal, start, count, table, grads, work)


@inner
def _convolve(signal: Array, start: int, count: int, table: Table, work: Scratch, silu: bool) -> None:
    taps, channels = table.conv.shape
    for t in range(count):
        first = start + t - taps + 1
        for c in range(0, channels, LANES):
            value = load(table.conv_bias, 0, c)
            for tap in range(max(0, -first), taps):
                value += load(table.conv, tap, c) * load(signal, first + tap, c)
            store(work.u, t, c, value)
    for t in range(count):
        for c in range(0, channels, LANES):
            u, slope = activate(load(work.u, t, c), silu)
            store(work.u, t, c, u)
            store(work.u_slope, t, c, slope)


@inner
def _unconvolve(
    signal: Array, grad_signal: Array, start: int, count: int, table: Table, grads: Table, work: Scratch
) -> None:
    taps, channels = table.conv.shape
    for c in range(0, channels, LANES):
        grad_bias = repeat(0.0)
        for t in range(count):
            grad = load(work.grad_u, t, c) * load(work.u_slope, t, c)
            store(work.grad_u, t, c, grad)
            grad_bias += grad
        accumulate(grads.conv_bias, 0, c, grad_bias)
        for tap in range(taps):
            shift = start + tap - taps + 1
            weight, grad_weight = load(table.conv, tap, c), repeat(0.0)
            for t in range(max(0, -shift), count):
                grad = load(work.grad_u, t, c)
                grad_weight += grad * load(signal, t + shift, c)
                accumulate(grad_signal, t + shift, c, grad * weight)
            accumulate(grads.conv, tap, c, grad_weight)


@inner
def _steps(chosen: Array, table: Table, work: Scratch, with_slope: bool) -> None:
    state, channels = table.rate.shape
    multiply(work.step, chosen[:, 2 * state : len(table.x_proj)], table.dt_proj, False)
    for t in range(len(chosen)):
        for c in range(0, channels, LANES):
            raw = load(work.step, t, c) + load(table.dt_bias, 0, c)
            store(work.step, t, c, softplus(raw))
            if with_slope:
                store(work.step_slope, t, c, sigmoid(raw))


@inner
def _scan(out: Array, chosen: Array, table: Table, work: Scratch) -> None:
    state, channels = table.rate.shape
    for c in range(0, channels, LANES):
        for t in range(len(chosen)):
            step, u = load(work.step, t, c), load(work.u, t, c)
            push, y = step * u, load(table.skip, 0, c) * u
            for n in range(state):
                h = exp2(step * load(table.rate, n, c)) * load(work.state, n, c) + element(chosen, t, n) * push
                store(work.state, n, c, h)
                y += element(chosen, t, state + n) * h
            accumulate(out, t, c, y)


@inner
def _unscan(grad_out: Array, chosen: Array, table: Table, grads: Table, work: Scratch) -> None:
    state, channels = table.rate.shape
    clear(work.lane_sums)
    for c in range(0, channels, LANES):
        _replay(chosen, table, work, c)
        _rewind(grad_out, chosen, table, grads, work, c)
    for t in range(len(chosen)):
        for n in range(state):
            work.grad_selection[t, n] = total(load(work.lane_sums, t, 2 * n * LANES))
            work.grad_selection[t, state + n] = total(load(work.lane_sums, t, (2 * n + 1) * LANES))


@inner
def _replay(chosen: Array, table: Table, work: Scratch, c: int) -> None:
    """Compute a block's states and decays again, for one vector of channels."""
    state = len(table.rate)
    for n in range(state):
        store(work.history, 0, 2 * n * LANES, load(work.state, n, c))
    for t in range(len(chosen)):
        step = load(work.step, t, c)
        push = step * load(work.u, t, c)
        for n in range(state):
            at = 2 * n * LANES
            decay = exp2(step * load(table.rate, n, c))
            store(work.history, t, at + LANES, decay)
            store(work.history, t + 1, at, decay * load(work.history, t, at) + element(chosen, t, n) * push)


@inner
def _rewind(grad_out: Array, chosen: Array, table: Table, grads: Table, work: Scratch, c: int) -> None:
    """Carry the gradient back through the block that `_replay` has just laid out."""
    state = len(table.rate)
    for t in range(len(chosen) - 1, -1, -1):
        step, u, grad_y = load(work.step, t, c), load(work.u, t, c), load(grad_out, t, c)
        push, log_step = step * u, step * LN_2
        grad_push = grad_exponent = repeat(0.0)
        for n in range(state):
            at = 2 * n * LANES
            g = load(work.grad_state, n, c) + element(chosen, t, state + n) * grad_y
            accumulate(work.lane_sums, t, at, g * push)
            accumulate(work.lane_sums, t, at + LANES, grad_y * load(work.history, t + 1, at))
            grad_push += g * element(chosen, t, n)
            g = g * load(work.history, t, at + LANES)
            store(work.grad_state, n, c, g)
            through_decay = g * load(work.history, t, at)
            grad_exponent += through_decay * load(table.rate, n, c)
            accumulate(grads.rate, n, c, through_decay * log_step)
        grad_step = (grad_exponent * LN_2 + grad_push * u) * load(work.step_slope, t, c)
        store(work.grad_step, t, c, grad_step)
        store(work.grad_u, t, c, grad_push * step + grad_y * load(table.skip, 0, c))
        accumulate(grads.dt_bias, 0, c, grad_step)
        accumulate(grads.skip, 0, c, grad_y * u)
