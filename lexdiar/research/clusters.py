"""k-means clustering and mean pooling."""

import numpy as np
import torch
from scipy import sparse

from lexdiar.research.ranking import compute_linear_argmax
from lexdiar.transcript import Floats, Indices

MAX_ITERATIONS = 10
BATCH_SIZE = 450


def fit_k_means(vectors: Floats, cluster_count: int, seed: int) -> tuple[Floats, Indices]:
    """Return the centroids and the cluster label of each of `vectors`.

    The iterations are those of scikit-learn's `KMeans(init="random")`, with fewer distances.
    """
    # With thousands of clusters, k-means++ initialisation would take longer than all iterations.
    count = len(vectors)
    uniform, cluster_count = np.full(count, 1 / count), min(cluster_count, count)
    centroids = vectors[np.random.RandomState(seed).choice(count, cluster_count, False, uniform)]
    labels = find_nearest_centroids(centroids, vectors)
    for _ in range(MAX_ITERATIONS):
        previous, centroids = centroids, _compute_label_means(vectors, labels, cluster_count)
        empty = np.bincount(labels, minlength=cluster_count) == 0
        centroids[empty] = previous[empty]
        if not (moved := (centroids != previous).any(1)).any():
            break
        stale, stable = np.flatnonzero(moved[labels]), np.flatnonzero(~moved[labels])
        labels[stale] = find_nearest_centroids(centroids, vectors[stale])
        # A vector whose centroid did not move can be reassigned only to a centroid that did.
        if len(subset := vectors[stable]):
            candidates = np.flatnonzero(moved)[find_nearest_centroids(centroids[moved], subset)]
            current_distances = _compute_squared_distances(subset, centroids[labels[stable]])
            closer = _compute_squared_distances(subset, centroids[candidates]) < current_distances
            labels[stable[closer]] = candidates[closer]
    return centroids, labels


def find_nearest_centroids(centroids: Floats, vectors: Floats) -> Indices:
    """Like `sklearn.metrics.pairwise_distances_argmin`, but with the faster int8 shortlist."""
    batches = (vectors[start : start + BATCH_SIZE] for start in range(0, len(vectors), BATCH_SIZE))
    weights = torch.from_numpy(centroids)
    return compute_linear_argmax(weights, -weights.square().sum(1) / 2, batches)


def pool_segments(frames: Floats, offsets: Indices) -> Floats:
    """Return the mean of `frames[offsets[i] : offsets[i + 1]]` for each segment `i`."""
    labels = np.repeat(np.arange(len(offsets)), np.diff(offsets, append=len(frames)))
    return _compute_label_means(frames, labels, len(offsets))


def _compute_label_means(vectors: Floats, labels: Indices, label_count: int) -> Floats:
    weights = (1 / np.bincount(labels)[labels]).astype(vectors.dtype)
    indptr, shape = np.arange(len(vectors) + 1), (label_count, len(vectors))
    return np.asarray(sparse.csc_array((weights, labels, indptr), shape) @ vectors)


def _compute_squared_distances(left: Floats, right: Floats) -> Floats:
    differences = left - right
    return np.asarray(np.einsum("ij,ij->i", differences, differences))
