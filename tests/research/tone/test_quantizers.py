import math

import numpy as np
import pytest

from lexdiar.research.tone.classifiers import fit_predict_logistic, fit_predict_lstm
from lexdiar.research.tone.quantizers import DISCRETE_METHODS, Quantizer
from lexdiar.research.tone.speech import SpeechIndex


@pytest.fixture
def tone_dataset(rng):
    """Four-frame vowels, whose phone signal has 5 times the amplitude of their tone signal."""
    targets = np.array([rng.integers(0, 12, 1200), rng.integers(0, 4, 1200)])
    vowels = rng.normal(size=(12, 32))[targets[0]] + 0.2 * rng.normal(size=(4, 32))[targets[1]]
    features = (vowels.repeat(4, 0) + 0.1 * rng.normal(size=(4800, 32))).astype(np.float32)
    offsets = {"phones": np.arange(0, 4800, 4), "utterances": np.arange(0, 4800, 40)}
    speech = SpeechIndex(np.arange(4800), offsets, np.ones(1200, bool), *targets)
    return Quantizer(features, speech, np.arange(4800) < 4000, 0), targets, np.arange(1200) < 1000


def test_k_means_loses_weak_tone_and_residual_codebook_recovers_it(tone_dataset):
    quantizer, targets, train_mask = tone_dataset

    def compute_accuracies(output):
        predictions = (
            fit_predict_logistic(output.vectors, targets, train_mask)
            if output.pooled
            else fit_predict_lstm(output.vectors, np.full(1200, 4), targets, train_mask, 0)
        )
        return (predictions == targets[:, ~train_mask]).mean(1)

    assert compute_accuracies(quantizer.get_continuous_frames(0)).min() > 0.95
    phone_accuracy, tone_accuracy = compute_accuracies(quantizer.quantize_pooled(32))
    assert phone_accuracy > 0.85 > tone_accuracy
    assert compute_accuracies(quantizer.quantize_residual_pooled(32))[1] > tone_accuracy + 0.1


@pytest.mark.parametrize(
    ("method", "expected_bit_rate"),
    # 50 frames, 12.5 phones and 1.25 utterances a second
    [
        ("k-means-frames", 50 * math.log2(48)),
        ("variant", 63.75 * 4),
        ("residual-frames", 62.5 * math.log2(24)),
        ("vq", 50 * math.log2(48)),
        ("rvq-4", 200 * math.log2(12)),
    ],
)
def test_quantizers_reconstruct_features_at_expected_bit_rate(
    tone_dataset, method, expected_bit_rate
):
    output, original = (
        DISCRETE_METHODS[method](tone_dataset[0], 48),
        tone_dataset[0].get_continuous_frames(0).vectors,
    )
    assert output.bits_per_second == pytest.approx(expected_bit_rate, abs=0.1)
    assert np.corrcoef(output.vectors.ravel(), original.ravel())[0, 1] > 0.8
