import numpy as np
import pytest
from sklearn.cluster import KMeans

from lexdiar.research.clusters import MAX_ITERATIONS, fit_k_means


@pytest.mark.parametrize(("cluster_count", "min_agreement"), [(1, 1), (40, 1), (1600, 0.99)])
def test_k_means_matches_scikit_learn(rng, cluster_count, min_agreement):
    rows = rng.normal(size=(6000, 30)).astype(np.float32)
    expected = KMeans(
        cluster_count, init="random", n_init=1, max_iter=MAX_ITERATIONS, random_state=3
    ).fit(rows)
    centroids, labels = fit_k_means(rows, cluster_count, 3)
    assert (labels == expected.labels_).mean() >= min_agreement
    assert np.square(rows - centroids[labels]).sum() == pytest.approx(expected.inertia_, rel=2e-3)


def test_duplicate_rows_leave_centroids_finite():
    centroids, labels = fit_k_means(rows := np.eye(3, dtype=np.float32).repeat(4, 0), 20, 0)
    assert np.isfinite(centroids).all()
    assert np.allclose(centroids[labels], rows)
