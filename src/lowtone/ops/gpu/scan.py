"""The scan and its gradients, as derived in `cpu/scan.py`. One program owns one row and a tile of its channels.

It holds that tile's state, (state, channels), in registers and walks through time. The dual-path frame gives hundreds
of short rows, so rows and channels alone fill a GPU. All tensors are contiguous float32.
"""

# mypy: disable-error-code="no-untyped-def"
import triton
import triton.language as tl

_SIZES = ["length", "channels", "reverse", "keep"]  # one compiled kernel, the one that was checked, serves them all


@triton.jit
def _tile(channels, state: tl.constexpr, state_tile: tl.constexpr, channel_tile: tl.constexpr):
    """This program's states and channels, which of them exist, and their places in a (state, channels) matrix."""
    n, c = tl.arange(0, state_tile), tl.program_id(1) * channel_tile + tl.arange(0, channel_tile)
    real_n, real_c = n < state, c < channels
    return n, c, real_n, real_c, n[:, None] * channels + c[None, :], real_n[:, None] & real_c[None, :]


@triton.jit
def _moment(t, length, reverse):
    """Where this row's `t`-th step lies among the steps of all rows."""
    return tl.program_id(0).to(tl.int64) * length + t + reverse * (length - 1 - 2 * t)


@triton.jit
def _advance(h, u, step, a, b):
    return tl.exp(step[None, :] * a) * h + b[:, None] * (step * u)[None, :]


@triton.jit(do_not_specialize=_SIZES)
def forward(
    u_in, step_in, a_in, b_in, c_in, y_out, starts_out, length, channels, reverse, keep,
    state: tl.constexpr, state_tile: tl.constexpr, channel_tile: tl.constexpr, block: tl.constexpr,
):  # fmt: skip
    """With `keep`, the state before every `block`-th step goes to `starts_out`."""
    n, c, real_n, real_c, cell, real = _tile(channels, state, state_tile, channel_tile)
    first_block = tl.program_id(0).to(tl.int64) * tl.cdiv(length, block)
    a = tl.load(a_in + cell, real, 0.0)
    h = tl.zeros([state_tile, channel_tile], tl.float32)
    for t in range(length):
        if (keep != 0) & (t % block == 0):
            tl.store(starts_out + (first_block + t // block) * state * channels + cell, h, real)
        now = _moment(t, length, reverse)
        wide, narrow = now * channels + c, now * state + n
        u, step = tl.load(u_in + wide, real_c, 0.0), tl.load(step_in + wide, real_c, 0.0)
        h = _advance(h, u, step, a, tl.load(b_in + narrow, real_n, 0.0))
        tl.store(y_out + wide, tl.sum(tl.load(c_in + narrow, real_n, 0.0)[:, None] * h, 0), real_c)


@triton.jit(do_not_specialize=_SIZES[:-1])
def backward(
    u_in, step_in, a_in, b_in, c_in, starts_in, grad_y_in, history,
    grad_u_out, grad_step_out, grad_a_out, grad_b_out, grad_c_out, length, channels, reverse,
    state: tl.constexpr, state_tile: tl.constexpr, channel_tile: tl.constexpr, block: tl.constexpr,
):  # fmt: skip
    """Each block is replayed into `history`, then walked backwards.

    The gradient of A is left by row, and those of B and C by tile: without atomic sums, results repeat exactly.
    """
    n, c, real_n, real_c, cell, real = _tile(channels, state, state_tile, channel_tile)
    row, blocks = tl.program_id(0).to(tl.int64), tl.cdiv(length, block)
    a = tl.load(a_in + cell, real, 0.0)
    g = tl.zeros([state_tile, channel_tile], tl.float32)
    grad_a = tl.zeros([state_tile, channel_tile], tl.float32)
    for done in range(blocks):
        index = blocks - 1 - done
        count = tl.minimum(block, length - index * block)
        h = tl.load(starts_in + (row * blocks + index) * state * channels + cell, real, 0.0)
        for t in range(count):
            tl.store(history + (row * block + t) * state * channels + cell, h, real)
            now = _moment(index * block + t, length, reverse)
            u, step = (
                tl.load(u_in + now * channels + c, real_c, 0.0),
                tl.load(step_in + now * channels + c, real_c, 0.0),
            )
            h = _advance(h, u, step, a, tl.load(b_in + now * state + n, real_n, 0.0))
        tl.debug_barrier()  # a value may be read by another thread than the one that wrote it
        for back in range(count):
            t = count - 1 - back
            now = _moment(index * block + t, length, reverse)
            wide, narrow = now * channels + c, now * state + n
            partial = (now * tl.num_programs(1) + tl.program_id(1)) * state + n
            u, step = tl.load(u_in + wide, real_c, 0.0), tl.load(step_in + wide, real_c, 0.0)
            grad_y = tl.load(grad_y_in + wide, real_c, 0.0)[None, :]
            g += tl.load(c_in + narrow, real_n, 0.0)[:, None] * grad_y
            tl.store(grad_c_out + partial, tl.sum(h * grad_y, 1), real_n)
            tl.store(grad_b_out + partial, tl.sum(g * (step * u)[None, :], 1), real_n)
            grad_push = tl.sum(g * tl.load(b_in + narrow, real_n, 0.0)[:, None], 0)
            h = tl.load(history + (row * block + t) * state * channels + cell, real, 0.0)
            g *= tl.exp(step[None, :] * a)
            grad_a += g * h * step[None, :]
            tl.store(grad_u_out + wide, grad_push * step, real_c)
            tl.store(grad_step_out + wide, grad_push * u + tl.sum(g * h * a, 0), real_c)
        tl.debug_barrier()
    tl.store(grad_a_out + row * state * channels + cell, grad_a, real)
