"""Who says each of an episode's doubtful lines, given what the whole show knows of its speakers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lexdiar.identification.examples import Subsegments
from lexdiar.identification.linking import UNNAMED
from lexdiar.identification.profiles import DoubtfulLines
from lexdiar.identification.statistics import SpeechStatistics
from lexdiar.identification.verification import Verifier
from lexdiar.transcript import Indices, Matrix

# Tuned on the tuning shows (benchmarks/). The weights convert their terms to logits.
EPISODE_WEIGHT = 0.8  # on the log posterior from diarization
MIN_POSTERIOR = 1e-4
LLR_WEIGHT = 1.0
SVM_WEIGHT = 1.0
OTHER_PERSON_LOGIT = -6.0  # for a known person who has no voice in the episode
MAX_OTHER_PERSON_LLR = -3.0  # between that person and the line's present speaker
STRANGER_LOGIT = -3.0  # for someone who has no voice in the episode and no name
GREETED_LOGIT = -5.0  # for Anna, of the line "Hi Anna"

# Maps lines to (line_count, person_count) logits.
LineClassifier = Callable[[Subsegments], Matrix]


@dataclass(frozen=True, slots=True)
class Candidates:
    """The episode's speakers, and after them the known people who are not among those."""

    voice_candidates: Indices  # for each of the episode's voices
    people: Indices  # for each candidate: its person, or UNNAMED
    statistics: SpeechStatistics  # of each candidate, from the whole show
    voice_weights: Matrix  # (voice_count, 2): the factor on a voice's lines in `statistics`


def compute_line_posteriors(
    doubtful: DoubtfulLines,
    statistics: SpeechStatistics,
    candidates: Candidates,
    verifier: Verifier,
    classify: LineClassifier,
    greeted_people: Indices,
) -> Matrix:
    """Return (line_count, candidate_count) probabilities. The remainder of a row is a stranger's.

    `statistics` and `greeted_people` have one row for each line.
    """
    count, rows = len(candidates.people), np.arange(len(doubtful.voices))
    own = candidates.voice_candidates[doubtful.voices]
    llrs = verifier.score_all(lines := statistics.limit_to_episode(), candidates.statistics)
    contributions = statistics.scale(candidates.voice_weights[doubtful.voices])
    llrs[rows, own] = verifier.score_pairs(lines, candidates.statistics.take(own) - contributions)
    membership = candidates.voice_candidates[:, None] == np.arange(count)
    priors = EPISODE_WEIGHT * np.log(np.maximum(doubtful.posteriors @ membership, MIN_POSTERIOR))
    logits = LLR_WEIGHT * llrs + np.where(membership.any(0), priors, OTHER_PERSON_LOGIT)
    # Lines that were labelled as someone new may be this very speaker's, and then prove nothing.
    own_llrs = verifier.score_all(candidates.statistics, candidates.statistics)[own]
    logits[(own_llrs > MAX_OTHER_PERSON_LLR) & ~membership.any(0)] = -np.inf
    is_greeted = (greeted_people[:, None] == candidates.people) & (candidates.people != UNNAMED)
    logits += GREETED_LOGIT * is_greeted
    logits = np.column_stack([logits, np.full(len(rows), STRANGER_LOGIT)])
    posteriors = _apply_softmax(logits)[:, :-1]
    if len(named := np.flatnonzero((candidates.people != UNNAMED) & membership.any(0))) > 1:
        # The SVM has seen no stranger, so it only divides up the share of the people who are here.
        svm_logits = classify(doubtful.lines)[:, candidates.people[named]]
        shares = _apply_softmax(logits[:, named] + SVM_WEIGHT * svm_logits)
        posteriors[:, named] = shares * posteriors[:, named].sum(1, keepdims=True)
    return posteriors


def _apply_softmax(logits: Matrix) -> Matrix:
    weights = np.exp(logits - logits.max(1, keepdims=True))
    return np.asarray(weights / weights.sum(1, keepdims=True))
