import numpy as np
from sklearn.linear_model import LogisticRegression

from lexdiar.research.probes import fit_probe, whiten_features


def test_probe_is_as_accurate_as_logistic_regression(rng):
    labels = rng.zipf(1.3, 9000) % 200
    features = rng.normal(size=(200, 48))[labels] * 0.5 + rng.normal(size=(9000, 48))
    features = (features @ (np.eye(48) + 0.3)).astype(np.float32)
    features = whiten_features(features - features.mean(0))
    expected = (
        LogisticRegression(max_iter=500)
        .fit(features[:7000], labels[:7000])
        .score(features[7000:], labels[7000:])
    )
    probe = fit_probe(features.__getitem__, np.arange(7000), labels)
    assert (
        probe.predict(features.__getitem__, np.arange(7000, 9000)) == labels[7000:]
    ).mean() > expected - 0.02
