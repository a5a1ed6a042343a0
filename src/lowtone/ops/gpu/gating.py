"""The convolution before the scan, the gate after it, and their gradients. One program owns a patch of one row.

`projected` is (rows, length, 2 * channels): the signal, then the gate. What belongs to a direction is
(directions, rows, length, channels).
"""

# mypy: disable-error-code="no-untyped-def"
import triton
import triton.language as tl

from lowtone.ops.gpu.maths import activate, read

STEPS, CHANNELS = tl.constexpr(32), tl.constexpr(64)  # of a patch


@triton.jit
def _patch(length):
    """This program's row, steps and channels, and how many steps all rows have together."""
    patches = tl.cdiv(length, STEPS)
    t = tl.program_id(0) % patches * STEPS + tl.arange(0, STEPS)[:, None]
    c = tl.program_id(1) * CHANNELS + tl.arange(0, CHANNELS)[None, :]
    return (tl.program_id(0) // patches).to(tl.int64), t, c, (tl.num_programs(0) // patches).to(tl.int64) * length


@triton.jit
def _exists(t, c, length, channels: tl.constexpr):
    return (t >= 0) & (t < length) & (c < channels)


@triton.jit
def _mean_of_directions(y_in, at, real, size, directions: tl.constexpr):
    y = read(y_in + at, real)
    if directions == 2:
        y = (y + read(y_in + size + at, real)) * 0.5
    return y


@triton.jit(do_not_specialize=["length", "keep"])
def convolve(
    projected_in, lengths_in, conv_in, conv_bias_in, u_out, slope_out, length, keep,
    channels: tl.constexpr, directions: tl.constexpr, taps: tl.constexpr, silu: tl.constexpr,
):  # fmt: skip
    """The scan's input and, with `keep`, the activation's slope there. Both are zero in the padding."""
    row, t, c, steps = _patch(length)
    spoken, real = t < tl.load(lengths_in + row), _exists(t, c, length, channels)
    for direction in tl.static_range(directions):
        total = tl.zeros([STEPS, CHANNELS], tl.float32) + read(conv_bias_in + direction * channels + c, c < channels)
        for tap in tl.static_range(taps):
            source = t + (2 * direction - 1) * (taps - 1 - tap)
            signal = read(
                projected_in + 2 * (row * length + source) * channels + c, _exists(source, c, length, channels)
            )
            total += signal * read(conv_in + (direction * taps + tap) * channels + c, c < channels)
        u, slope = activate(total, silu)
        at = (direction * steps + row * length + t) * channels + c
        tl.store(u_out + at, tl.where(spoken, u, 0.0), real)
        if keep != 0:
            tl.store(slope_out + at, tl.where(spoken, slope, 0.0), real)


@triton.jit(do_not_specialize=["length"])
def gate(projected_in, y_in, gated_out, length, channels: tl.constexpr, directions: tl.constexpr, silu: tl.constexpr):
    row, t, c, steps = _patch(length)
    now, real = row * length + t, _exists(t, c, length, channels)
    opened, _slope = activate(read(projected_in + (2 * now + 1) * channels + c, real), silu)
    y = _mean_of_directions(y_in, now * channels + c, real, steps * channels, directions)
    tl.store(gated_out + now * channels + c, y * opened, real)


@triton.jit(do_not_specialize=["length"])
def backward(
    projected_in, conv_in, slope_in, y_in, grad_u_in, grad_gated_in, grad_projected_out, grad_weights_out, length,
    channels: tl.constexpr, directions: tl.constexpr, taps: tl.constexpr, silu: tl.constexpr,
):  # fmt: skip
    """A row of `grad_weights_out` holds one patch's share of the gradients of the taps, then of the biases."""
    row, t, c, steps = _patch(length)
    now, real = row * length + t, _exists(t, c, length, channels)
    _opened, slope = activate(read(projected_in + (2 * now + 1) * channels + c, real), silu)
    y = _mean_of_directions(y_in, now * channels + c, real, steps * channels, directions)
    grad_gate = read(grad_gated_in + now * channels + c, real) * y * slope
    tl.store(grad_projected_out + (2 * now + 1) * channels + c, grad_gate, real)

    signal, grad_signal = read(projected_in + 2 * now * channels + c, real), tl.zeros([STEPS, CHANNELS], tl.float32)
    weights = grad_weights_out + tl.program_id(0).to(tl.int64) * directions * (taps + 1) * channels + c
    for direction in tl.static_range(directions):
        for tap in tl.static_range(taps):
            target = t - (2 * direction - 1) * (taps - 1 - tap)
            at, heard = (direction * steps + row * length + target) * channels + c, _exists(target, c, length, channels)
            grad_total = read(grad_u_in + at, heard) * read(slope_in + at, heard)
            grad_signal += grad_total * read(conv_in + (direction * taps + tap) * channels + c, c < channels)
            grad_tap = tl.sum(grad_total * signal, 0, keep_dims=True)
            tl.store(weights + (direction * taps + tap) * channels, grad_tap, c < channels)
        grad_bias = tl.sum(grad_total, 0, keep_dims=True)  # the last tap meets the present step
        tl.store(weights + (directions * taps + direction) * channels, grad_bias, c < channels)
    tl.store(grad_projected_out + 2 * now * channels + c, grad_signal, real)
