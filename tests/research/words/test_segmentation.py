import numpy as np

from lexdiar.research.words.metrics import compute_ned
from lexdiar.research.words.segmentation import (
    PeakSegmenter,
    cluster_segments,
    compute_dissimilarity,
)


def test_synthetic_words_are_segmented_and_clustered(rng):
    words = np.cumsum(rng.integers(1, 8, 120)) % 8  # No word repeats consecutively.
    lengths = rng.integers(8, 20, 120)
    frames = rng.normal(size=(8, 64))[words].repeat(lengths, 0) + 0.3 * rng.normal(
        size=(lengths.sum(), 64)
    )
    offsets = PeakSegmenter(1, 1.0).find_offsets(compute_dissimilarity(frames))
    assert offsets.tolist() == (np.cumsum(lengths) - lengths).tolist()
    [clusters] = cluster_segments([frames], [offsets], 40, 0)
    assert compute_ned(zip(clusters, [(word,) for word in words], strict=True)) < 0.02
