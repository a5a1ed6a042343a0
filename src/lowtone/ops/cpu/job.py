"""What one thread is given: sizes, tensors, weights and working memory."""

from typing import NamedTuple

from lowtone.ops.cpu.grid import Grid

BLOCK = 24  # steps between the states that are kept for the backward pass
SPAN = 96  # steps that are projected at once


class Sizes(NamedTuple):
    width: int  # it and `channels` are multiples of LINE
    channels: int
    state: int  # it and `taps` are multiples of GROUP
    taps: int
    rank: int
    silu: int


class Shared(NamedTuple):
    """The weights of both directions, or their gradients: (width, channels) each."""

    signal: Grid
    gate: Grid
    out: Grid


class Own(NamedTuple):
    """A direction's weights, or their gradients. Each has one column for each channel."""

    x_proj: Grid
    dt_proj: Grid
    rate: Grid  # A log2(e)
    conv: Grid
    conv_bias: Grid
    dt_bias: Grid
    skip: Grid


class Direction(NamedTuple):
    weights: Own
    grads: Own
    x_proj_t: Grid
    dt_proj_t: Grid
    selection: Grid  # (rows * length, 2 * state + rank): B, C and the step's low-rank form
    starts: Grid  # (rows * blocks * state, channels): the state before each block


class Scratch(NamedTuple):
    """Working memory for one block or span, (time, channels) unless noted."""

    u: Grid
    u_slope: Grid
    step: Grid
    step_slope: Grid
    push: Grid  # step * u
    grad_u: Grid
    grad_step: Grid
    grad_conv: Grid
    state: Grid  # (state, channels): the state going forward, its gradient going back
    grad_selection: Grid
    history: Grid  # (time, 2 groups): each decay, and the state that it left
    lane_sums: Grid  # (time, 2 groups): the gradients of B and C, before their lanes are added


class ThreadWork(NamedTuple):
    """A thread takes the rows from `first` on, `every` apart. All grids of rows are (rows * length, columns)."""

    first: int
    every: int
    rows: int
    length: int
    lengths: int  # the address of one int64 for each row
    directions: int
    keep: int  # 0 without a backward pass: `scanned`, `selection` and `starts` then have one place for each thread
    keep_projections: int  # 0 where the backward pass makes them again
    sizes: Sizes
    x: Grid
    out: Grid  # going back, its gradient
    grad_x: Grid
    scanned: Grid  # the sum of the directions, before the gate
    kept_signal: Grid  # each row with `taps` steps of room on both sides
    kept_gate: Grid  # laid out alike
    weights: Shared
    weights_t: Shared
    grads: Shared
    ahead: Direction
    back: Direction
    signal: Grid  # for the present row, with `taps` rows of room on both sides
    grad_signal: Grid
    grad_scanned: Grid
    work: Scratch
