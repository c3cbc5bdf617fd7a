"""The uint8 x int8 matrix products on which every int8 kernel is built.

The microkernels are LLVM vector IR, because Numba's loops do not keep accumulators in registers.

Without an int32 dot product, widening each int16 result takes a third of the time. So the grouped
product stays in int16 for `GROUP_VALUES` values, and the caller bounds the sums (`linear.py`).
Each group of both operands starts with a header of two int16 values, one for each lane: minus the
zero point on the left, and the sum of the lane's values in the panel. Their product starts the
accumulator, which may then wrap around, since the final sum is right modulo 2**16.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from lexdiar.asr.kernels.compilation import (
    Float32Array,
    Int8Array,
    Int32Array,
    UInt8Array,
    jit_inline,
)
from lexdiar.asr.kernels.instructions import (
    HAS_INT32_DOT_PRODUCT,
    HAS_SDOT,
    LANE_COUNT,
    PANEL_WIDTH,
    TILE_ROWS,
    call_intrinsic,
    emit_dot_product,
    emit_pair_sums,
    emit_widening,
    get_vector_type,
)

GROUP_VALUES = 128
HEADER_BYTES = 0 if HAS_INT32_DOT_PRODUCT else 4
GROUP_BYTES = HEADER_BYTES + GROUP_VALUES
PREFETCH_BYTES = 2048  # ahead of the panel's row that is being read


def allocate_aligned(*shape: int) -> Int32Array:
    """Allocate an array that starts on a 64-byte cache line."""
    size = int(np.prod(shape))
    buffer = np.empty(size + 16, np.int32)
    start = -np.intp(buffer.ctypes.data) % 64 // 4
    return buffer[start : start + size].reshape(shape)


@jit_inline
def pack_column(panels: Int32Array, column: int, values: Int8Array) -> None:
    """`panels` is the packed int8 operand, with shape (panel_count, quad_count, PANEL_WIDTH)."""
    quads = values.view(np.int32)
    for index in range(len(quads)):
        panels[column // PANEL_WIDTH, index, column % PANEL_WIDTH] = quads[index]


@jit_inline
def multiply_rows(
    left: UInt8Array,
    first_row: int,
    row_count: int,
    panels: Int32Array,
    out: Int32Array,
    is_grouped: bool,
) -> None:
    """Write `left[first_row:]` times `panels` to `out`.

    One row is computed if `row_count` is 1. Otherwise `TILE_ROWS` rows are read and written.
    """
    quad_count, out_stride = panels.shape[1], out.shape[1]
    left_address = np.intp(left.ctypes.data) + 4 * first_row * quad_count
    for panel in range(len(panels)):
        panel_address = np.intp(panels.ctypes.data) + 4 * panel * quad_count * PANEL_WIDTH
        out_address = np.intp(out.ctypes.data) + 4 * panel * PANEL_WIDTH
        if is_grouped and row_count == 1:
            _multiply_grouped_row(left_address, panel_address, quad_count, out_address, out_stride)
        elif is_grouped:
            _multiply_grouped_tile(left_address, panel_address, quad_count, out_address, out_stride)
        elif row_count == 1:
            _multiply_row(left_address, panel_address, quad_count, out_address, out_stride)
        else:
            _multiply_tile(left_address, panel_address, quad_count, out_address, out_stride)


@jit_inline
def find_min_max(row: Float32Array) -> tuple[Any, Any]:
    """Return `min(*row, 0)` and `max(*row, 0)`. Only a loop over the bit patterns vectorises."""
    bits = row.view(np.int32)
    max_bits, min_bits = np.int32(0), np.uint32(0)
    for i in range(len(bits)):
        max_bits, min_bits = max(max_bits, bits[i]), max(min_bits, np.uint32(bits[i]))
    minimum = np.uint32(min_bits).view(np.float32)
    return min(minimum, np.float32(0)), np.int32(max_bits).view(np.float32)


class _Microkernel:
    """Emits the product of `row_count` rows and one panel.

    `left`, `panel` and `out` are addresses. `quad_count` and `out_stride` count 4-byte units.
    """

    def __init__(self, builder: Any, row_count: int, arguments: Any) -> None:
        self._builder, self._rows = builder, range(row_count)
        self._left, self._panel, self._quad_count, self._out, self._out_stride = arguments
        self._vector, self._intp = get_vector_type(32), self._quad_count.type
        self._columns = range(0, PANEL_WIDTH, LANE_COUNT)

    def emit_product(self) -> None:
        builder, zero = self._builder, self._vector(None)
        accumulators = self._allocate_accumulators(self._vector)
        # A row of zeros measures what `emit_dot_product` subtracts from every row.
        offsets = [cgutils.alloca_once_value(builder, zero) for _ in self._columns]
        with cgutils.for_range(builder, self._quad_count) as loop:
            operands = self._load_operands(loop.index)
            updates = [(accumulators[key], *operands[key]) for key in accumulators]
            if HAS_SDOT:
                signed = (operands[0, column][1] for column in self._columns)
                updates += [(each, zero, next(signed)) for each in offsets]
            for total, *pair in updates:
                builder.store(emit_dot_product(builder, builder.load(total), *pair), total)
        for (row, column), total in accumulators.items():
            result = builder.sub(builder.load(total), builder.load(offsets[column // LANE_COUNT]))
            builder.store(result, self._get_output_pointer(row, column), align=4)

    def emit_grouped_product(self) -> None:
        builder, intp, int16_vector = self._builder, self._intp, get_vector_type(16)
        accumulators, step = self._allocate_accumulators(int16_vector), intp(GROUP_BYTES // 4)
        for key in accumulators:
            builder.store(self._vector(None), self._get_output_pointer(*key), align=4)
        with cgutils.for_range_slice(builder, intp(0), self._quad_count, step) as (header, _):
            for key, pair in self._load_operands(header).items():
                halves = (builder.bitcast(operand, int16_vector) for operand in pair)
                builder.store(builder.mul(*halves), accumulators[key])
            first, stop = builder.add(header, intp(1)), builder.add(header, step)
            with cgutils.for_range_slice(builder, first, stop, intp(1)) as (index, _):
                for key, pair in self._load_operands(index).items():
                    total, sums = accumulators[key], emit_pair_sums(builder, *pair)
                    builder.store(builder.add(builder.load(total), sums), total)
            for key, total in accumulators.items():
                pointer = self._get_output_pointer(*key)
                sums = emit_widening(builder, builder.load(total))
                builder.store(builder.add(builder.load(pointer, align=4), sums), pointer, align=4)

    def _allocate_accumulators(self, vector: Any) -> dict[tuple[int, int], Any]:
        return {
            (row, column): cgutils.alloca_once_value(self._builder, vector(None))
            for row in self._rows
            for column in self._columns
        }

    def _load_operands(self, index: Any) -> dict[tuple[int, int], tuple[Any, Any]]:
        """Return each row's quad `index` in every lane, with each vector of the panel's quads."""
        builder, intp, vector = self._builder, self._intp, self._vector
        panel_row = builder.mul(index, intp(PANEL_WIDTH))
        for offset in range(PREFETCH_BYTES // 4, PREFETCH_BYTES // 4 + PANEL_WIDTH, 16):
            pointer = self._get_pointer(self._panel, panel_row, intp(offset), ir.IntType(8))
            read_data_to_all_caches = map(vector.element, (0, 3, 1))
            call_intrinsic(builder, "prefetch.p0", ir.VoidType(), pointer, *read_data_to_all_caches)
        signed = [
            builder.load(self._get_pointer(self._panel, panel_row, intp(column), vector), align=4)
            for column in self._columns
        ]
        operands = {}
        for row in self._rows:
            left_row = builder.mul(intp(row), self._quad_count)
            quad = builder.load(self._get_pointer(self._left, left_row, index, vector.element))
            first_lane = builder.insert_element(vector(None), quad, intp(0))
            broadcast = builder.shuffle_vector(first_lane, first_lane, vector(None))
            for column, panel_vector in zip(self._columns, signed, strict=True):
                operands[row, column] = broadcast, panel_vector
        return operands

    def _get_output_pointer(self, row: int, column: int) -> Any:
        row_offset = self._builder.mul(self._intp(row), self._out_stride)
        return self._get_pointer(self._out, row_offset, self._intp(column), self._vector)

    def _get_pointer(self, address: Any, row_offset: Any, offset: Any, pointee: Any) -> Any:
        builder = self._builder
        byte_offset = builder.mul(builder.add(row_offset, offset), self._intp(4))
        return builder.inttoptr(builder.add(address, byte_offset), pointee.as_pointer())


def _create_intrinsic(row_count: int, emit_product: Callable[[_Microkernel], None]) -> Any:
    def emit_code(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        emit_product(_Microkernel(builder, row_count, arguments))

    return intrinsic(
        lambda _, left, panel, quad_count, out, out_stride: (
            numba.void(left, panel, quad_count, out, out_stride),
            emit_code,
        )
    )


_emit_product = _Microkernel.emit_product
_emit_grouped_product = _Microkernel.emit_grouped_product if HEADER_BYTES else _emit_product
_multiply_row = _create_intrinsic(1, _emit_product)
_multiply_tile = _create_intrinsic(TILE_ROWS, _emit_product)
_multiply_grouped_row = _create_intrinsic(1, _emit_grouped_product)
_multiply_grouped_tile = _create_intrinsic(TILE_ROWS, _emit_grouped_product)
