"""The layers that Whisper's encoder and decoder share."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from lexdiar.asr import HEAD_DIM
from lexdiar.asr.backend import Backend
from lexdiar.asr.checkpoint import Checkpoint
from lexdiar.asr.kernels.linear import FloatLinear, Int8Linear, pack_weights
from lexdiar.asr.weight_cache import WeightCache, open_weight_cache

QUERY_SCALE = HEAD_DIM**-0.5
Linear = Int8Linear | FloatLinear


@dataclass(frozen=True, slots=True)
class WeightLoader:
    """Builds layers for `backend` from the tensors of `checkpoint` under `prefix`."""

    checkpoint: Checkpoint
    backend: Backend
    cache: WeightCache
    prefix: str

    def with_prefix(self, name: str) -> Self:
        return replace(self, prefix=f"{self.prefix}.{name}")

    def load_tensor(self, name: str, dtype: torch.dtype | None = None) -> Tensor:
        def convert() -> list[Tensor]:
            return [self.backend.copy_to_device(self._read_tensor(name), dtype)]

        return self.cache.get_or_compute(f"{self.prefix}.{name}", convert)[0]

    def load_layer_norm(self, name: str) -> Tensor:
        """Return the weight and the bias, as (2, width)."""
        return torch.stack([self.load_tensor(f"{name}.{part}") for part in ("weight", "bias")])

    def load_linear(self, *names: str, norm: str | None = None) -> Linear:
        """Fuse `names` into one layer with concatenated outputs, after the layer norm `norm`.

        Queries include `QUERY_SCALE`. A convolution becomes a layer over adjacent frames (im2col).
        """

        def convert() -> list[Tensor]:
            weights, biases = zip(*map(self._read_linear, names), strict=True)
            bias = self.backend.copy_to_device(torch.cat(biases))
            if self.backend.int8:
                return [*pack_weights(weights), bias]
            return [torch.cat(list(map(self.backend.copy_to_device, weights))), bias]

        *weights, bias = self.cache.get_or_compute(f"{self.prefix}.{'+'.join(names)}", convert)
        norm_terms = self.load_layer_norm(norm) if norm else None
        if self.backend.int8:
            return Int8Linear(weights, bias, norm_terms)
        return FloatLinear(weights[0], bias, norm_terms)

    def _read_linear(self, name: str) -> tuple[Tensor, Tensor]:
        weight = self._read_tensor(f"{name}.weight")
        weight = weight.mT.flatten(1) if weight.ndim == 3 else weight
        has_bias = f"{self.prefix}.{name}.bias" in self.checkpoint.names
        bias = self._read_tensor(f"{name}.bias") if has_bias else weight.new_zeros(len(weight))
        if name.endswith("query"):
            return weight * QUERY_SCALE, bias * QUERY_SCALE
        return weight, bias

    def _read_tensor(self, name: str) -> Tensor:
        return self.checkpoint.read(f"{self.prefix}.{name}")


@contextmanager
def open_weights(checkpoint: Checkpoint, backend: Backend, part: str) -> Iterator[WeightLoader]:
    """`part` is "encoder" or "decoder". Only quantized weights are cached on disk."""
    opened = open_weight_cache(checkpoint, part) if backend.int8 else nullcontext(WeightCache({}))
    with opened as cache:
        yield WeightLoader(checkpoint, backend, cache, part)


class TransformerBlock:
    """The self-attention projections and the MLP. `x` has shape (batch, time, width)."""

    def __init__(self, loader: WeightLoader) -> None:
        self._qkv = loader.load_linear("attn.query", "attn.key", "attn.value", norm="attn_ln")
        self._attention_output = loader.load_linear("attn.out")
        self._mlp_input = loader.load_linear("mlp.0", norm="mlp_ln")
        self._mlp_output = loader.load_linear("mlp.2")

    def project_qkv(self, x: Tensor) -> Tensor:
        """Return the queries, keys and values, as (3, batch, heads, time, HEAD_DIM)."""
        return torch.unflatten(self._qkv.project_heads(x), 0, (3, -1)).transpose(1, 2)

    def add_attention(self, x: Tensor, context: Tensor) -> Tensor:
        return self._attention_output(context, residual=x)

    def add_mlp(self, x: Tensor) -> Tensor:
        return self._mlp_output(self._mlp_input(x, gelu=True), residual=x)
