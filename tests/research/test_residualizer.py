import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from lexdiar.voice.residualizer import Residualizer


@pytest.mark.parametrize("alpha", [0.001, 3.0])
def test_residualizer_matches_ridge_on_one_hot_codes(rng, alpha):
    features, codes, train_mask = (
        rng.normal(size=(60, 5)),
        rng.integers(0, 9, 60),
        np.arange(60) < 40,
    )
    one_hot = np.eye(9)[codes]
    expected = features - Ridge(alpha, fit_intercept=False).fit(
        one_hot[:40], features[:40]
    ).predict(one_hot)
    for inputs in ((features, codes), (features, sparse.csr_matrix(one_hot))):
        pipeline = make_pipeline(clone(Residualizer(alpha))).fit(
            inputs, residualizer__where=train_mask
        )
        assert np.allclose(pipeline.transform(inputs), expected)


def test_alpha_search_shrinks_noise_and_keeps_signal(rng):
    codes, noise = np.arange(300) % 100, rng.normal(size=(300, 8))
    assert Residualizer([1, 0.001]).fit((noise, codes)).alpha_ == 1
    assert Residualizer([1, 0.001]).fit((0.01 * noise + noise[codes], codes)).alpha_ == 0.001
