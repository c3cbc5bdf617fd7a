"""Word discovery metrics. Counts are summed over utterances, and rates are computed last."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from lexdiar.research.tiers import SILENCE, Interval
from lexdiar.transcript import Matrix

TOLERANCE_SECONDS = 0.02
MIN_OVERLAP_SECONDS = 0.03  # Or half of the phone's duration, if that is less.
_EPSILON = 1e-6

Span = tuple[float, float]


@dataclass(frozen=True, slots=True)
class MatchCounts:
    """Spans match within a tolerance, so there are no label pairs to pass to `sklearn.metrics`."""

    matched: int = 0
    predicted: int = 0
    reference: int = 0

    def __add__(self, other: MatchCounts) -> MatchCounts:
        return MatchCounts(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def f1(self) -> float:
        return 2 * self.matched / max(self.predicted + self.reference, 1)

    @property
    def r_value(self) -> float:
        """The R-value of Räsänen, Laine and Altosaar (2009)."""
        recall = self.matched / max(self.reference, 1)
        oversegmentation = self.predicted / max(self.reference, 1) - 1
        r1 = math.hypot(1 - recall, oversegmentation)
        r2 = abs(recall - 1 - oversegmentation) / math.sqrt(2)
        return 1 - (r1 + r2) / 2


def match_boundaries(boundaries: Matrix, words: Sequence[Interval]) -> MatchCounts:
    """`boundaries` is in seconds. It includes the utterance's start and end, which are unscored."""
    times = {round(time, 3) for word in _drop_silence(words) for time in (word.start, word.end)}
    start, end = boundaries[0] + TOLERANCE_SECONDS, boundaries[-1] - TOLERANCE_SECONDS
    reference = [(time, time) for time in sorted(times) if start < time < end]
    return _match_spans([(time, time) for time in boundaries[1:-1].tolist()], reference)


def match_tokens(boundaries: Matrix, words: Sequence[Interval]) -> MatchCounts:
    predicted = list(zip(boundaries[:-1].tolist(), boundaries[1:].tolist(), strict=True))
    return _match_spans(predicted, [(word.start, word.end) for word in _drop_silence(words)])


def transcribe_segments(boundaries: Matrix, phones: Sequence[Interval]) -> list[tuple[str, ...]]:
    """Return the labels of the `phones` that overlap each segment by MIN_OVERLAP_SECONDS."""
    transcriptions: list[list[str]] = [[] for _ in boundaries[1:]]
    phones, times = _drop_silence(phones), boundaries.tolist()
    next_boundaries = np.searchsorted(boundaries, [phone.start for phone in phones], "right")
    for phone, next_boundary in zip(phones, next_boundaries.tolist(), strict=True):
        min_overlap = min(MIN_OVERLAP_SECONDS - _EPSILON, (phone.end - phone.start) / 2 + _EPSILON)
        for index in range(max(next_boundary - 1, 0), len(transcriptions)):
            overlap = min(times[index + 1], phone.end) - max(times[index], phone.start)
            if overlap <= 0:
                break
            if overlap > min_overlap:
                transcriptions[index].append(phone.label)
    return list(map(tuple, transcriptions))


def compute_ned(segments: Iterable[tuple[int, tuple[str, ...]]]) -> float:
    """Return the mean normalised edit distance (NED) over all pairs within a cluster.

    Each of `segments` is (cluster, phones). Those with no phones are ignored.
    """
    clusters: dict[int, list[tuple[str, ...]]] = defaultdict(list)
    for cluster, phones in segments:
        if phones:
            clusters[cluster].append(phones)
    pair_count = sum(len(members) * (len(members) - 1) for members in clusters.values())
    total_distance = sum(
        float(cdist(members, members, scorer=Levenshtein.normalized_distance).sum(dtype=float))
        for members in clusters.values()
        if len(members) > 1
    )
    return total_distance / pair_count if pair_count else math.nan


def _drop_silence(intervals: Sequence[Interval]) -> list[Interval]:
    return [interval for interval in intervals if interval.label != SILENCE]


def _match_spans(predicted: Sequence[Span], reference: Sequence[Span]) -> MatchCounts:
    """Match two sorted lists one to one. Both ends must agree within TOLERANCE_SECONDS."""
    match_count, index, tolerance = 0, 0, TOLERANCE_SECONDS + _EPSILON
    for start, end in reference:
        while index < len(predicted) and (
            predicted[index][0] < start - tolerance or predicted[index][1] < end - tolerance
        ):
            index += 1
        if (
            index < len(predicted)
            and predicted[index][0] <= start + tolerance
            and predicted[index][1] <= end + tolerance
        ):
            match_count, index = match_count + 1, index + 1
    return MatchCounts(match_count, len(predicted), len(reference))
