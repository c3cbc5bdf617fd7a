"""Error counts that add up over files; the rate is taken last."""

from collections.abc import Sequence
from dataclasses import dataclass

import jiwer
import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import det_curve
from sklearn.metrics.cluster import contingency_matrix
from whisper.normalizers import BasicTextNormalizer, EnglishTextNormalizer

ScriptLine = tuple[str, str]  # speaker, text

_normalize_english, _normalize_basic = EnglishTextNormalizer(), BasicTextNormalizer()


@dataclass(frozen=True, slots=True)
class ErrorCounts:
    wrong: int = 0
    total: int = 0

    def __add__(self, other: ErrorCounts) -> ErrorCounts:
        return ErrorCounts(self.wrong + other.wrong, self.total + other.total)

    @property
    def percent(self) -> float:
        return 100 * self.wrong / max(self.total, 1)


def count_word_errors(reference: str, hypothesis: str) -> ErrorCounts:
    """Count word edits after Whisper's English text normalization."""
    edits = jiwer.process_words(
        _normalize_english(reference.replace("’", "'")), _normalize_english(hypothesis)
    )
    missed_count = edits.substitutions + edits.deletions
    return ErrorCounts(missed_count + edits.insertions, missed_count + edits.hits)


def align_true_speakers(script: Sequence[ScriptLine], words: Sequence[str]) -> list[str | None]:
    """Return each word's speaker in `script`, or None if it is unmatched or has several."""
    reference = [(name, token) for name, text in script for token in _normalize_basic(text).split()]
    hypothesis = [
        (index, token)
        for index, text in enumerate(words)
        for token in _normalize_basic(text).split()
    ]
    edits = jiwer.process_words(
        " ".join(token for _, token in reference), " ".join(token for _, token in hypothesis)
    )
    speakers: list[str | None] = [None] * len(words)
    for chunk in edits.alignments[0]:
        if chunk.type != "equal":
            continue
        for offset in range(chunk.hyp_end_idx - chunk.hyp_start_idx):
            speaker, _ = reference[chunk.ref_start_idx + offset]
            word_index, _ = hypothesis[chunk.hyp_start_idx + offset]
            speakers[word_index] = None if "+" in speaker else speaker
    return speakers


def count_speaker_errors(
    reference: Sequence[str | None], hypothesis: Sequence[object]
) -> ErrorCounts:
    is_error = find_misattributed_words(reference, hypothesis)
    return ErrorCounts(sum(is_error), len(is_error))


def find_misattributed_words(
    reference: Sequence[str | None], hypothesis: Sequence[object]
) -> list[bool]:
    """For each word with a reference speaker, flag an error under the best one-to-one mapping."""
    pairs = [(name, str(voice)) for name, voice in zip(reference, hypothesis, strict=True) if name]
    if not pairs:
        return []
    rows, columns = (np.unique(ids, return_inverse=True)[1] for ids in zip(*pairs, strict=True))
    counts = contingency_matrix(rows, columns)
    mapping = set(zip(*linear_sum_assignment(counts, maximize=True), strict=True))
    return [pair not in mapping for pair in zip(rows, columns, strict=True)]


def compute_equal_error_rate(scores: Sequence[float], is_target: Sequence[bool]) -> float:
    """Return the false negative rate at the threshold where the false positive rate is closest."""
    false_positive_rates, false_negative_rates, _ = det_curve(is_target, scores)
    return float(false_negative_rates[np.abs(false_negative_rates - false_positive_rates).argmin()])
