"""Frame quantization methods. Each divides its `size` equally among its codebooks."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from lexdiar.asr import FRAMES_PER_SECOND
from lexdiar.research.clusters import find_nearest_centroids, fit_k_means, pool_segments
from lexdiar.research.tone.neural import fit_autoencoder
from lexdiar.research.tone.speech import SpeechIndex
from lexdiar.transcript import Floats, Indices, Mask

MAX_TRAIN_ROWS = 20_000  # For each k-means codebook.


@dataclass(frozen=True, slots=True)
class Reconstruction:
    """The vowels' features, decoded from their codes."""

    vectors: Floats  # One row per vowel if `pooled`, otherwise one per vowel frame.
    pooled: bool
    bits_per_second: float | None = None  # Per second of speech; None if not quantized.


class Quantizer:
    """Codebooks are fitted only on the frames in `train_mask`."""

    def __init__(self, features: Floats, speech: SpeechIndex, train_mask: Mask, seed: int) -> None:
        self._features, self._speech, self._seed = features, speech, seed
        self._train_mask, self._vowel_rows = train_mask, speech.vowel_rows
        self._train_rows = self._sample_rows(np.flatnonzero(train_mask))

    def get_continuous_frames(self, _size: int) -> Reconstruction:
        return Reconstruction(self._features[self._vowel_rows], pooled=False)

    def get_continuous_pooled(self, _size: int) -> Reconstruction:
        return Reconstruction(self._means["phones"][self._speech.is_vowel], pooled=True)

    def quantize_frames(self, size: int) -> Reconstruction:
        quantize = self._fit_codebook(self._features[self._train_rows], size)
        vectors = quantize(self._features[self._vowel_rows])
        return Reconstruction(vectors, False, self._compute_bit_rate(size, "frames"))

    def quantize_pooled(self, size: int) -> Reconstruction:
        vectors = self._quantize_level("phones", self._means["phones"], size)[self._speech.is_vowel]
        return Reconstruction(vectors, True, self._compute_bit_rate(size, "phones"))

    def quantize_all_levels(self, size: int) -> Reconstruction:
        """Reconstruct a frame as the mean of its frame, phone, word and utterance centroids."""
        codebook_count = len(self._means) + 1
        size //= codebook_count
        vectors = self.quantize_frames(size).vectors
        for level, means in self._means.items():
            segment_indices = self._speech.compute_segment_indices(level)[self._vowel_rows]
            vectors += self._quantize_level(level, means, size)[segment_indices]
        vectors /= codebook_count
        return Reconstruction(vectors, False, self._compute_bit_rate(size, "frames", *self._means))

    def quantize_residual_frames(self, size: int) -> Reconstruction:
        size //= 2
        phone_centroids = self._quantize_level("phones", self._means["phones"], size)
        phone_indices, train_rows = self._speech.compute_segment_indices(), self._train_rows
        quantize = self._fit_codebook(
            self._features[train_rows] - phone_centroids[phone_indices[train_rows]], size
        )
        coarse = phone_centroids[phone_indices[self._vowel_rows]]
        vectors = coarse + quantize(self._features[self._vowel_rows] - coarse)
        return Reconstruction(vectors, False, self._compute_bit_rate(size, "phones", "frames"))

    def quantize_residual_pooled(self, size: int) -> Reconstruction:
        size //= 2
        coarse = self._quantize_level("phones", self._means["phones"], size)
        residual = self._quantize_level("phones", self._means["phones"] - coarse, size)
        vectors = (coarse + residual)[self._speech.is_vowel]
        return Reconstruction(vectors, True, self._compute_bit_rate(size, "phones", "phones"))

    def quantize_with_autoencoder(self, size: int, codebook_count: int) -> Reconstruction:
        size //= codebook_count
        reconstruct_frames = fit_autoencoder(
            self._features, np.flatnonzero(self._train_mask), size, codebook_count, self._seed
        )
        bit_rate = self._compute_bit_rate(size, *["frames"] * codebook_count)
        return Reconstruction(reconstruct_frames(self._features[self._vowel_rows]), False, bit_rate)

    @cached_property
    def _means(self) -> dict[str, Floats]:
        """The (segment_count, width) mean-pooled features at each level."""
        return {
            level: pool_segments(self._features, offsets)
            for level, offsets in self._speech.offsets.items()
        }

    def _quantize_level(self, level: str, vectors: Floats, size: int) -> Floats:
        """Replace `vectors`, one per segment of `level`, with their nearest centroids."""
        train_segments = np.flatnonzero(self._train_mask[self._speech.offsets[level]])
        return self._fit_codebook(vectors[self._sample_rows(train_segments)], size)(vectors)

    def _fit_codebook(self, train_vectors: Floats, size: int) -> Callable[[Floats], Floats]:
        centroids, _ = fit_k_means(train_vectors, size, self._seed)
        return lambda vectors: centroids[find_nearest_centroids(centroids, vectors)]

    def _sample_rows(self, rows: Indices) -> Indices:
        return np.sort(np.random.default_rng(self._seed).permutation(rows)[:MAX_TRAIN_ROWS])

    def _compute_bit_rate(self, size: int, *levels: str) -> float:
        """Return bits per second of speech, with a codebook of `size` at each of `levels`."""
        frame_count = len(self._features)
        code_count = sum(
            frame_count if level == "frames" else len(self._speech.offsets[level])
            for level in levels
        )
        return round(math.log2(size) * code_count * FRAMES_PER_SECOND / frame_count, 1)


CONTINUOUS_METHODS: dict[str, Callable[[Quantizer, int], Reconstruction]] = {
    "continuous-frames": Quantizer.get_continuous_frames,
    "continuous-pooled": Quantizer.get_continuous_pooled,
}
DISCRETE_METHODS: dict[str, Callable[[Quantizer, int], Reconstruction]] = {
    "k-means-frames": Quantizer.quantize_frames,
    "k-means-pooled": Quantizer.quantize_pooled,
    "variant": Quantizer.quantize_all_levels,
    "vq": partial(Quantizer.quantize_with_autoencoder, codebook_count=1),
    "rvq-2": partial(Quantizer.quantize_with_autoencoder, codebook_count=2),
    "rvq-4": partial(Quantizer.quantize_with_autoencoder, codebook_count=4),
    "residual-frames": Quantizer.quantize_residual_frames,
    "residual-pooled": Quantizer.quantize_residual_pooled,
}
