"""When each cue appears and disappears."""

from collections.abc import Sequence

import numpy as np

MIN_CUE_MILLISECONDS = 834  # 5/6 s, the broadcast minimum
PREFERRED_CUE_MILLISECONDS = 1000
MILLISECONDS_PER_CHARACTER = 50  # a reading speed of 20 characters a second
LEAD_OUT_MILLISECONDS = 300  # after the last word
# How far a cue's start may move from its first word, to give a short cue its minimum.
MAX_SHIFT_MILLISECONDS = 400


def compute_display_times(
    spans: Sequence[tuple[int, int, int]], max_seconds: float
) -> tuple[list[int], list[int]]:
    """Return the cues' starts and their ends in milliseconds: in order, and with no overlap.

    `spans` has the start and end of each cue's speech in milliseconds, and its character count.
    """
    speech_starts, speech_ends, lengths = np.array(spans, np.int64).reshape(-1, 3).T
    starts = np.array(_compute_starts(speech_starts.tolist()), np.int64)
    durations = np.maximum(
        speech_ends + LEAD_OUT_MILLISECONDS - starts, lengths * MILLISECONDS_PER_CHARACTER
    ).clip(PREFERRED_CUE_MILLISECONDS, round(max_seconds * 1000))
    ends = starts + durations
    ends[:-1] = np.minimum(ends[:-1], starts[1:])
    return starts.tolist(), ends.tolist()


def _compute_starts(speech_starts: Sequence[int]) -> list[int]:
    """Lengthen each short cue, by starting it earlier and then by starting the next one later."""
    starts = list(speech_starts)
    for index in range(len(starts) - 1):
        if (deficit := starts[index] + MIN_CUE_MILLISECONDS - starts[index + 1]) > 0:
            earliest = max(
                starts[index - 1] + MIN_CUE_MILLISECONDS if index else 0,
                speech_starts[index] - MAX_SHIFT_MILLISECONDS,
            )
            advance = min(max(starts[index] - earliest, 0), deficit)
            starts[index] -= advance
            delayed = starts[index + 1] + min(deficit - advance, MAX_SHIFT_MILLISECONDS)
            starts[index + 1] = max(delayed, starts[index] + 1)
    return starts
