import math

import numpy as np
import pytest

from lexdiar.research.tiers import Interval
from lexdiar.research.words.metrics import (
    MatchCounts,
    compute_ned,
    match_boundaries,
    match_tokens,
    transcribe_segments,
)

WORDS = [
    Interval(0, 0.2, "SIL"),
    Interval(0.2, 0.5, "a"),
    Interval(0.5, 0.8, "b"),
    Interval(0.8, 1.2, "c"),
]


def test_boundary_and_token_scores_match_hand_calculation():
    boundaries = np.array([0, 0.22, 0.49, 0.51, 0.83, 1.2])
    # The reference is 0.2, 0.5 and 0.8. 0.51 is a duplicate, and 0.83 is outside the tolerance.
    assert (counts := match_boundaries(boundaries, WORDS)) == MatchCounts(2, 4, 3)
    # Recall is 2/3 and oversegmentation 1/3, so r1 and r2 are both sqrt(2) / 3.
    assert counts.r_value == pytest.approx(1 - math.sqrt(2) / 3)
    # Only "a" matches at both ends: precision 1/5, recall 1/3.
    assert match_tokens(boundaries, WORDS).f1 == pytest.approx(0.25)
    exact = np.array([0, 0.2, 0.5, 0.8, 1.2])
    assert match_boundaries(exact, WORDS).r_value == 1


def test_ned_matches_hand_calculation():
    cat, cap, at = ("K", "AE", "T"), ("K", "AE", "P"), ("AE", "T")
    segments = [(0, cat), (0, cap), (0, at), (0, ()), (1, at), (1, at), (2, cap)]
    assert compute_ned(segments) == pytest.approx((1 / 3 + 1 / 3 + 2 / 3 + 0) / 4)


def test_phone_must_overlap_segment_by_30_ms_or_half_its_duration():
    phones = [Interval(0, 0.13, "long"), Interval(0.13, 0.17, "short"), Interval(0.17, 0.22, "end")]
    assert transcribe_segments(np.array([0, 0.1, 0.155, 0.22]), phones) == [
        ("long",),
        ("long", "short"),
        ("end",),
    ]
