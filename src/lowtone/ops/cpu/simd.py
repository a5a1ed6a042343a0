"""Vectors of floats as Numba types, so that the kernel's speed does not rest on the auto-vectoriser.

The operations are generic LLVM ones, so the same source becomes AVX-512, AVX2, SSE or NEON. A plain vector is one
register of LANES floats. A group is GROUP vectors end to end, for the same channels in consecutive rows. Activations
take a line at a time: where that is several vectors, their long chains of operations overlap.
"""

import operator
import platform
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import config, types
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_jitable, register_model

_FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
REGISTERS = 16 if platform.machine().lower() in ("x86_64", "amd64") and LANES < 16 else 32
GROUP = 4
LINE = 16  # floats in a cache line

Vector: TypeAlias = Any

# The kernel allocates nothing, so it does without reference counts, for which the threads would contend.
OPTIONS = {"_nrt": False, "error_model": "numpy"}
inner = register_jitable(no_cfunc_wrapper=True, **OPTIONS)
inlined = register_jitable(no_cfunc_wrapper=True, forceinline=True, **OPTIONS)


class Floats(types.Type):
    def __init__(self, lanes: int) -> None:
        self.lanes = lanes
        super().__init__(name=f"float32x{lanes}")


@register_model(Floats)
class _FloatsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Floats) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.lanes))


def pick(builder: Any, lanes: Sequence[int], first: Any, second: Any = None) -> Any:
    """The given lanes of one LLVM vector, or of two end to end."""
    mask = ir.VectorType(ir.IntType(32), len(lanes))(list(lanes))
    return builder.shuffle_vector(first, first if second is None else second, mask)


def join(builder: Any, vectors: list[Any]) -> Any:
    """LLVM vectors end to end. Their number is a power of two."""
    if len(vectors) == 1:
        return vectors[0]
    first, second = join(builder, vectors[: len(vectors) // 2]), join(builder, vectors[len(vectors) // 2 :])
    return pick(builder, range(2 * first.type.count), first, second)


def parts(builder: Any, vector: Any) -> list[Any]:
    return [pick(builder, range(start, start + LANES), vector) for start in range(0, vector.type.count, LANES)]


def fill(builder: Any, number: Any, lanes: int) -> Any:
    single = builder.insert_element(ir.VectorType(number.type, 1)(ir.Undefined), number, ir.IntType(32)(0))
    return pick(builder, [0] * lanes, single)


def _lanewise(emit: Callable[[Any, Any, Any], Any], *functions: Any) -> None:
    """Define functions of two operands. A number meets every lane, and a vector every vector of a group."""

    class Template(AbstractTemplate):
        def generic(self, kinds: Any, _: Any) -> Any:
            lanes = [kind.lanes for kind in kinds if isinstance(kind, Floats)]
            return Floats(max(lanes))(*kinds) if lanes else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = signature.return_type.lanes
        operands = [
            join(builder, [value] * (lanes // kind.lanes))
            if isinstance(kind, Floats)
            else fill(builder, context.cast(builder, value, kind, types.float32), lanes)
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *operands)

    for function in functions:
        infer_global(function)(Template)
        for kinds in ((Floats, Floats), (Floats, types.Float), (types.Float, Floats)):
            lower_builtin(function, *kinds)(lower)


def at_least(x: Vector, low: Vector) -> Vector:
    """The larger in each lane. A NaN in `x` is kept."""


def at_most(x: Vector, high: Vector) -> Vector:
    """The smaller in each lane. A NaN in `x` is kept."""


def unless_negative(x: Vector, other: Vector) -> Vector:
    """1 in each lane, but `other` where `x` is negative."""


def add_to_exponent(x: Vector, bits: Vector) -> Vector:
    """x * 2 ** n, where n is the whole number in the low bits of `bits`."""


def _unless_negative(builder: Any, x: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", x, x.type(None)), other, x.type([1.0] * x.type.count))


def _add_to_exponent(builder: Any, x: Any, bits: Any) -> Any:
    integers = ir.VectorType(ir.IntType(32), x.type.count)
    shifted = builder.shl(builder.bitcast(bits, integers), integers([23] * x.type.count))
    return builder.bitcast(builder.add(builder.bitcast(x, integers), shifted), x.type)


# "contract" fuses a product and a sum. Reordering stays forbidden, which the rounding in exp2 depends on.
_lanewise(lambda builder, a, b: builder.fadd(a, b, flags=["contract"]), operator.add, operator.iadd)
_lanewise(lambda builder, a, b: builder.fsub(a, b, flags=["contract"]), operator.sub)
_lanewise(lambda builder, a, b: builder.fmul(a, b, flags=["contract"]), operator.mul)
_lanewise(lambda builder, a, b: builder.fdiv(a, b), operator.truediv)
_lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a), at_least)
_lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), b, a), at_most)
_lanewise(_unless_negative, unless_negative)
_lanewise(_add_to_exponent, add_to_exponent)


@intrinsic(prefer_literal=True)
def zeros(_: Any, count: Any) -> Any:
    """`count` vectors of zeros, end to end."""
    kind = Floats(count.literal_value * LANES)
    return kind(count), lambda context, *_: context.get_constant_null(kind)


@intrinsic
def add_group(_: Any, vector: Any, group: Any) -> Any:
    """`vector` plus each vector of `group`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total = values[0]
        for part in parts(builder, values[1]):
            total = builder.fadd(total, part, flags=["contract"])
        return total

    return vector(vector, group), emit


@intrinsic
def lane_totals(_: Any, group: Any) -> Any:
    """GROUP floats: the sum of the lanes of each vector."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        while (count := vector.type.count) > GROUP:
            half = count // GROUP // 2
            low = [lane for lane in range(count) if lane // half % 2 == 0]
            vector = builder.fadd(pick(builder, low, vector), pick(builder, [lane + half for lane in low], vector))
        return vector

    return Floats(GROUP)(group), emit
