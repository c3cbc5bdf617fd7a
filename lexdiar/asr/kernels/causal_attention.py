"""The decoder's self-attention, over the cached keys and values of the earlier tokens."""

import numba
import numpy as np
import torch
from torch import Tensor

from lexdiar.asr import HEAD_DIM
from lexdiar.asr.kernels.attention import compute_attention
from lexdiar.asr.kernels.compilation import (
    Float32Array,
    UInt16Array,
    get_thread_count,
    jit,
    jit_inline,
    jit_parallel,
    take_task,
)

PAGE_TOKENS = HEAD_DIM


class FloatTokenCache:
    """The floating-point counterpart of `PagedTokenCache`, with the same methods."""

    def __init__(self, zeros: Tensor) -> None:
        self._cache = zeros  # (batch, 2, heads, positions, HEAD_DIM)
        self.tensors = [zeros]

    def compute_attention(self, qkv: Tensor, positions: Tensor, page_count: int) -> Tensor:
        """Shapes depend on `page_count` and not on `positions`, as a CUDA graph requires."""
        cache = self._cache[: qkv.shape[1]].index_copy_(3, positions, qkv[1:].transpose(0, 1))
        cache = cache[:, :, :, : page_count * PAGE_TOKENS]
        mask = torch.arange(cache.shape[3], device=cache.device) <= positions[:, None]
        return compute_attention(qkv[0], cache[:, 0], cache[:, 1], mask)


class PagedTokenCache:
    """Keys and values in bfloat16, allocated a page at a time."""

    def __init__(self, batch_size: int, head_count: int) -> None:
        # (batch, heads, pages, 2, ...): a page of keys is transposed, to (HEAD_DIM, PAGE_TOKENS).
        self._pages = np.zeros((batch_size, head_count, 0, 2, PAGE_TOKENS, HEAD_DIM), np.uint16)

    @property
    def tensors(self) -> list[Tensor]:
        return [torch.from_numpy(self._pages)]

    def compute_attention(self, qkv: Tensor, positions: Tensor, page_count: int) -> Tensor:
        """Store the keys and values of `qkv` at `positions`, and attend with its queries.

        `qkv` is (3, batch, heads, time, HEAD_DIM). Return (batch, time, width).
        """
        _, batch_size, head_count, token_count, _ = qkv.shape
        if (missing_count := page_count - self._pages.shape[2]) > 0:
            padding = [(0, missing_count * (axis == 2)) for axis in range(self._pages.ndim)]
            self._pages = np.pad(self._pages[:batch_size], padding)
        out = np.zeros((batch_size, token_count, head_count, HEAD_DIM), np.float32)
        heads = np.ascontiguousarray(qkv.numpy().swapaxes(1, 2))  # as `project_heads` wrote them
        _compute_attention(heads, self._pages, positions.numpy()[0], out, get_thread_count())
        return torch.from_numpy(out.reshape(batch_size, token_count, -1))


@jit_parallel
def _compute_attention(
    qkv: Float32Array, pages: UInt16Array, first_position: int, out: Float32Array, thread_count: int
) -> None:
    counter = np.zeros(1, np.intp)
    for _ in numba.prange(thread_count):
        while True:
            row, head = divmod(take_task(counter), qkv.shape[1])
            if row >= len(out):
                break
            for token in range(qkv.shape[3]):
                index, position = (head, row, token), first_position + token
                _store_token(qkv[1][index], qkv[2][index], pages[row, head], position)
                _attend(qkv[0][index], pages[row, head], position + 1, out[row, token, head])


@jit
def _store_token(key: Float32Array, value: Float32Array, pages: UInt16Array, position: int) -> None:
    page, offset = divmod(position, PAGE_TOKENS)
    key_bits, value_bits = key.view(np.uint32), value.view(np.uint32)
    for d in range(HEAD_DIM):
        pages[page, 0, d, offset] = (key_bits[d] + 0x8000) >> 16
        pages[page, 1, offset, d] = (value_bits[d] + 0x8000) >> 16


@jit
def _attend(query: Float32Array, pages: UInt16Array, token_count: int, out: Float32Array) -> None:
    scores = np.zeros((-(-token_count // PAGE_TOKENS), PAGE_TOKENS), np.float32)
    for page in range(len(scores)):
        _add_weighted_rows(query, pages[page, 0], scores[page])
    weights = scores.reshape(-1)[:token_count]
    maximum, total = weights[0], np.float32(0)
    for t in range(token_count):
        maximum = max(maximum, weights[t])
    for t in range(token_count):
        weights[t] = np.exp(weights[t] - maximum)
        total += weights[t]
    for page in range(len(scores)):
        start = page * PAGE_TOKENS
        _add_weighted_rows(weights[start : start + PAGE_TOKENS], pages[page, 1], out)
    for d in range(HEAD_DIM):
        out[d] /= total


@jit_inline
def _add_weighted_rows(weights: Float32Array, rows: UInt16Array, out: Float32Array) -> None:
    for index in range(len(weights)):
        weight = weights[index]
        for j in range(HEAD_DIM):
            out[j] += weight * np.uint32(np.uint32(rows[index, j]) << np.uint32(16)).view(
                np.float32
            )
