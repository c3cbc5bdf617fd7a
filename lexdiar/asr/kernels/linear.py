"""Linear layers, in floating point or in int8. A layer can include the layer norm before it."""

from collections.abc import Sequence
from dataclasses import dataclass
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
    jit_inline,
    jit_parallel,
    take_task,
)
from lexdiar.asr.kernels.instructions import PANEL_WIDTH, TILE_ROWS
from lexdiar.asr.kernels.quantization import quantize_tokens, quantize_weights
from lexdiar.asr.kernels.tiles import (
    GROUP_BYTES,
    GROUP_VALUES,
    allocate_aligned,
    multiply_rows,
)

BLOCK_TOKENS = 150  # inputs that stay in the CPU cache across weights; a multiple of TILE_ROWS
# The standard normal CDF is 0.5 + x * P(x**2), within 0.0001. Highest degree first.
NORMAL_CDF_COEFFICIENTS = (
    3.2321634e-08,
    -2.0796985e-06,
    5.7428541e-05,
    -9.0552366e-04,
    9.2173147e-03,
    -6.5560968e-02,
    3.9860633e-01,
)
NORMAL_CDF_MAX_INPUT = 3.8
_EMPTY = np.zeros((0, 0), np.float32)


@dataclass(frozen=True, slots=True)
class FloatLinear:
    """The floating-point counterpart of `Int8Linear`, with the same methods."""

    weight: Tensor
    bias: Tensor
    norm: Tensor | None = None  # (2, inputs): the layer norm's weight and bias

    def __call__(self, x: Tensor, gelu: bool = False, residual: Tensor | None = None) -> Tensor:
        if self.norm is not None:
            x = functional.layer_norm(x, x.shape[-1:], *self.norm.unbind())  # type: ignore[arg-type]
        y = functional.linear(x, self.weight, self.bias)
        y = functional.gelu(y) if gelu else y
        return y if residual is None else y.add_(residual)

    def project_heads(self, x: Tensor) -> Tensor:
        return torch.unflatten(self(x), -1, (-1, HEAD_DIM)).movedim(-2, 0)


