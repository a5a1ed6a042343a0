"""The kernel's arithmetic: polynomial activations and a small matrix product."""

import math

from lowtone.ops.cpu.simd import (
    LANES,
    Array,
    Vector,
    add_to_exponent,
    at_least,
    at_most,
    element,
    inlined,
    inner,
    load,
    repeat,
    store,
)

LOG2_E = math.log2(math.e)
LN_2 = math.log(2)
_ROUNDER = 1.5 * 2**23  # adding it rounds a float32 to a whole number, which is then in the low bits
_EXPONENT_LIMIT = 60.0  # keeps products of two results clear of denormal numbers, which are slow
_TILE = 96  # rows and depth of a matrix product that stay in the first-level cache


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
def softplus(x: Vector) -> Vector:
    """max(x, 0) + log(1 + e) with e = exp(-|x|), by the series of log(1 + e) = 2 atanh(e / (2 + e))."""
    e = exp2(at_most(x * LOG2_E, x * -LOG2_E))
    s = e / (2.0 + e)
    q = s * s
    return at_least(x, 0.0) + s * (2.0 + q * (2 / 3 + q * (2 / 5 + q * (2 / 7 + q * (2 / 9)))))


@inlined
def activate(x: Vector, silu: bool) -> tuple[Vector, Vector]:
    """SiLU or the sigmoid of `x`, and its slope."""
    s = sigmoid(x)
    slope = s * (1.0 - s)
    return (x * s, s + x * slope) if silu else (s, slope)


@inner
def clear(array: Array) -> None:
    for row in range(array.shape[0]):
        for column in range(0, array.shape[1], LANES):
            store(array, row, column, repeat(0.0))


@inner
def copy(target: Array, source: Array) -> None:
    for row in range(source.shape[0]):
        for column in range(0, source.shape[1], LANES):
            store(target, row, column, load(source, row, column))


@inner
def multiply(out: Array, a: Array, b: Array, add: bool) -> None:
    """out = a @ b, or out += a @ b. Columns go in whole vectors, so `out` and `b` need room up to the next one.

    A BLAS call here would bring a second thread pool, and would repack the weights for every row.
    """
    rows, depth = a.shape
    for top in range(0, rows, _TILE):
        bottom = min(top + _TILE, rows)
        for near in range(0, depth, 2 * _TILE):
            for column in range(0, b.shape[1], LANES):
                for row in range(top, bottom, 6):
                    _six_rows(out, a, b, row, bottom - 1, column, near, min(near + 2 * _TILE, depth), add or near > 0)


@inlined
def _six_rows(out: Array, a: Array, b: Array, r0: int, last: int, column: int, near: int, far: int, add: bool) -> None:
    """Six rows by one vector, summed in registers. At the bottom edge the last row is simply done several times."""
    r1, r2, r3, r4, r5 = min(r0 + 1, last), min(r0 + 2, last), min(r0 + 3, last), min(r0 + 4, last), min(r0 + 5, last)
    s0 = s1 = s2 = s3 = s4 = s5 = repeat(0.0)
    if add:
        s0, s1, s2 = load(out, r0, column), load(out, r1, column), load(out, r2, column)
        s3, s4, s5 = load(out, r3, column), load(out, r4, column), load(out, r5, column)
    for k in range(near, far):
        right = load(b, k, column)
        s0 += element(a, r0, k) * right
        s1 += element(a, r1, k) * right
        s2 += element(a, r2, k) * right
        s3 += element(a, r3, k) * right
        s4 += element(a, r4, k) * right
        s5 += element(a, r5, k) * right
    store(out, r0, column, s0)
    store(out, r1, column, s1)
    store(out, r2, column, s2)
    store(out, r3, column, s3)
    store(out, r4, column, s4)
    store(out, r5, column, s5)
