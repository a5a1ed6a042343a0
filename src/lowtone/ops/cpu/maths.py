"""The kernel's arithmetic: polynomial activations and a small matrix product."""

import math
from typing import Any

from lowtone.ops.cpu.grid import Grid, element, load_run, prefetch, store
from lowtone.ops.cpu.simd import (
    LANES,
    REGISTERS,
    Vector,
    add_to_exponent,
    at_least,
    at_most,
    inlined,
    inner,
    unless_negative,
    zeros,
)

LOG2_E = math.log2(math.e)
LN_2 = math.log(2)
_ROUNDER = 1.5 * 2**23  # adding it rounds a float32 to a whole number, which is then in the low bits
_EXPONENT_LIMIT = 60.0  # keeps products of two results clear of denormal numbers, which are slow


@inlined
def exp2(x: Vector) -> Vector:
    """2 ** x for x up to 60, within 4e-6 of its value, and exact at 0 so that a slow decay does not drift."""
    x = at_least(x, -_EXPONENT_LIMIT)
    whole = x + _ROUNDER
    f = x - (whole - _ROUNDER)
    return add_to_exponent(1.0 + f * (0.69312420 + f * (0.24022099 + f * (0.05590643 + f * 0.00958285))), whole)


@inlined
def sigmoid(x: Vector) -> Vector:
    return 1.0 / (1.0 + exp2(at_most(x * -LOG2_E, _EXPONENT_LIMIT)))


@inlined
def softplus(x: Vector) -> tuple[Vector, Vector]:
    """max(x, 0) + log(1 + e) with e = exp(-|x|), by the series of log(1 + e) = 2 atanh(e / (2 + e)); and its slope."""
    e = exp2(at_least(x, 0.0 - x) * -LOG2_E)
    s = e / (2.0 + e)
    q = s * s
    logarithm = s * (2.0 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7 + q * (2 / 9)))))
    return at_least(x, 0.0) + logarithm, unless_negative(x, e) / (1.0 + e)


@inlined
def activate(x: Vector, silu: int) -> tuple[Vector, Vector]:
    """SiLU or the sigmoid of `x`, and its slope."""
    s = sigmoid(x)
    slope = s * (1.0 - s)
    return (x * s, s + x * slope) if silu else (s, slope)


@inlined
def settle(x: Vector) -> Vector:
    """Round what is below 1e-27 to zero. A state left to decay would otherwise linger among the denormal numbers."""
    return x + 1e-20 - 1e-20


def _panels(count: int) -> Any:
    def panels(out: Grid, a: Grid, b: Grid, rows: int, depth: int, first: int, columns: int, add: bool) -> int:
        """Columns from `first` on, in tiles of six rows by `count` vectors that are summed in registers.

        Rows are taken in order and fetched two tiles ahead, since they may come from main memory.
        At the bottom edge the last row is simply done several times. Returns the first column that is left.
        """
        last, end = rows - 1, first + (columns - first + LANES - 1) // (count * LANES) * count * LANES
        for r0 in range(0, rows if end > first else 0, 6):
            r1, r2, r3 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last)
            r4, r5 = min(r0 + 4, last), min(r0 + 5, last)
            for c in range(first, end, count * LANES):
                prefetch(out, r0 + 12, c, 6)
                prefetch(a, r0 + 12, c, 6)
                s0 = s1 = s2 = s3 = s4 = s5 = zeros(count)
                if add:
                    s0, s1, s2 = load_run(out, r0, c, count), load_run(out, r1, c, count), load_run(out, r2, c, count)
                    s3, s4, s5 = load_run(out, r3, c, count), load_run(out, r4, c, count), load_run(out, r5, c, count)
                for k in range(depth):
                    right = load_run(b, k, c, count)
                    s0 += element(a, r0, k) * right
                    s1 += element(a, r1, k) * right
                    s2 += element(a, r2, k) * right
                    s3 += element(a, r3, k) * right
                    s4 += element(a, r4, k) * right
                    s5 += element(a, r5, k) * right
                store(out, r0, c, s0)
                store(out, r1, c, s1)
                store(out, r2, c, s2)
                store(out, r3, c, s3)
                store(out, r4, c, s4)
                store(out, r5, c, s5)
        return end

    panels.__qualname__ = f"panels_{count}"  # functions of one name may be mixed up when they are loaded from the cache
    return inner(panels)


_four_wide, _two_wide, _one_wide = _panels(4), _panels(2), _panels(1)


@inner
def multiply(out: Grid, a: Grid, b: Grid, rows: int, depth: int, columns: int, add: bool) -> None:
    """out = a @ b, or out += a @ b. Columns go in whole vectors, so `out` and `b` need room up to the next one.

    A BLAS call here would bring a second thread pool, and would repack the weights for every row.
    """
    done = _four_wide(out, a, b, rows, depth, 0, columns, add) if REGISTERS == 32 else 0
    done = _two_wide(out, a, b, rows, depth, done, columns, add)
    _one_wide(out, a, b, rows, depth, done, columns, add)
