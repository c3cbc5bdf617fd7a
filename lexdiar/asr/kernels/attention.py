"""Attention over a window's frames: encoder self-attention and decoder cross-attention.

The int8 kernel is fused: a tile of scores stays in the CPU cache from the query-key product,
through the softmax, to the weight-value product.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lexdiar.asr import HEAD_DIM
from lexdiar.asr.kernels.compilation import (
    Float32Array,
    Int32Array,
    UInt8Array,
    get_thread_count,
    jit,
    jit_parallel,
    take_task,
)
from lexdiar.asr.kernels.instructions import MAX_QUANTIZED_MAGNITUDE, PANEL_WIDTH, TILE_ROWS
from lexdiar.asr.kernels.tiles import allocate_aligned, find_min_max, multiply_rows, pack_column

LOG2_E = 1.4426950408889634
FRACTION_BITS = 7  # that the softmax denominator keeps, and the uint8 weights round off
MAX_WEIGHT = 255 << FRACTION_BITS
MIN_QUERY_SCALE = 1e-7  # keeps a frame's log size, in units of the scale, within an int32
TASK_QUERIES = 150  # a multiple of TILE_ROWS


def compute_attention(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None
) -> Tensor:
    """Floating-point attention, from (batch, heads, time, HEAD_DIM) to (batch, time, width)."""
    context = functional.scaled_dot_product_attention(queries, keys, values, mask, scale=1.0)
    return context.transpose(1, 2).flatten(2)


class FloatKeyValueCache:
    """The floating-point counterpart of `Int8KeyValueCache`. It holds unmerged frames only."""

    def __init__(self, keys_values: Tensor) -> None:
        self.tensors = [keys_values.contiguous()]  # (batch, 2, heads, frames, HEAD_DIM)

    def compute_attention(
        self, queries: Tensor, scored_heads: Sequence[int] = ()
    ) -> tuple[Tensor, list[Tensor]]:
        keys, values = self.tensors[0][: len(queries)].unbind(1)
        scores = [(queries[:, head, -1:] @ keys[:, head].mT)[:, 0] for head in scored_heads]
        return compute_attention(queries, keys, values), scores


class Int8KeyValueCache:
    """The quantized keys and values of a batch of windows. Each decoding step reads all of them.

    A merged frame counts as many times as its size: the log of that is added to its score.
    """

    def __init__(self, batch_size: int, head_count: int, max_frame_count: int) -> None:
        capacity, shape = -(-max_frame_count // HEAD_DIM) * HEAD_DIM, (batch_size, head_count)
        self._arrays = (
            allocate_aligned(*shape, capacity // PANEL_WIDTH, HEAD_DIM // 4, PANEL_WIDTH),  # keys
            allocate_aligned(*shape, HEAD_DIM // PANEL_WIDTH, capacity // 4, PANEL_WIDTH),  # values
            # Score offsets: each key's product with the queries' zero point, 128.
            np.empty((*shape, capacity), np.int32),
            # Channel terms: the key scale, the value scale and the value mean.
            np.empty((*shape, 3, HEAD_DIM), np.float32),
        )
        self._log2_sizes = np.empty((batch_size, capacity), np.float32)
        self._frame_counts = np.empty(batch_size, np.int32)
        arrays = *self._arrays, self._log2_sizes, self._frame_counts
        self.tensors = list(map(torch.from_numpy, arrays))

    def store_row(self, row: int, keys_values: Tensor, frame_sizes: Tensor) -> None:
        """Quantize and store `keys_values`, of shape (2, heads, frames, HEAD_DIM)."""
        self._frame_counts[row] = len(frame_sizes)
        self._log2_sizes[row, : len(frame_sizes)] = np.log2(frame_sizes.numpy())
        _quantize_heads(keys_values.contiguous().numpy(), *(array[row] for array in self._arrays))

    def compute_attention(
        self, queries: Tensor, scored_heads: Sequence[int] = ()
    ) -> tuple[Tensor, list[Tensor]]:
        """Attend with (batch, heads, tokens, HEAD_DIM) `queries` to the first `batch` rows.

        Return (batch, tokens, width) outputs, and the last token's (batch, frames) scores in each
        of `scored_heads`. Those exclude the log sizes.
        """
        batch_size, head_count, token_count, _ = queries.shape
        out = np.empty((batch_size, token_count, head_count * HEAD_DIM), np.float32)
        scores = np.empty((batch_size, head_count, self._log2_sizes.shape[1]), np.float32)
        inputs = np.ascontiguousarray(queries.numpy()), *self._arrays, self._log2_sizes
        _compute_attention(*inputs, self._frame_counts, out, scores, get_thread_count())
        return torch.from_numpy(out), [torch.from_numpy(scores[:, head]) for head in scored_heads]


@jit_parallel
def _quantize_heads(
    x: Float32Array,
    keys: Int32Array,
    values: Int32Array,
    score_offsets: Int32Array,
    channel_terms: Float32Array,
) -> None:
    for head in numba.prange(len(keys)):
        _quantize_keys(x[0, head], keys[head], score_offsets[head], channel_terms[head])
        _quantize_values(x[1, head], values[head], channel_terms[head])


@jit
def _compute_scales(x: Float32Array, scales: Float32Array) -> tuple[Float32Array, Float32Array]:
    """Fill `scales` for each channel of `x`. Return the inverse scales and the channel means."""
    minimum, maximum, mean = x[0].copy(), x[0].copy(), np.zeros(HEAD_DIM, np.float32)
    for t in range(len(x)):
        for d in range(HEAD_DIM):
            minimum[d], maximum[d] = min(minimum[d], x[t, d]), max(maximum[d], x[t, d])
            mean[d] += x[t, d]
    for d in range(HEAD_DIM):
        mean[d] /= len(x)
        scales[d] = max(maximum[d] - mean[d], mean[d] - minimum[d], 1e-6) / MAX_QUANTIZED_MAGNITUDE
        maximum[d] = np.float32(1) / scales[d]
    return maximum, mean


@jit
def _quantize_keys(
    x: Float32Array, keys: Int32Array, score_offsets: Int32Array, channel_terms: Float32Array
) -> None:
    # The mean is discarded: it adds a constant to every score, and softmax is shift-invariant.
    inverse_scales, mean = _compute_scales(x, channel_terms[0])
    quantized = np.empty(HEAD_DIM, np.int8)
    for t in range(len(x)):
        total = np.int32(0)
        for d in range(HEAD_DIM):
            value = np.int32(np.rint((x[t, d] - mean[d]) * inverse_scales[d]))
            quantized[d], total = value, np.int32(total + value)
        pack_column(keys, t, quantized)
        score_offsets[t] = 128 * total


@jit
def _quantize_values(x: Float32Array, values: Int32Array, channel_terms: Float32Array) -> None:
    # Centring the values limits the error from the many attention weights that round to 0.
    inverse_scales, mean = _compute_scales(x, channel_terms[1])
    quads = np.zeros(HEAD_DIM, np.int32)
    for d in range(HEAD_DIM):
        channel_terms[2, d] = mean[d]
    for t in range(len(x)):
        shift = np.int32(t % 4 * 8)
        for d in range(HEAD_DIM):
            value = np.int32(np.rint((x[t, d] - mean[d]) * inverse_scales[d]))
            quads[d] |= np.int32((value & np.int32(255)) << shift)
        if t % 4 == 3 or t == len(x) - 1:
            for d in range(HEAD_DIM):
                values[d // PANEL_WIDTH, t // 4, d % PANEL_WIDTH], quads[d] = quads[d], 0


@jit_parallel
def _compute_attention(
    queries: Float32Array,
    keys: Int32Array,
    values: Int32Array,
    score_offsets: Int32Array,
    channel_terms: Float32Array,
    log2_sizes: Float32Array,
    frame_counts: Int32Array,
    out: Float32Array,
    last_scores: Float32Array,
    thread_count: int,
) -> None:
    batch_size, head_count, token_count, _ = queries.shape
    counter, block_count = np.zeros(1, np.intp), -(-token_count // TASK_QUERIES)
    for _ in numba.prange(thread_count):
        while True:
            row_head, block = divmod(take_task(counter), block_count)
            row, head = divmod(row_head, head_count)
            if row >= batch_size:
                break
            start, stop = block * TASK_QUERIES, (block + 1) * TASK_QUERIES
            _compute_head_attention(
                queries[row, head, start:stop],
                keys[row, head],
                values[row, head],
                score_offsets[row, head],
                channel_terms[row, head],
                log2_sizes[row, : frame_counts[row]],
                head,
                out[row, start:stop],
                last_scores[row, head, : frame_counts[row] if stop >= token_count else 0],
            )


@jit
def _compute_head_attention(
    queries: Float32Array,
    keys: Int32Array,
    values: Int32Array,
    score_offsets: Int32Array,
    channel_terms: Float32Array,
    log2_sizes: Float32Array,
    head: int,
    out: Float32Array,
    last_scores: Float32Array,
) -> None:
    quantized = np.empty((TILE_ROWS, HEAD_DIM), np.uint8)
    weights = np.zeros((TILE_ROWS, len(score_offsets)), np.uint8)
    scores, weighted_sums = np.empty(weights.shape, np.int32), np.empty(quantized.shape, np.int32)
    query = np.empty(HEAD_DIM, np.float32)
    query_scales, normalizers = np.empty(TILE_ROWS, np.float32), np.empty(TILE_ROWS, np.float32)
    for start in range(0, len(queries), TILE_ROWS):
        row_count = min(TILE_ROWS, len(queries) - start)
        for row in range(row_count):
            for d in range(HEAD_DIM):
                query[d] = queries[start + row, d] * channel_terms[0, d]
            minimum, maximum = find_min_max(query)
            query_scales[row] = max(max(maximum, -minimum) / 127, MIN_QUERY_SCALE)
            inverse_scale = np.float32(1) / query_scales[row]
            for d in range(HEAD_DIM):
                quantized[row, d] = np.int32(query[d] * inverse_scale + np.float32(128.5))
        multiply_rows(quantized, 0, row_count, keys, scores, False)
        for row in range(row_count):
            normalizers[row] = _compute_softmax(
                scores[row], score_offsets, log2_sizes, query_scales[row], weights[row]
            )
        multiply_rows(weights, 0, row_count, values, weighted_sums, False)
        for row in range(row_count):
            head_output = out[start + row, head * HEAD_DIM :]
            for d in range(HEAD_DIM):
                average = np.float32(weighted_sums[row, d]) * normalizers[row]
                head_output[d] = average * channel_terms[1, d] + channel_terms[2, d]
    row = (len(queries) - 1) % TILE_ROWS
    for t in range(len(last_scores)):
        score = np.float32(scores[row, t]) * query_scales[row]
        last_scores[t] = score - log2_sizes[t] * np.float32(1 / LOG2_E)


@jit
def _compute_softmax(
    scores: Int32Array,
    score_offsets: Int32Array,
    log2_sizes: Float32Array,
    scale: float,
    weights: UInt8Array,
) -> Any:
    """Apply the offsets and sizes to `scores`, fill `weights`, and return 1 / their sum."""
    maximum, log2_scale, total = np.int32(-(2**31)), np.float32(scale * LOG2_E), np.int32(0)
    inverse_scale = np.float32(1) / log2_scale
    for i in range(len(log2_sizes)):
        bias = np.int32(np.int32(log2_sizes[i] * inverse_scale) - score_offsets[i])
        scores[i] = np.int32(scores[i] + bias)
        maximum = max(maximum, scores[i])
    for i in range(len(log2_sizes)):
        power = max(np.float32(np.int32(scores[i] - maximum)) * log2_scale, np.float32(-30))
        exponent = np.floor(power)
        # A quadratic gives 2**fraction within 0.3%; 2**exponent is built from its float32 bits.
        fraction = power - exponent
        slope = np.float32(0.6602 * MAX_WEIGHT) + fraction * np.float32(0.3398 * MAX_WEIGHT)
        factor = np.int32((np.int32(exponent) + np.int32(127)) << np.int32(23)).view(np.float32)
        weight = np.int32((np.float32(MAX_WEIGHT) + fraction * slope) * factor + np.float32(0.5))
        weights[i] = np.int32(weight + np.int32(1 << FRACTION_BITS - 1)) >> np.int32(FRACTION_BITS)
        total = np.int32(total + weight)
    return np.float32(1 << FRACTION_BITS) / np.float32(total)
