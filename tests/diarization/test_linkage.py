import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from lexdiar.diarization.linkage import compute_linkage


def test_linkage_with_equal_weights_matches_scipy():
    distances = pdist(np.random.default_rng(0).normal(size=(50, 4)))
    heights = [-merge.similarity for merge in compute_linkage(-squareform(distances), np.ones(50))]
    assert heights == pytest.approx(linkage(distances, "average")[:, 2])