def pack_weights(weights: Sequence[Tensor]) -> list[Tensor]:
    """Concatenate `weights` along the output dimension, and quantize each output channel.

    Return the panels, and for each channel its scale and the sum of its dequantized weights.
    """
    column_count = -(-sum(map(len, weights)) // HEAD_DIM) * HEAD_DIM
    quad_count = -(-weights[0].shape[1] // GROUP_VALUES) * GROUP_BYTES // 4
    panels = allocate_aligned(column_count // PANEL_WIDTH, quad_count, PANEL_WIDTH)
    panels[-HEAD_DIM // PANEL_WIDTH :] = 0  # they include the padding
    channel_terms, first_column = np.zeros((2, column_count), np.float32), 0
    for weight in weights:
        quantize_weights(weight.float().contiguous().numpy(), first_column, panels, channel_terms)
        first_column += len(weight)
    return [torch.from_numpy(panels), torch.from_numpy(channel_terms)]


class Int8Linear:
    """`packed` is from `pack_weights`. Inputs are quantized dynamically, per token."""

    def __init__(self, packed: Sequence[Tensor], bias: Tensor, norm: Tensor | None = None) -> None:
        self._panels, terms = (tensor.numpy() for tensor in packed)
        self._output_count, self._padded_count = len(bias), terms.shape[1]
        padded_bias = np.pad(bias.numpy(), (0, self._padded_count - len(bias)))
        self._channel_terms = np.vstack([terms, padded_bias])
        self._norm = _EMPTY if norm is None else norm.numpy()

    def __call__(self, x: Tensor, gelu: bool = False, residual: Tensor | None = None) -> Tensor:
        """Apply the layer, then GELU, then add `residual`, in one fused kernel."""
        residual_rows = _EMPTY if residual is None else _to_matrix(residual)
        y = self._run_kernel(x, self._padded_count, gelu, residual_rows)
        return torch.from_numpy(y.reshape(*x.shape[:-1], -1)[..., : self._output_count])

    def project_heads(self, x: Tensor) -> Tensor:
        """Map (..., inputs) to (heads, ..., HEAD_DIM)."""
        y = self._run_kernel(x, HEAD_DIM, False, _EMPTY)
        return torch.from_numpy(y.reshape(-1, *x.shape[:-1], HEAD_DIM))

    def _run_kernel(
        self, x: Tensor, part_width: int, gelu: bool, residual: Float32Array
    ) -> Float32Array:
        """Return the outputs split into parts, as (parts, tokens, part_width)."""
        rows, thread_count = _to_matrix(x), get_thread_count()
        quantized, token_terms = quantize_tokens(rows, self._norm, thread_count)
        out = np.empty((self._padded_count // part_width, len(rows), part_width), np.float32)
        weights = self._panels, self._channel_terms
        _compute_linear(quantized, token_terms, *weights, gelu, residual, out, thread_count)
        return out


def _to_matrix(x: Tensor) -> Float32Array:
    return np.ascontiguousarray(x.numpy()).reshape(-1, x.shape[-1])


@jit_parallel
def _compute_linear(
    x: UInt8Array,
    token_terms: Float32Array,
    panels: Int32Array,
    channel_terms: Float32Array,
    gelu: bool,
    residual: Float32Array,
    out: Float32Array,
    thread_count: int,
) -> None:
    counter, column_block_count = np.zeros(1, np.intp), channel_terms.shape[1] // HEAD_DIM
    for _ in numba.prange(thread_count):
        while True:
            token_block, column_block = divmod(take_task(counter), column_block_count)
            start, column = token_block * BLOCK_TOKENS, column_block * HEAD_DIM
            if start >= len(token_terms):
                break
            _compute_block(
                x, token_terms, start, panels, channel_terms, column, gelu, residual, out
            )


@jit
def _compute_block(
    quantized: UInt8Array,
    token_terms: Float32Array,
    first_token: int,
    panels: Int32Array,
    channel_terms: Float32Array,
    first_column: int,
    gelu: bool,
    residual: Float32Array,
    out: Float32Array,
) -> None:
    """Compute HEAD_DIM output channels for up to BLOCK_TOKENS tokens."""
    stop_token = min(first_token + BLOCK_TOKENS, len(token_terms))
    stop_column = first_column + HEAD_DIM
    block_panels = panels[first_column // PANEL_WIDTH : stop_column // PANEL_WIDTH]
    sums = np.empty((TILE_ROWS, HEAD_DIM), np.int32)
    terms = channel_terms[:, first_column:stop_column].copy()
    part, part_offset = out[first_column // out.shape[2]], np.uintp(first_column % out.shape[2])
    for start in range(first_token, stop_token, TILE_ROWS):
        multiply_rows(quantized, start, stop_token - start, block_panels, sums, True)
        for row in range(min(TILE_ROWS, stop_token - start)):
            token = np.uintp(start + row)
            scale, offset = token_terms[token, 0], token_terms[token, 1]
            for j in range(HEAD_DIM):
                product = np.float32(sums[row, j]) * terms[0, j] * scale
                y = product + offset * terms[1, j] + terms[2, j]
                column = part_offset + np.uintp(j)
                if gelu:
                    y = _approximate_gelu(y)
                part[token, column] = y + residual[token, column] if len(residual) else y


@jit_inline
def _approximate_gelu(x: Any) -> Any:
    clamped = min(max(x, np.float32(-NORMAL_CDF_MAX_INPUT)), np.float32(NORMAL_CDF_MAX_INPUT))
    square, polynomial = clamped * clamped, np.float32(NORMAL_CDF_COEFFICIENTS[0])
    for index in range(1, len(NORMAL_CDF_COEFFICIENTS)):
        polynomial = polynomial * square + np.float32(NORMAL_CDF_COEFFICIENTS[index])
    return x * min(max(np.float32(0.5) + clamped * polynomial, np.float32(0)), np.float32(1))
