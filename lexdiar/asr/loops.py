"""Detection of decoding loops, from where in the audio the decoder attends.

The text alone cannot tell a loop from a retake or a chant. Speech that really repeats is attended
to at a later time on each repetition, whereas a loop returns to the same audio.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from lexdiar.asr import FRAMES_PER_SECOND
from lexdiar.transcript import Matrix, Word

NGRAM_TOKENS = 3
# Under the fastest speech, in scripts that take several tokens for a character too.
MIN_SECONDS_PER_TOKEN = 0.03
# A loop is at least `MIN_STALLED_TOKENS` of the last `LOOP_SPAN_TOKENS`.
LOOP_SPAN_TOKENS = 24
MIN_STALLED_TOKENS = 18
MAX_PHRASE_WORDS = 20
MIN_SECONDS_PER_CHARACTER = 0.015  # a quarter of ordinary speech


def compute_attended_times(cross_attention: Sequence[Tensor], frame_count: int) -> Matrix:
    """Return the window time of each step: the median over heads of the attention's peak."""
    peaks = torch.stack(list(cross_attention))[..., :frame_count].argmax(-1).cpu()
    return np.asarray(peaks.median(-1).values.double().numpy() / FRAMES_PER_SECOND)


def find_loop(
    tokens: Sequence[int], cross_attention: Sequence[Tensor], frame_count: int
) -> int | None:
    """If `tokens` end in a loop, return the index of the first token with no time of its own."""
    ngrams = list(zip(*(tokens[offset:] for offset in range(NGRAM_TOKENS)), strict=False))
    if len(ngrams) - len(set(ngrams)) < MIN_STALLED_TOKENS:
        return None
    times = compute_attended_times(cross_attention, frame_count)[1:]  # of each middle token
    latest: dict[tuple[int, ...], tuple[int, float]] = {}  # index, and the greatest time so far
    is_stalled = np.zeros(len(ngrams), bool)
    for index, ngram in enumerate(ngrams):
        previous_index, previous_time = latest.get(ngram, (index, -np.inf))
        min_time = previous_time + MIN_SECONDS_PER_TOKEN * (index - previous_index)
        is_stalled[index] = times[index] < min_time
        latest[ngram] = index, max(times[index], previous_time)
    if is_stalled[-LOOP_SPAN_TOKENS:].sum() < MIN_STALLED_TOKENS:
        return None
    # The loop is the suffix in which stalled tokens most outnumber the others.
    surplus = np.cumsum(np.where(is_stalled, 1, -1)[::-1])
    index = len(ngrams) - 1 - int(surplus.argmax())
    # The attention lags as it jumps back, so the loop's first token may not look stalled.
    is_new = [ngrams.index(ngrams[each]) == each for each in range(max(index - 2, 0), index)]
    return index - (is_new == [True, False])


def remove_timeless_repeats[T: Word](words: Sequence[T]) -> list[T]:
    """Drop each copy of a repeated phrase that is too short to have been spoken."""
    kept, texts = list(words), [fold_text(word) for word in words]
    for length in range(2, MAX_PHRASE_WORDS + 1):
        for first in reversed(range(len(kept) - length + 1)):
            phrase, stop = texts[first : first + length], first + length
            neighbours = texts[max(first - length, 0) : first], texts[stop : stop + length]
            if len(phrase) == length and phrase in neighbours:
                seconds = kept[stop - 1].end - kept[first].start
                if seconds < MIN_SECONDS_PER_CHARACTER * len(" ".join(phrase)):
                    del kept[first:stop], texts[first:stop]
    return kept


def fold_text(word: Word) -> str:
    return "".join(filter(str.isalnum, word.text)).casefold()
