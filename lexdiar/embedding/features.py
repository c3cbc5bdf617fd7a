"""Word embeddings and segment features, from a window's words and hidden states."""

from collections.abc import Sequence

import torch
from torch import Tensor

from lexdiar.asr import FRAMES_PER_SECOND
from lexdiar.audio.windows import Window
from lexdiar.embedding.head import EmbeddingHead
from lexdiar.embedding.pooling import STEPS_PER_SECOND, pool_mean_std, pool_steps, slice_frames
from lexdiar.text.sentences import split_segments
from lexdiar.transcript import Segment, Transcript, Word, concatenate_transcripts


@torch.inference_mode()
def extract_embeddings(
    window: Window, words: Sequence[Word], frames: Tensor, head: EmbeddingHead
) -> Transcript:
    """`frames` is the voice block's (1500, width) hidden states for `window`."""
    if not words:
        return concatenate_transcripts([])

    def slice_spans(rows: Tensor, spans: Sequence[Word | Segment], rate: int) -> list[Tensor]:
        times = window.to_window_times([(span.start, span.end) for span in spans])
        return [slice_frames(rows, start, end, rate) for start, end in times.tolist()]

    segments = split_segments(words)
    steps = head(pool_steps(frames).to(head.direct.weight.device)[None])[0].cpu() / STEPS_PER_SECOND
    embeddings = torch.stack([each.sum(0) for each in slice_spans(steps, words, STEPS_PER_SECOND)])
    features = torch.stack(
        list(map(pool_mean_std, slice_spans(frames, segments, FRAMES_PER_SECOND)))
    )
    return Transcript.from_segments(
        segments, embeddings.half().numpy(), features.half().cpu().numpy()
    )
