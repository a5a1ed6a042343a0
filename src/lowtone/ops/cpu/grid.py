"""A matrix of float32 as the kernel sees it: an address and two strides.

Numba's own arrays would do, but their slices and views take three times as long to compile. Nothing here checks
bounds: `launch` lays out all the memory, with room for every vector that overshoots.
"""

from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from lowtone.ops.cpu.simd import GROUP, LANES, LINE, Floats, Vector, fill, inlined, inner, join, parts, zeros

_IN_A_LINE = LINE // LANES


class Grid(NamedTuple):
    address: int
    down: int  # bytes to the next row
    across: int  # bytes to the next column: 4, unless it is transposed


@inlined
def at(grid: Grid, row: int, column: int) -> Grid:
    """grid[row:, column:]"""
    return Grid(grid.address + row * grid.down + column * grid.across, grid.down, grid.across)


@inlined
def transposed(grid: Grid) -> Grid:
    """Only `element` can read the result."""
    return Grid(grid.address, grid.across, grid.down)


@inlined
def turned(grid: Grid, rows: int) -> Grid:
    """grid[:rows][::-1]"""
    return Grid(grid.address + (rows - 1) * grid.down, -grid.down, grid.across)


def _pointer(builder: Any, values: Any, kind: Any, *, below: int = 0, right: int = 0, any_stride: bool = False) -> Any:
    """To grid[row + below, column + right], where `values` starts with the grid, the row and the column."""
    grid, row, column = values[:3]
    address, down, across = (builder.extract_value(grid, field) for field in range(3))
    row, column = builder.add(row, row.type(below)), builder.add(column, column.type(right))
    offset = builder.add(builder.mul(row, down), builder.mul(column, across if any_stride else column.type(4)))
    start = builder.inttoptr(address, ir.IntType(8).as_pointer())
    return builder.bitcast(builder.gep(start, [offset]), kind.as_pointer())


def _read(builder: Any, values: Any, lanes: int, below: int = 0) -> Any:
    return builder.load(_pointer(builder, values, ir.VectorType(ir.FloatType(), lanes), below=below), align=4)


def _keep_rolled(builder: Any) -> None:
    """An empty instruction that stops LLVM from unrolling the loop, which would only slow the compilation."""
    nothing = ir.InlineAsm(ir.FunctionType(ir.VoidType(), []), "", "", side_effect=True)
    builder.call(nothing, [], attrs=["convergent"])


@intrinsic
def element(_: Any, grid: Any, row: Any, column: Any) -> Any:
    """grid[row, column]"""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(builder, values, ir.FloatType(), any_stride=True))

    return types.float32(grid, types.intp, types.intp), emit


@intrinsic
def load(_: Any, grid: Any, row: Any, column: Any) -> Any:
    """grid[row, column : column + LANES]"""
    return Floats(LANES)(grid, types.intp, types.intp), lambda _, builder, __, values: _read(builder, values, LANES)


@intrinsic
def load_line(_: Any, grid: Any, row: Any, column: Any) -> Any:
    """grid[row, column : column + LINE]"""
    return Floats(LINE)(grid, types.intp, types.intp), lambda _, builder, __, values: _read(builder, values, LINE)


@intrinsic(prefer_literal=True)
def load_run(_: Any, grid: Any, row: Any, column: Any, count: Any) -> Any:
    """grid[row, column : column + count * LANES]"""
    lanes = count.literal_value * LANES
    return Floats(lanes)(grid, types.intp, types.intp, count), lambda _, builder, __, values: _read(
        builder, values, lanes
    )


@intrinsic
def load_group(_: Any, grid: Any, row: Any, column: Any) -> Any:
    """grid[row : row + GROUP, column : column + LANES]"""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return join(builder, [_read(builder, values, LANES, below) for below in range(GROUP)])

    return Floats(GROUP * LANES)(grid, types.intp, types.intp), emit


@intrinsic
def spread(_: Any, grid: Any, row: Any, column: Any) -> Any:
    """grid[row, column : column + GROUP] as a group, each number filling one vector."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers = [builder.load(_pointer(builder, values, ir.FloatType(), right=right)) for right in range(GROUP)]
        return join(builder, [fill(builder, number, LANES) for number in numbers])

    return Floats(GROUP * LANES)(grid, types.intp, types.intp), emit


@intrinsic
def store(_: Any, grid: Any, row: Any, column: Any, vector: Any) -> Any:
    """Write any number of lanes along a row."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _pointer(builder, values, values[3].type), align=4)
        _keep_rolled(builder)

    return types.void(grid, types.intp, types.intp, vector), emit


@intrinsic
def store_group(_: Any, grid: Any, row: Any, column: Any, group: Any) -> Any:
    """The inverse of `load_group`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for below, part in enumerate(parts(builder, values[3])):
            builder.store(part, _pointer(builder, values, part.type, below=below), align=4)

    return types.void(grid, types.intp, types.intp, group), emit


@intrinsic(prefer_literal=True)
def prefetch(_: Any, grid: Any, row: Any, column: Any, count: Any) -> Any:
    """Ask the second-level cache for grid[row : row + count, column]. An address outside any array does no harm."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for below in range(count.literal_value):
            arguments = [_pointer(builder, values, ir.IntType(8), below=below), *map(ir.IntType(32), (0, 2, 1))]
            kind = ir.FunctionType(ir.VoidType(), [each.type for each in arguments])
            builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), arguments)

    return types.void(grid, types.intp, types.intp, count), emit


@inlined
def accumulate(grid: Grid, row: int, column: int, vector: Vector) -> None:
    store(grid, row, column, load(grid, row, column) + vector)


@inner
def clear(grid: Grid, rows: int, columns: int) -> None:
    for row in range(rows):
        for column in range(0, columns, LINE):
            store(grid, row, column, zeros(_IN_A_LINE))


@inner
def copy(target: Grid, source: Grid, rows: int, columns: int) -> None:
    """The last row goes first, so the target may overlap the source from below."""
    for row in range(rows - 1, -1, -1):
        for column in range(0, columns, LINE):
            store(target, row, column, load_line(source, row, column))
