"""Unsupervised word segmentation at dissimilarity peaks, and clustering of the segments."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from lexdiar.asr import FRAMES_PER_SECOND
from lexdiar.research.clusters import fit_k_means, pool_segments
from lexdiar.transcript import Floats, Indices, Matrix

MAX_PCA_COMPONENTS = 250
MAX_PCA_ROWS = 100_000


@dataclass(frozen=True, slots=True)
class PeakSegmenter:
    window: int  # The moving average's length in frames.
    prominence: float

    def find_offsets(self, dissimilarity: Floats) -> Indices:
        """Return each segment's first frame."""
        smoothed = uniform_filter1d(dissimilarity, self.window, mode="nearest")
        return np.append(0, find_peaks(smoothed, prominence=self.prominence)[0] + 1)

    def compute_boundaries(self, offsets: Indices, frame_count: int) -> Matrix:
        """Return the boundaries in seconds, including the utterance's start and end."""
        lag = (self.window % 2 == 0) / 2  # An even window delays the peaks by half a frame.
        return np.asarray(np.r_[0, offsets[1:] - lag, frame_count] / FRAMES_PER_SECOND)


def compute_dissimilarity(frames: Floats) -> Floats:
    """Return the z-scored cosine distance from each of `frames` to the next."""
    # `sklearn.metrics` would validate and copy each utterance's frames twice to normalise them.
    norms = np.sqrt(np.einsum("ij,ij->i", frames, frames)) + 1e-9
    distances = 1 - np.einsum("ij,ij->i", frames[:-1], frames[1:]) / (norms[:-1] * norms[1:])
    if len(distances):
        distances = (distances - distances.mean()) / (distances.std() + 1e-9)
    return np.asarray(distances)


def reduce_dimensions(features: Floats) -> Floats:
    """Project `features` onto their leading principal components."""
    sample = np.ascontiguousarray(features[:: -(-len(features) // MAX_PCA_ROWS)])
    pca = PCA(min(MAX_PCA_COMPONENTS, *sample.shape), svd_solver="covariance_eigh").fit(sample)
    return np.asarray(pca.transform(features))


def cluster_segments(
    frames: Sequence[Floats], offsets: Sequence[Indices], cluster_count: int, seed: int
) -> list[Indices]:
    """Return each segment's cluster, with `cluster_count` capped at half the number of segments.

    `frames`, `offsets` and the result have one array per utterance.
    """
    means = np.concatenate(list(map(pool_segments, frames, offsets, strict=True)))
    _, clusters = fit_k_means(normalize(means), max(min(cluster_count, len(means) // 2), 1), seed)
    return np.split(clusters, np.cumsum(list(map(len, offsets)))[:-1])
