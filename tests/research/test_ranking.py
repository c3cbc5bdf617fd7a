import numpy as np
import pytest
import torch

from lexdiar.research.ranking import compute_linear_argmax


@pytest.mark.parametrize(("class_count", "width"), [(5, 7), (1500, 64), (2049, 250)])
def test_linear_argmax_matches_float_scores(rng, class_count, width):
    rows, weights = (rng.normal(size=(n, width)).astype(np.float32) for n in (1001, class_count))
    biases = rng.normal(-100, 1, class_count).astype(np.float32)
    scores = rows @ weights.T + biases
    predictions = compute_linear_argmax(
        torch.from_numpy(weights), torch.from_numpy(biases), np.split(rows, [1, 500])
    )
    score_gaps = scores.max(1) - scores[np.arange(len(rows)), predictions]
    assert (score_gaps > 1e-3).mean() < 0.01
    assert score_gaps.max() < 0.1 * scores.std()
