"""The decoder's products in whole numbers: weights in 8 bits, inputs in 16.

A step multiplies a few rows by every weight, so its time goes into reading them. oneDNN's 8-bit product is built for
many rows, and on a few it is no faster than float32. This kernel reads each weight once, as it lies.
"""

from typing import Any

import numba
import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray
from torch import Tensor

_ROWS, _OUTPUTS, _LANES = 2, 4, 16  # of one block, whose sums stay in registers
_LARGEST_WEIGHT = 127
_AHEAD = 8192  # bytes of weights that are fetched early


class FewRowsLinear:
    """`x @ weight.T + bias`, and optionally GELU, from and to float32. No row's result depends on another."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None, *, gelu: bool = False) -> None:
        outputs, inputs = weight.shape
        self._weight = np.zeros((outputs + -outputs % _OUTPUTS, inputs + -inputs % _LANES), np.int8)
        self._steps = _round_rows(weight.numpy(), self._weight, _LARGEST_WEIGHT)
        self._bias, self._gelu = np.zeros(outputs, np.float32) if bias is None else bias.numpy(), gelu

    def __call__(self, x: Tensor) -> Tensor:
        rows = np.ascontiguousarray(x.numpy())
        y = _product(rows.reshape(-1, rows.shape[-1]), self._weight, self._steps, self._bias)
        result = torch.from_numpy(y.reshape(*rows.shape[:-1], -1))
        return torch.ops.aten.gelu_(result) if self._gelu else result


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _round_rows(rows: NDArray[np.float32], whole: NDArray[Any], largest: int) -> NDArray[np.float32]:
    """Fill `whole`, and return what one step stands for in each row."""
    steps = np.empty(len(rows), np.float32)
    for row in range(len(rows)):
        bits = np.int32(0x1E000000)  # about 1e-20; sizes are compared by their bits, since that vectorises
        for unit in range(rows.shape[1]):
            bits = np.int32(max(bits, np.int32(np.float32(rows[row, unit]).view(np.int32) & 0x7FFFFFFF)))
        steps[row] = np.int32(bits).view(np.float32) / np.float32(largest)
        scale = np.float32(1) / steps[row]
        for unit in range(rows.shape[1]):
            whole[row, unit] = np.int32(np.rint(rows[row, unit] * scale))
    return steps


@intrinsic
def _block(_: Any, x: Any, weight: Any, row: Any, output: Any) -> Any:
    """The sums of one block, row by row. The operations are generic; on x86, a pair of products is one instruction."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = ir.IntType(32)
        products, pairs = ir.VectorType(whole, _LANES), ir.VectorType(whole, _LANES // 2)
        rows, weights = (context.make_array(signature.args[n])(context, builder, values[n]) for n in (0, 1))
        width = builder.extract_value(rows.shape, 1)
        number = width.type

        def call(name: str, result: Any, *arguments: Any) -> Any:
            kind = ir.FunctionType(result, [argument.type for argument in arguments])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

        def load(array: Any, first: Any, later: int, unit: Any) -> Any:
            place = builder.gep(array.data, [builder.add(builder.mul(builder.add(first, number(later)), width), unit)])
            lanes = builder.bitcast(place, ir.VectorType(array.data.type.pointee, _LANES).as_pointer())
            return builder.sext(builder.load(lanes, align=1), products)

        sums = [cgutils.alloca_once_value(builder, pairs(None)) for _ in range(_ROWS * _OUTPUTS)]
        ahead = builder.gep(weights.data, [builder.add(builder.mul(values[3], width), number(_AHEAD))])
        with cgutils.for_range_slice(builder, number(0), width, number(_LANES)) as (unit, _):
            early = builder.gep(ahead, [builder.mul(unit, number(_OUTPUTS))])  # a hint, which may point past the end
            call("llvm.prefetch.p0", ir.VoidType(), early, whole(0), whole(3), whole(1))
            lefts = [load(rows, values[2], later, unit) for later in range(_ROWS)]
            rights = [load(weights, values[3], later, unit) for later in range(_OUTPUTS)]
            for total, both in zip(sums, [builder.mul(a, b) for a in lefts for b in rights], strict=True):
                halves = (builder.shuffle_vector(both, both, pairs(list(range(odd, _LANES, 2)))) for odd in (0, 1))
                builder.store(builder.add(builder.load(total), builder.add(*halves)), total)
        totals = [call(f"llvm.vector.reduce.add.v{pairs.count}i32", whole, builder.load(total)) for total in sums]
        return context.make_tuple(builder, signature.return_type, totals)

    return types.UniTuple(types.int32, _ROWS * _OUTPUTS)(x, weight, types.int64, types.int64), emit


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _product(
    x: NDArray[np.float32], weight: NDArray[np.int8], steps: NDArray[np.float32], bias: NDArray[np.float32]
) -> NDArray[np.float32]:
    whole = np.zeros((len(x) + -len(x) % _ROWS, weight.shape[1]), np.int16)
    row_steps = _round_rows(x, whole, min(32_000, 2**31 // (_LARGEST_WEIGHT + 1) // weight.shape[1]))  # no overflow
    sums = np.empty((len(whole), len(weight)), np.int32)
    for output in range(0, len(weight), _OUTPUTS):
        for row in range(0, len(whole), _ROWS):
            block = _block(whole, weight, row, output)
            for place in range(_ROWS * _OUTPUTS):
                sums[np.uint64(row + place // _OUTPUTS), np.uint64(output + place % _OUTPUTS)] = block[place]
    y = np.empty((len(x), len(bias)), np.float32)
    for row in range(len(x)):
        for output in range(len(bias)):
            y[row, output] = np.float32(sums[row, output]) * steps[output] * row_steps[row] + bias[output]
    return y
