import numpy as np
import pytest

from lexdiar.research.probes import whiten_features
from lexdiar.research.words.probing import Condition, cross_validate
from lexdiar.research.words.units import FrameLabels


@pytest.mark.parametrize(("word_scale", "survives"), [(0, False), (1, True)])
def test_word_accuracy_survives_residualization_only_with_word_signal(rng, word_scale, survives):
    words = rng.integers(0, 30, 6000)
    phones = rng.integers(0, 20, (30, 3))[words, rng.integers(0, 3, 6000)]
    features = rng.normal(size=(20, 64))[phones] + word_scale * rng.normal(size=(30, 64))[words]
    features = (features + rng.normal(size=features.shape)).astype(np.float32)
    features, ones = whiten_features(features - features.mean(0)), np.ones(6000, int)
    labels = FrameLabels({"word": words, "phoneme": phones}, {}, ones, ones > 0)

    def compute_accuracy(*condition):
        rows = cross_validate(features, labels, np.arange(6000) % 2, Condition(*condition))
        return np.mean([row["accuracy"] for row in rows if row["length"] == "all"])

    assert compute_accuracy("phoneme") > 0.95
    assert compute_accuracy("word") > 0.2
    assert (
        compute_accuracy("word", "phoneme") > 0.95
        if survives
        else compute_accuracy("word", "phoneme") < 0.06
    )
