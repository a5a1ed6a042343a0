"""What the kernels share. Whatever the tensors' types, they compute in float32."""

# mypy: disable-error-code="no-untyped-def"
import math

import triton
import triton.language as tl

LN_2 = tl.constexpr(math.log(2))


@triton.jit
def read(places, real):
    return tl.load(places, real, 0.0).to(tl.float32)


@triton.jit
def activate(x, silu: tl.constexpr):
    """The activation and its slope."""
    value = 1 / (1 + tl.exp2(x * (-1 / LN_2)))
    slope = value * (1 - value)
    if silu:
        value, slope = x * value, value + x * slope
    return value, slope


@triton.jit
def softplus(x):
    """log(1 + e) as a series in e / (2 + e), which is exact for the tiny steps that a layer starts with."""
    e = tl.exp2(tl.abs(x) * (-1 / LN_2))
    z = e / (2 + e)
    w = z * z
    return tl.maximum(x, 0.0) + z * (2 + w * (2 / 3 + w * (2 / 5 + w * (2 / 7 + w * (2 / 9 + w * (2 / 11))))))
