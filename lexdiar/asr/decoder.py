"""Whisper's text decoder, with key-value caches for a batch of windows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import torch
from torch import Tensor

from lexdiar.asr import HEAD_DIM
from lexdiar.asr.backend import Backend
from lexdiar.asr.checkpoint import Checkpoint
from lexdiar.asr.graphs import CapturedStep
from lexdiar.asr.kernels.attention import FloatKeyValueCache, Int8KeyValueCache
from lexdiar.asr.kernels.causal_attention import PAGE_TOKENS, FloatTokenCache, PagedTokenCache
from lexdiar.asr.layers import TransformerBlock, WeightLoader, open_weights
from lexdiar.asr.merging import Frames

BlockCaches = tuple[PagedTokenCache | FloatTokenCache, Int8KeyValueCache | FloatKeyValueCache]
MIN_CAPTURED_ROWS = 16  # a step on fewer rows takes a GPU no less time


@dataclass(slots=True)
class DecoderState:
    """Every block's cached keys and values, with one batch row per window."""

    caches: list[BlockCaches]
    row_indices: Tensor  # (batch, 1500): the merged frame of each 20 ms frame
    token_count: int = 0
    captured_steps: dict[tuple[int, int], CapturedStep] = field(default_factory=dict)

    @property
    def page_count(self) -> int:
        return -(-self.token_count // PAGE_TOKENS)

    def copy_row(self, source: int, target: int) -> None:
        """Overwrite the finished row `target`, so that the active rows stay contiguous from 0."""
        tensors = [each for pair in self.caches for cache in pair for each in cache.tensors]
        for tensor in (*tensors, self.row_indices):
            tensor[target] = tensor[source]


class DecoderBlock(TransformerBlock):
    def __init__(self, loader: WeightLoader, alignment_heads: Sequence[int]) -> None:
        super().__init__(loader)
        self._alignment_heads = alignment_heads
        self._cross_query = loader.load_linear("cross_attn.query", norm="cross_attn_ln")
        self.cross_key_value = loader.load_linear("cross_attn.key", "cross_attn.value")
        self._cross_output = loader.load_linear("cross_attn.out")

    def __call__(
        self, x: Tensor, caches: BlockCaches, positions: Tensor, page_count: int
    ) -> tuple[Tensor, list[Tensor]]:
        """Return the block's output, and the last token's scores in each alignment head."""
        token_cache, frame_cache = caches
        context = token_cache.compute_attention(self.project_qkv(x), positions, page_count)
        x = self.add_attention(x, context)
        queries = self._cross_query.project_heads(x).transpose(0, 1)
        context, scores = frame_cache.compute_attention(queries, self._alignment_heads)
        return self.add_mlp(self._cross_output(context, residual=x)), scores


class Decoder:
    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        self.dimensions, self._backend = checkpoint.dimensions, backend
        with open_weights(checkpoint, backend, "decoder") as loader:
            # Whisper was trained in float16, so this conversion is lossless.
            self._token_embedding = loader.load_tensor("token_embedding.weight", torch.float16)
            self._positional_embedding = loader.load_tensor("positional_embedding")
            self._blocks = [
                DecoderBlock(
                    loader.with_prefix(f"blocks.{index}"),
                    [head for block, head in checkpoint.model.alignment_heads if block == index],
                )
                for index in range(self.dimensions.n_text_layer)
            ]
            self._output_projection = loader.load_linear("token_embedding", norm="ln")

    def start_batch(self, audio_features: Sequence[Frames]) -> DecoderState:
        """Cache each window's cross-attention keys and values."""
        if self._backend.int8:
            caches = [self._create_int8_caches(block, audio_features) for block in self._blocks]
        else:
            rows = torch.stack([each.rows for each in audio_features])
            caches = [self._create_float_caches(block, rows) for block in self._blocks]
        row_indices = torch.stack([each.row_indices for each in audio_features])
        return DecoderState(caches, row_indices.to(self._backend.device))

    def run_step(self, state: DecoderState, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Feed (batch, time) `tokens` to the first rows of `state`: a prompt, then one at a time.

        Return the (batch, time, width) hidden states, and the last token's (batch, heads, 1500)
        cross-attention weights in the alignment heads. The next step may overwrite both.
        """
        start, state.token_count = state.token_count, state.token_count + tokens.shape[1]
        positions = torch.arange(start, state.token_count, device=tokens.device)
        run_blocks = partial(self._run_blocks, state.caches, state.row_indices, state.page_count)
        if not (start and self._backend.has_graphs):
            return run_blocks(tokens, positions)
        # A graph has fixed shapes, so finished rows pad the batch to a power of two.
        row_count = max(1 << (len(tokens) - 1).bit_length(), MIN_CAPTURED_ROWS)
        key = min(row_count, len(state.row_indices)), state.page_count
        if key not in state.captured_steps:
            state.captured_steps[key] = CapturedStep(run_blocks, key[0], tokens, positions)
        return state.captured_steps[key].replay(tokens, positions)

    def compute_logits(self, hidden_states: Tensor) -> Tensor:
        return self._output_projection(hidden_states).float()

    def _run_blocks(
        self,
        caches: Sequence[BlockCaches],
        row_indices: Tensor,
        page_count: int,
        tokens: Tensor,
        positions: Tensor,
    ) -> tuple[Tensor, Tensor]:
        x = self._token_embedding[tokens] + self._positional_embedding[positions]
        alignment_scores = []
        for block, block_caches in zip(self._blocks, caches, strict=True):
            x, scores = block(x, block_caches, positions, page_count)
            alignment_scores += scores
        indices = row_indices[: len(x), None].expand(-1, len(alignment_scores), -1)
        return x, torch.stack(alignment_scores, 1).gather(-1, indices).softmax(-1)

    def _create_int8_caches(self, block: DecoderBlock, features: Sequence[Frames]) -> BlockCaches:
        shape = len(features), self.dimensions.n_text_head
        cache = Int8KeyValueCache(*shape, max(len(each.rows) for each in features))
        for row, frames in enumerate(features):
            keys_values = block.cross_key_value.project_heads(frames.rows)
            cache.store_row(row, torch.unflatten(keys_values, 0, (2, -1)), frames.sizes)
        return PagedTokenCache(*shape), cache

    def _create_float_caches(self, block: DecoderBlock, rows: Tensor) -> BlockCaches:
        shape = len(rows), 2, self.dimensions.n_text_head, self.dimensions.n_text_ctx, HEAD_DIM
        keys_values = torch.unflatten(block.cross_key_value.project_heads(rows), 0, (2, -1))
        return FloatTokenCache(rows.new_zeros(shape)), FloatKeyValueCache(keys_values.movedim(2, 0))
