"""Mean and standard deviation features of any encoder block. The decoder is never run."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch import Tensor

from lexdiar.asr import FRAMES_PER_SECOND
from lexdiar.asr.encoder import Encoder
from lexdiar.audio.recording import Recording
from lexdiar.embedding.pooling import pool_mean_std, slice_frames
from lexdiar.pipeline.loaded_model import assign_words_to_windows
from lexdiar.transcript import Span, Vectors, Word


def pool_padded(
    encoder: Encoder, recording: Recording, spans: Sequence[Span], blocks: Sequence[int]
) -> Iterator[Vectors]:
    """Pad each span to 30 s and pool all 1,500 frames. Yields (block_count, 2 * width)."""
    for clip in recording.iter_clips(spans):
        activations = encoder.compute_hidden_states(np.pad(clip, (0, 1)), blocks)
        yield _pool_blocks([activations[block] for block in blocks])


def pool_in_context(
    encoder: Encoder, recording: Recording, spans: Sequence[Span], blocks: Sequence[int]
) -> Iterator[Vectors]:
    """Encode whole windows and pool each span's frames. Yields (block_count, 2 * width)."""
    for window, words in assign_words_to_windows(recording, [Word("", *span) for span in spans]):
        activations = encoder.compute_hidden_states(window.samples, blocks)
        for word in words:
            start, end = window.to_window_times([word.start, word.end])
            yield _pool_blocks(
                [slice_frames(activations[n], start, end, FRAMES_PER_SECOND) for n in blocks]
            )


def _pool_blocks(block_frames: Sequence[Tensor]) -> Vectors:
    return np.stack([pool_mean_std(frames).half().cpu().numpy() for frames in block_frames])
