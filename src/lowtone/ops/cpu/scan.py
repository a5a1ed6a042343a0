"""The selective scan over one block of steps, with the states of GROUP rows and LANES channels in registers.

With d the step, r = A log2(e), e_t = 2 ** (d_t r), p_t = d_t u_t and G_t the gradient of the output:

    forward     h_t = e_t h_(t-1) + B_t p_t              y_t = sum_n C_t h_t
    backward    g_t = e_(t+1) g_(t+1) + C_t G_t          (the gradient of h_t)
                grad C_t = sum_channels G_t h_t          grad B_t = sum_channels g_t p_t
                grad p_t = sum_n g_t B_t                 grad (d_t r) = ln(2) g_t e_t h_(t-1)
"""

from lowtone.ops.cpu.grid import Grid, clear, load, load_group, load_run, prefetch, spread, store, store_group
from lowtone.ops.cpu.job import Scratch, Sizes
from lowtone.ops.cpu.maths import LN_2, exp2, settle
from lowtone.ops.cpu.simd import GROUP, LANES, add_group, inner, lane_totals, zeros

_SECOND = GROUP * LANES  # the column of a row's second group


@inner
def scan(out: Grid, selection: Grid, rates: Grid, count: int, work: Scratch, sizes: Sizes) -> None:
    """Add y to `out`, and move `work.state` on to the end of the block."""
    for c in range(0, sizes.channels, LANES):
        for n in range(0, sizes.state, GROUP):
            h, rate = load_group(work.state, n, c), load_group(rates, n, c)
            for t in range(count):  # in one loop with the scan, this would overflow 16 registers
                store(work.history, t, 0, exp2(rate * load(work.step, t, c)))
            for t in range(count):
                h = load_run(work.history, t, 0, GROUP) * h + spread(selection, t, n) * load(work.push, t, c)
                store(out, t, c, add_group(load(out, t, c), spread(selection, t, sizes.state + n) * h))
            store_group(work.state, n, c, settle(h))


@inner
def unscan(
    grad_out: Grid, selection: Grid, start: Grid, rates: Grid, grad_rates: Grid, count: int, work: Scratch, sizes: Sizes
) -> None:
    """Replay the block from its `start`, then carry the gradient in `work.state` back through it.

    Leaves grad p in `work.grad_u`, grad d through the decay (over ln 2) in `work.grad_step`, and grad B and C.
    """
    history, sums = work.history, work.lane_sums
    clear(work.grad_u, count, sizes.channels)
    clear(work.grad_step, count, sizes.channels)
    for n in range(0, sizes.state, GROUP):
        clear(sums, count, 2 * _SECOND)
        for c in range(0, sizes.channels, LANES):
            h, rate = load_group(start, n, c), load_group(rates, n, c)
            prefetch(start, n - sizes.state, c, GROUP)  # the block before this one comes next
            for t in range(count):
                decay = exp2(rate * load(work.step, t, c))
                left = decay * h
                h = spread(selection, t, n) * load(work.push, t, c) + left
                store(history, t, 0, decay)
                store(history, t, _SECOND, left)
                store(sums, t, _SECOND, load_run(sums, t, _SECOND, GROUP) + h * load(grad_out, t, c))
            g, grad_rate = load_group(work.state, n, c), zeros(GROUP)
            for t in range(count - 1, -1, -1):
                g = spread(selection, t, sizes.state + n) * load(grad_out, t, c) + g
                store(sums, t, 0, load_run(sums, t, 0, GROUP) + g * load(work.push, t, c))
                store(work.grad_u, t, c, add_group(load(work.grad_u, t, c), g * spread(selection, t, n)))
                through_decay = g * load_run(history, t, _SECOND, GROUP)
                store(work.grad_step, t, c, add_group(load(work.grad_step, t, c), through_decay * rate))
                grad_rate += through_decay * load(work.step, t, c)
                g = g * load_run(history, t, 0, GROUP)
            store_group(work.state, n, c, settle(g))
            store_group(grad_rates, n, c, load_group(grad_rates, n, c) + grad_rate * LN_2)
        for t in range(count):
            store(work.grad_selection, t, n, lane_totals(load_run(sums, t, 0, GROUP)))
            store(work.grad_selection, t, sizes.state + n, lane_totals(load_run(sums, t, _SECOND, GROUP)))
