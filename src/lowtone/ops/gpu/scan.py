"""The scan and its gradients, as derived in `cpu/scan.py`, with the step's projection and the skip connection.

One program owns one row, one direction and a tile of its channels. It takes a block of steps at a time, as a
(steps, state, channels) tile in registers. The dual-path frame gives hundreds of short rows, which fill a GPU.
"""

# mypy: disable-error-code="no-untyped-def"
import triton
import triton.language as tl

from lowtone.ops.gpu.maths import LN_2, activate, read, softplus


@triton.jit
def _then(decay, value, next_decay, next_value):
    return decay * next_decay, value * next_decay + next_value


@triton.jit
def _then_late(inside, value, pending, next_inside, next_value, next_pending):
    """`_then` for gradients, where a step's decay applies only on the way to the step after it."""
    between = pending * next_inside
    return inside * between, value * between + next_value, next_pending


@triton.jit
def _at_step(tile, step: tl.constexpr):
    return tl.sum(tl.where(tl.arange(0, tile.shape[0])[:, None, None] == step, tile, 0.0), 0)


@triton.jit
def _into_first_step(tile, added):
    return tl.where(tl.arange(0, tile.shape[0])[:, None, None] == 0, tile + added, tile)


@triton.jit
def _place(channels: tl.constexpr, channel_tile: tl.constexpr):
    """This program's direction, its row, its row among those of all directions, its tile and that tile's channels."""
    tiles: tl.constexpr = (channels + channel_tile - 1) // channel_tile
    direction, row, tile = tl.program_id(1), (tl.program_id(0) // tiles).to(tl.int64), tl.program_id(0) % tiles
    own_row = direction * (tl.num_programs(0) // tiles) + row
    return direction, row, own_row, tile, tile * channel_tile + tl.arange(0, channel_tile)[None, :]


@triton.jit
def _cells(matrix, c, rows: tl.constexpr, row_tile: tl.constexpr, channels: tl.constexpr):
    """Where the channels `c` lie in one of many (rows, channels) matrices, and which of those places exist."""
    row = tl.arange(0, row_tile)[:, None]
    return (matrix * rows + row) * channels + c, (row < rows) & (c < channels)


@triton.jit
def _read_cells(matrices, matrix, c, rows: tl.constexpr, row_tile: tl.constexpr, channels: tl.constexpr):
    cells, real = _cells(matrix, c, rows, row_tile, channels)
    return read(matrices + cells, real)


@triton.jit
def _weights(
    dt_proj_in, dt_bias_in, a_in, skip_in, direction, c,
    channels: tl.constexpr, state: tl.constexpr, rank: tl.constexpr, state_tile: tl.constexpr, rank_tile: tl.constexpr,
):  # fmt: skip
    """This program's part of each. A becomes the rate for `exp2`."""
    rate = _read_cells(a_in, direction, c, state, state_tile, channels)[None] / LN_2
    dt_proj = _read_cells(dt_proj_in, direction, c, rank, rank_tile, channels)[None]
    dt_bias = read(dt_bias_in + direction * channels + c, c < channels)
    skip = read(skip_in + direction * channels + c, c < channels)
    return dt_proj, dt_bias, rate, skip


@triton.jit
def _moments(index, length, direction, block: tl.constexpr):
    """The places in a row of the steps of one block, and which of them exist."""
    t = index * block + tl.arange(0, block)[:, None]
    return tl.where(direction == 1, length - 1 - t, t), t < length


@triton.jit
def _selection(at, real, state: tl.constexpr, rank: tl.constexpr, state_tile: tl.constexpr, rank_tile: tl.constexpr):
    """B, C and the step's low-rank form, each (steps, its size, 1)."""
    n, r = tl.arange(0, state_tile)[None, :], tl.arange(0, rank_tile)[None, :]
    b, c = read(at + n, real & (n < state)), read(at + state + n, real & (n < state))
    return b[:, :, None], c[:, :, None], read(at + 2 * state + r, real & (r < rank))[:, :, None]


@triton.jit
def _advance(start, u, step, rate, b):
    """Each step's decay, what it pushes into the state, and the state after it."""
    decay, push = tl.exp2(step[:, None, :] * rate), b * (step * u)[:, None, :]
    _, h = tl.associative_scan((decay, _into_first_step(push, decay * start[None])), 0, _then)
    return decay, push, h


@triton.jit(do_not_specialize=["length", "keep"])
def forward(
    u_in, selection_in, dt_proj_in, dt_bias_in, a_in, skip_in, y_out, starts_out, length, keep,
    channels: tl.constexpr, state: tl.constexpr, rank: tl.constexpr,
    channel_tile: tl.constexpr, state_tile: tl.constexpr, rank_tile: tl.constexpr, block: tl.constexpr,
):  # fmt: skip
    """With `keep`, the state before each block goes to `starts_out`."""
    direction, _row, own_row, _tile, c = _place(channels, channel_tile)
    dt_proj, dt_bias, rate, skip = _weights(
        dt_proj_in, dt_bias_in, a_in, skip_in, direction, c, channels, state, rank, state_tile, rank_tile
    )
    start, blocks = tl.zeros([state_tile, channel_tile], tl.float32), tl.cdiv(length, block)
    for index in range(blocks):
        if keep != 0:
            cells, real_cells = _cells(own_row * blocks + index, c, state, state_tile, channels)
            tl.store(starts_out + cells, start, real_cells)
        t, real = _moments(index, length, direction, block)
        now = own_row * length + t
        u = read(u_in + now * channels + c, real & (c < channels))
        b, out, low = _selection(selection_in + now * (2 * state + rank), real, state, rank, state_tile, rank_tile)
        _decay, _push, h = _advance(start, u, softplus(tl.sum(low * dt_proj, 1) + dt_bias), rate, b)
        tl.store(y_out + now * channels + c, tl.sum(out * h, 1) + skip * u, real & (c < channels))
        start = _at_step(h, block - 1)


@triton.jit(do_not_specialize=["length"])
def backward(
    u_in, selection_in, dt_proj_in, dt_bias_in, a_in, skip_in, starts_in, projected_in, grad_gated_in,
    grad_u_out, grad_selection_out, grad_weights_out, length,
    channels: tl.constexpr, state: tl.constexpr, rank: tl.constexpr,
    channel_tile: tl.constexpr, state_tile: tl.constexpr, rank_tile: tl.constexpr, block: tl.constexpr,
    silu: tl.constexpr,
):  # fmt: skip
    """Each block is replayed from its start, then walked backwards.

    The weights' gradients are left by row, and the selection's by tile: without atomic sums, results repeat exactly.
    """
    direction, row, own_row, tile, c = _place(channels, channel_tile)
    directions, tiles = tl.num_programs(1), tl.cdiv(channels, channel_tile)
    dt_proj, dt_bias, rate, skip = _weights(
        dt_proj_in, dt_bias_in, a_in, skip_in, direction, c, channels, state, rank, state_tile, rank_tile
    )
    carried, blocks = tl.zeros([state_tile, channel_tile], tl.float32), tl.cdiv(length, block)
    grad_a, grad_dt_proj = tl.zeros_like(carried), tl.zeros([rank_tile, channel_tile], tl.float32)
    grad_dt_bias, grad_skip = tl.zeros([channel_tile], tl.float32), tl.zeros([channel_tile], tl.float32)
    n, r = tl.arange(0, state_tile)[None, :], tl.arange(0, rank_tile)[None, :]
    for done in range(blocks):
        index = blocks - 1 - done
        start = _read_cells(starts_in, own_row * blocks + index, c, state, state_tile, channels)
        t, real = _moments(index, length, direction, block)
        now, shared, real_wide = own_row * length + t, row * length + t, real & (c < channels)
        u = read(u_in + now * channels + c, real_wide)
        gate, _slope = activate(read(projected_in + (2 * shared + 1) * channels + c, real_wide), silu)
        grad_y = read(grad_gated_in + shared * channels + c, real_wide) * gate * (1.0 / directions)
        b, out, low = _selection(selection_in + now * (2 * state + rank), real, state, rank, state_tile, rank_tile)
        raw_step = tl.sum(low * dt_proj, 1) + dt_bias
        step = softplus(raw_step)
        decay, push, h = _advance(start, u, step, rate, b)

        pulls = tl.flip(out * grad_y[:, None, :], 0)
        steps = tl.full(pulls.shape, 1.0, tl.float32), _into_first_step(pulls, carried[None]), tl.flip(decay, 0)
        g = tl.flip(tl.associative_scan(steps, 0, _then_late)[1], 0)
        carried = _at_step(g * decay, 0)

        grad_push, through_decay = tl.sum(g * b, 1), g * (h - push)
        grad_raw_step = (grad_push * u + tl.sum(through_decay * rate, 1) * LN_2) * activate(raw_step, False)[0]
        tl.store(grad_u_out + now * channels + c, grad_push * step + grad_y * skip, real_wide)
        partial = grad_selection_out + (now * tiles + tile) * (2 * state + rank)
        tl.store(partial + n, tl.sum(g * (step * u)[:, None, :], 2), real & (n < state))
        tl.store(partial + state + n, tl.sum(h * grad_y[:, None, :], 2), real & (n < state))
        tl.store(partial + 2 * state + r, tl.sum(dt_proj * grad_raw_step[:, None, :], 2), real & (r < rank))
        grad_a += tl.sum(through_decay * step[:, None, :], 0)
        grad_dt_proj += tl.sum(low * grad_raw_step[:, None, :], 0)
        grad_dt_bias += tl.sum(grad_raw_step, 0)
        grad_skip += tl.sum(grad_y * u, 0)

    # A row of `grad_weights_out` holds these four, each with all its directions, in the order of the arguments.
    size = directions * channels
    weights = grad_weights_out + row * (rank + state + 2) * size
    cells, real_cells = _cells(direction, c, rank, rank_tile, channels)
    tl.store(weights + cells, grad_dt_proj, real_cells)
    tl.store(weights + rank * size + direction * channels + c, grad_dt_bias[None, :], c < channels)
    cells, real_cells = _cells(direction, c, state, state_tile, channels)
    tl.store(weights + (rank + 1) * size + cells, grad_a, real_cells)
    tl.store(weights + (rank + 1 + state) * size + direction * channels + c, grad_skip[None, :], c < channels)
