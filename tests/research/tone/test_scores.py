import numpy as np
import pytest
from sklearn.metrics import f1_score

from lexdiar.research.tone.scores import compute_balanced_weights, compute_weighted_f1


def test_weighted_f1_matches_scikit_learn(rng):
    (y_true, y_pred), weights = rng.integers(0, 5, (2, 200)), rng.random(200)
    assert compute_weighted_f1(y_true, y_pred, weights) == pytest.approx(
        f1_score(y_true, y_pred, average="weighted", sample_weight=weights)
    )


def test_balanced_weights_make_vowel_uninformative_of_tone():
    vowels, tones = (
        np.repeat([0, 0, 1, 1, 2], [45, 5, 10, 40, 9]),
        np.repeat([0, 1, 0, 1, 0], [45, 5, 10, 40, 9]),
    )
    assert compute_weighted_f1(
        tones, vowels % 2, compute_balanced_weights(vowels, tones)
    ) == pytest.approx(0.5)
