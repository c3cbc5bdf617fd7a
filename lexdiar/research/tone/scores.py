"""Weighted F1, with a confidence interval from bootstrapping the test utterances."""

import numpy as np
from sklearn.metrics.cluster import contingency_matrix

from lexdiar.transcript import Indices, Matrix

RESAMPLE_COUNT = 200
MIN_PAIR_COUNT = 5  # A rarer (vowel, tone) pair would get too much weight, so it gets none.


def compute_weighted_f1(y_true: Indices, y_pred: Indices, weights: Matrix) -> float:
    """Return `sklearn.metrics.f1_score(..., average="weighted", sample_weight=weights)`."""
    # The bootstrap calls this RESAMPLE_COUNT times per table row, and the input validation in
    # `f1_score` is much slower than three `bincount` calls.
    class_count = max(y_true.max(), y_pred.max()) + 1
    support = np.bincount(y_true, weights, class_count)
    predicted = np.bincount(y_pred, weights, class_count)
    true_positives = np.bincount(y_true, weights * (y_true == y_pred), class_count)
    weighted_scores = support * 2 * true_positives / (support + predicted + 1e-12)
    return float(weighted_scores.sum() / (support.sum() + 1e-12))


def compute_balanced_weights(vowels: Indices, tones: Indices) -> Matrix:
    """Return sample weights that give each tone of a vowel an equal total weight.

    The vowel then does not predict the tone. A vowel with only one tone has weight 0.
    """
    vowels, tones = (np.unique(labels, return_inverse=True)[1] for labels in (vowels, tones))
    counts = contingency_matrix(vowels, tones)
    counts[counts < MIN_PAIR_COUNT] = 0
    tones_per_vowel = np.count_nonzero(counts, 1)[:, None]
    weights = counts.sum(1, keepdims=True) / np.maximum(tones_per_vowel * counts, 1)
    return np.asarray((weights * (counts > 0) * (tones_per_vowel > 1))[vowels, tones])


def bootstrap_f1(
    y_true: Indices, y_pred: Indices, weights: Matrix, utterance_indices: Indices, seed: int
) -> dict[str, float]:
    """Return the columns `vowels`, `f1`, and `low` and `high` (its 95% percentile interval)."""
    utterances, inverse = np.unique(utterance_indices, return_inverse=True)
    resamples = np.random.default_rng(seed).multinomial(
        len(utterances), np.ones(len(utterances)) / len(utterances), RESAMPLE_COUNT
    )
    low, high = np.quantile(
        [compute_weighted_f1(y_true, y_pred, weights * counts[inverse]) for counts in resamples],
        [0.025, 0.975],
    )
    scores = {"f1": compute_weighted_f1(y_true, y_pred, weights), "low": low, "high": high}
    return {"vowels": int(np.count_nonzero(weights))} | {
        name: round(float(score), 4) for name, score in scores.items()
    }
