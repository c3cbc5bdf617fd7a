import random

import numpy as np
import pytest

from lexdiar.labels.alignment import align_words


@pytest.mark.parametrize(("seed", "word_count"), [*((seed, 600) for seed in range(8)), (0, 30_000)])
def test_excerpt_with_substitutions_aligns_at_its_offset(seed, word_count):
    rng = random.Random(seed)
    recognized_words = [f"w{int(rng.paretovariate(0.3))}" for _ in range(word_count)]
    offset = rng.randrange(word_count // 3)
    reference_words = [
        word if rng.random() > 0.1 else "other"
        for word in recognized_words[offset : offset + word_count // 2]
    ]
    reference_indices = align_words(reference_words, recognized_words).reference_indices
    matched_indices = np.flatnonzero(reference_indices >= 0)
    assert len(matched_indices) > 0.8 * len(reference_words)
    assert (
        np.abs(reference_indices[matched_indices] + offset - matched_indices) <= 2
    ).mean() > 0.98
