"""Quantization of a linear layer's weights and inputs, into the operands of the grouped product.

Where groups are summed in int16, a lane holds the first or the second pair of each quad. By the
Cauchy-Schwarz inequality its sum is at most the product of the two operands' norms over that
lane, so each operand's scale is raised until no lane exceeds its maximum norm.
"""

from typing import Any

import numba
import numpy as np

from lexdiar.asr.kernels.compilation import (
    Float32Array,
    Int32Array,
    UInt8Array,
    jit,
    jit_inline,
    jit_parallel,
    take_task,
)
from lexdiar.asr.kernels.instructions import MAX_QUANTIZED_MAGNITUDE, TILE_ROWS
from lexdiar.asr.kernels.tiles import (
    GROUP_BYTES,
    GROUP_VALUES,
    HEADER_BYTES,
    find_min_max,
    pack_column,
)

# Rounding a lane's 64 values adds at most 4 to its norm, and (150 + 4) * (208 + 4) < 2**15.
MAX_WEIGHT_NORM, MAX_INPUT_NORM = 150, 208
LAYER_NORM_EPSILON = 1e-5
TASK_TOKENS = 32


@jit_parallel
def quantize_weights(
    weight: Float32Array, first_column: int, panels: Int32Array, channel_terms: Float32Array
) -> None:
    for index in numba.prange(len(weight)):
        _quantize_channel(weight[index], first_column + int(index), panels, channel_terms)


@jit
def _quantize_channel(
    weights: Float32Array, column: int, panels: Int32Array, channel_terms: Float32Array
) -> None:
    groups = _allocate_groups(len(weights))
    _copy_values(weights, groups.reshape(-1))
    minimum, maximum = find_min_max(weights)
    scale = np.float32(max(maximum, -minimum, 1e-12) / MAX_QUANTIZED_MAGNITUDE)
    scale = _limit_lane_norms(groups, scale, MAX_WEIGHT_NORM)
    inverse_scale, total = np.float32(1) / scale, np.int64(0)
    quantized = np.empty((len(groups), GROUP_BYTES), np.int8)
    for group in range(len(groups)):
        group_sum = second_sum = np.int32(0)
        for j in range(GROUP_VALUES):
            value = np.int32(np.rint(groups[group, j] * inverse_scale))
            quantized[group, HEADER_BYTES + j], group_sum = value, np.int32(group_sum + value)
            second_sum = np.int32(second_sum + (value if j & 2 else 0))
        _write_header(quantized[group], group_sum - second_sum, second_sum)
        total += group_sum
    pack_column(panels, column, quantized.reshape(-1))
    channel_terms[0, column], channel_terms[1, column] = scale, total * scale


@jit_parallel
def quantize_tokens(
    x: Float32Array, norm: Float32Array, thread_count: int
) -> tuple[UInt8Array, Float32Array]:
    """Return the quantized rows, after any layer `norm`, and each row's scale and offset.

    A row of the product is then `scale * integer product + offset * sum of the weights`.
    """
    row_bytes = -(-x.shape[1] // GROUP_VALUES) * GROUP_BYTES
    quantized = np.empty((-(-len(x) // TILE_ROWS) * TILE_ROWS, row_bytes), np.uint8)
    token_terms, counter = np.empty((len(x), 2), np.float32), np.zeros(1, np.intp)
    if len(x) <= TASK_TOKENS:
        _quantize_remaining_tokens(x, norm, counter, quantized, token_terms)
    else:
        for _ in numba.prange(thread_count):
            _quantize_remaining_tokens(x, norm, counter, quantized, token_terms)
    return quantized, token_terms


@jit
def _quantize_remaining_tokens(
    x: Float32Array, norm: Float32Array, counter: Any, out: UInt8Array, token_terms: Float32Array
) -> None:
    groups = _allocate_groups(x.shape[1])
    row = groups.reshape(-1)[: x.shape[1]]
    while True:
        start = take_task(counter) * TASK_TOKENS
        if start >= len(x):
            return
        for token in range(start, min(start + TASK_TOKENS, len(x))):
            _copy_values(x[token], row)
            if len(norm):
                _normalize_groups(groups)
                for j in range(len(row)):
                    row[j] = row[j] * norm[0, j] + norm[1, j]
            terms = _quantize_token(groups, out[token].reshape(-1, GROUP_BYTES))
            token_terms[token, 0], token_terms[token, 1] = terms


@jit
def _quantize_token(groups: Float32Array, quantized: UInt8Array) -> tuple[Any, Any]:
    minimum, maximum = find_min_max(groups.reshape(-1))
    scale = np.float32(max(maximum - minimum, 1e-12) / 255)
    scale = _limit_lane_norms(groups, scale, MAX_INPUT_NORM)
    inverse_scale = np.float32(1) / scale
    # An integer zero point represents 0 exactly, and most GELU outputs are close to 0.
    zero_point = np.rint(-minimum * inverse_scale)
    for group in range(len(groups)):
        _write_header(quantized[group], -np.int32(zero_point), -np.int32(zero_point))
        for j in range(GROUP_VALUES):
            value = groups[group, j] * inverse_scale + zero_point + np.float32(0.5)
            quantized[group, HEADER_BYTES + j] = np.int32(min(value, np.float32(255)))
    return scale, np.float32(0) if HEADER_BYTES else -zero_point * scale


@jit
def _limit_lane_norms(groups: Float32Array, scale: Any, max_norm: int) -> Any:
    """Return the least scale, from `scale` up, at which no lane's norm exceeds `max_norm`."""
    inverse_scale, max_square = np.float32(1) / scale, np.int32(max_norm**2)
    for group in range(len(groups) if HEADER_BYTES else 0):
        total = second = np.int32(0)  # only integer sums vectorise
        for j in range(GROUP_VALUES):
            value = groups[group, j] * inverse_scale
            square = np.int32(np.int32(value * value) + np.int32(1))
            total, second = np.int32(total + square), np.int32(second + (square if j & 2 else 0))
        max_square = max(max_square, second, np.int32(total - second))
    return scale * np.float32(np.sqrt(max_square) / max_norm)


@jit
def _normalize_groups(groups: Float32Array) -> None:
    """Standardize the values in place. Every Whisper width is a whole number of groups."""
    sums, squares = np.zeros(GROUP_VALUES, np.float32), np.zeros(GROUP_VALUES, np.float32)
    for group in range(len(groups)):
        for j in range(GROUP_VALUES):
            sums[j] += groups[group, j]
            squares[j] += groups[group, j] * groups[group, j]
    mean = sums.sum() / groups.size
    variance = max(float(squares.sum() / groups.size - mean**2), 0.0)
    row, shift = groups.reshape(-1), np.float32(mean)
    factor = np.float32(1 / np.sqrt(variance + LAYER_NORM_EPSILON))
    for j in range(len(row)):
        row[j] = (row[j] - shift) * factor


@jit_inline
def _allocate_groups(value_count: int) -> Float32Array:
    return np.zeros((-(-value_count // GROUP_VALUES), GROUP_VALUES), np.float32)


@jit_inline
def _copy_values(source: Float32Array, target: Float32Array) -> None:
    for j in range(len(source)):  # slice assignment takes seconds to compile, and is slower
        target[j] = source[j]


@jit_inline
def _write_header(group: Any, first: Any, second: Any) -> None:
    if HEADER_BYTES:
        group[0], group[1], group[2], group[3] = first, first >> 8, second, second >> 8
