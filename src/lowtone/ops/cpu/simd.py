"""A vector of 16 floats as a Numba type, so that the kernel's speed does not rest on the auto-vectoriser.

The operations are generic LLVM ones: a vector becomes one AVX-512 register, two of AVX2 or four of NEON.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16

Vector: TypeAlias = Any
Array: TypeAlias = Any  # float32, with any strides but a contiguous last axis

# Inner functions allocate nothing, so they do without reference counts, for which the threads would contend.
_INNER = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
inner = njit(**_INNER)
inlined = njit(forceinline=True, **_INNER)

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


_vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _vectors(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments as vectors: a number is repeated in every lane."""
    vectors = []
    for value, kind in zip(values, signature.args, strict=True):
        if kind != _vector:
            number = context.cast(builder, value, kind, types.float32)
            first = builder.insert_element(_FLOATS(ir.Undefined), number, ir.IntType(32)(0))
            value = builder.shuffle_vector(first, first, _INTEGERS(None))
        vectors.append(value)
    return vectors


def _lanewise(emit: Callable[[Any, Any, Any], Any]) -> Any:
    """A function of two vectors or numbers, from the LLVM instructions that `emit` writes."""

    @intrinsic
    def function(_: Any, left: Any, right: Any) -> Any:
        return _vector(left, right), lambda *site: emit(site[1], *_vectors(*site))

    return function


def _define_operator(symbols: tuple[Any, ...], instruction: str) -> None:
    # "contract" fuses a product and a sum. Reordering stays forbidden, which the rounding in exp2 depends on.
    function = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba wants the same signature as the lambda's
        return (lambda left, right: function(left, right)) if _vector in (left, right) else None

    for symbol in symbols:
        overload(symbol, jit_options={"forceinline": True})(choose)


_define_operator((operator.add, operator.iadd), "fadd")
_define_operator((operator.sub,), "fsub")
_define_operator((operator.mul,), "fmul")
_define_operator((operator.truediv,), "fdiv")


def _add_to_exponent(builder: Any, value: Any, bits: Any) -> Any:
    shifted = builder.shl(builder.bitcast(bits, _INTEGERS), _INTEGERS([23] * LANES))
    return builder.bitcast(builder.add(builder.bitcast(value, _INTEGERS), shifted), _FLOATS)


# Both keep a NaN in their first argument.
at_least = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a))
at_most = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), b, a))
add_to_exponent = _lanewise(_add_to_exponent)


@intrinsic
def repeat(_: Any, number: Any) -> Any:
    """A vector with `number` in every lane."""
    return _vector(number), lambda *site: _vectors(*site)[0]


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _FLOATS])
        reduce = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32")
        return builder.call(reduce, [ir.FloatType()(-0.0), values[0]], fastmath=["reassoc"])

    return types.float32(vector), emit


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Where array[row, column] is, for the first three arguments. Nothing is checked, and no index wraps round."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    offset = builder.mul(values[1], builder.extract_value(array.strides, 0))
    row = builder.gep(builder.bitcast(array.data, cgutils.voidptr_t), [offset])
    return builder.gep(builder.bitcast(row, ir.FloatType().as_pointer()), [values[2]])


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column : column + LANES]"""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, _FLOATS.as_pointer()), align=4)

    return _vector(array, types.intp, types.intp), emit


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, vector: Any) -> Any:
    """array[row, column : column + LANES] = vector"""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        builder.store(values[3], builder.bitcast(address, _FLOATS.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.void(array, types.intp, types.intp, _vector), emit


@intrinsic
def element(_: Any, array: Any, row: Any, column: Any) -> Any:
    """array[row, column], without the test for a negative index. The array may be a transposed one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        view = context.make_array(array)(context, builder, values[0])
        return builder.load(cgutils.get_item_pointer(context, builder, array, view, values[1:]))

    return types.float32(array, types.intp, types.intp), emit


@inlined
def accumulate(array: Array, row: int, column: int, vector: Vector) -> None:
    store(array, row, column, load(array, row, column) + vector)
