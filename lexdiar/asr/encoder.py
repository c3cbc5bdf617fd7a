"""Whisper's audio encoder, with access to the hidden states of any block."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched, islice
from math import ceil

import numpy as np
import torch
import whisper
from torch import Tensor
from torch.nn import functional

from lexdiar.asr import FRAMES_PER_SECOND
from lexdiar.asr.backend import Backend
from lexdiar.asr.checkpoint import Checkpoint
from lexdiar.asr.kernels.attention import Int8KeyValueCache, compute_attention
from lexdiar.asr.layers import TransformerBlock, open_weights
from lexdiar.asr.merging import Frames, merge_padding, merge_similar
from lexdiar.audio import Samples
from lexdiar.audio.windows import Window

# Whisper does not normalise its input, so a window with a lower peak is amplified to this.
MIN_PEAK_AMPLITUDE = 0.1
GPU_BATCH_WINDOWS = 8  # enough to saturate a GPU


@dataclass(frozen=True, slots=True)
class EncodedWindow:
    window: Window
    audio_features: Frames
    voice_frames: Frames  # the hidden states of the model's voice block
    is_merged: bool = False  # in its audio, and not only in its padding

    @property
    def frame_count(self) -> int:
        """The number of 20 ms frames that are not padding."""
        return int(self.window.duration * FRAMES_PER_SECOND)


class Encoder:
    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        self._backend, self._model = backend, checkpoint.model
        self._mel_count = checkpoint.dimensions.n_mels
        with open_weights(checkpoint, backend, "encoder") as loader:
            # With their strides.
            self._convolutions = (loader.load_linear("conv1"), 1), (loader.load_linear("conv2"), 2)
            self._positional_embedding = loader.load_tensor("positional_embedding")
            self._blocks = [
                TransformerBlock(loader.with_prefix(f"blocks.{index}"))
                for index in range(self._model.encoder_blocks)
            ]
            self._norm = loader.load_layer_norm("ln_post")

    @torch.inference_mode()
    def encode_windows(
        self, windows: Iterable[Window], merges: bool = False
    ) -> list[EncodedWindow]:
        """With int8, the padding is merged; with `merges`, so are similar frames of the audio."""
        if self._backend.int8:
            schedule = dict(self._model.merge_schedule if merges else ())
            return [self._encode_merged(window, schedule) for window in windows]
        batch_size = 1 if self._backend.device.type == "cpu" else GPU_BATCH_WINDOWS
        return [
            each for batch in batched(windows, batch_size) for each in self._encode_batch(batch)
        ]

    @torch.inference_mode()
    def compute_hidden_states(self, samples: Samples, blocks: Collection[int]) -> dict[int, Tensor]:
        """Return the unmerged (1500, width) hidden states of `blocks`. Later blocks do not run.

        Blocks are numbered from 1; 0 is the convolutions' output.
        """
        hidden_states = islice(self._iter_hidden_states([samples]), max(blocks) + 1)
        return {block: x[0] for block, x in enumerate(hidden_states) if block in blocks}

    @torch.inference_mode()
    def compute_voice_frames(self, window: Window) -> Tensor:
        """Return the expanded `voice_frames` of `encode_windows`. Later blocks do not run."""
        block = self._model.voice_block
        if not self._backend.int8:
            return self.compute_hidden_states(window.samples, [block])[block]
        states = self._iter_merged_states(window, dict(self._model.merge_schedule))
        return next(islice(states, block - 1, None)).expand()

    def _encode_merged(self, window: Window, schedule: Mapping[int, float]) -> EncodedWindow:
        for number, frames in enumerate(self._iter_merged_states(window, schedule), 1):
            if number == self._model.voice_block:
                voice_frames = frames
        features = Frames(self._normalize(frames.rows), frames.sizes)
        return EncodedWindow(window, features, voice_frames, is_merged=bool(schedule))

    def _iter_merged_states(
        self, window: Window, schedule: Mapping[int, float]
    ) -> Iterator[Frames]:
        """Yield the output of each block."""
        x = self._convolve([window.samples])[0] + self._positional_embedding
        audio_frame_count = ceil(window.duration * FRAMES_PER_SECOND)
        frames = merge_padding(Frames(x, self._create_unit_sizes()), audio_frame_count)
        first_row_count = len(frames.rows)
        for number, block in enumerate(self._blocks, 1):
            x = self._run_block(block, frames.rows[None], frames.sizes)[0]
            yield (frames := Frames(x, frames.sizes))
            if number in schedule:
                merged_count = int((1 - schedule[number]) * audio_frame_count)
                frames = merge_similar(frames, first_row_count - merged_count)

    def _encode_batch(self, windows: Sequence[Window]) -> list[EncodedWindow]:
        for number, x in enumerate(self._iter_hidden_states([each.samples for each in windows])):
            if number == self._model.voice_block:
                voice_states = x
        sizes = self._create_unit_sizes()
        return [
            EncodedWindow(window, Frames(features, sizes), Frames(voice, sizes))
            for window, features, voice in zip(
                windows, self._normalize(x), voice_states, strict=True
            )
        ]

    def _iter_hidden_states(self, batch: Sequence[Samples]) -> Iterator[Tensor]:
        yield (x := self._convolve(batch))
        x = x + self._positional_embedding
        for block in self._blocks:
            yield (x := self._run_block(block, x, self._create_unit_sizes()))

    def _convolve(self, batch: Sequence[Samples]) -> Tensor:
        """Return (batch, 1500, width) frames."""
        x = self._backend.copy_to_device(torch.stack([self._compute_mel(each).T for each in batch]))
        for layer, stride in self._convolutions:
            padded = functional.pad(x, (0, 0, 1, 1))
            taps = [padded[:, offset : offset + x.shape[1] : stride] for offset in range(3)]
            x = layer(torch.cat(taps, -1), gelu=True)
        return x

    def _compute_mel(self, samples: Samples) -> Tensor:
        gain = max(1.0, MIN_PEAK_AMPLITUDE / max(float(np.abs(samples).max()), 1e-5))
        device = self._backend.device if self._backend.device.type == "cuda" else None
        padded = whisper.pad_or_trim(samples * gain)
        mel: Tensor = whisper.log_mel_spectrogram(padded, self._mel_count, device=device)
        return mel

    def _run_block(self, block: TransformerBlock, x: Tensor, sizes: Tensor) -> Tensor:
        qkv = block.project_qkv(x)
        if self._backend.int8:
            cache = Int8KeyValueCache(*qkv.shape[1:4])
            cache.store_row(0, qkv[1:, 0], sizes)
            context, _ = cache.compute_attention(qkv[0])
        else:
            context = compute_attention(qkv[0], qkv[1], qkv[2])
        return block.add_mlp(block.add_attention(x, context))

    def _normalize(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], self._norm[0], self._norm[1])

    def _create_unit_sizes(self) -> Tensor:
        return torch.ones(len(self._positional_embedding), dtype=torch.int64)
