from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lexdiar.audio.speech import FRAME_SAMPLES, Frame, iter_speech_frames
from lexdiar.audio.windows import pack_windows


def test_windows_are_nearly_full_and_split_at_pauses(speech):
    windows = list(pack_windows(iter_speech_frames([speech] * 3)))
    assert len(windows) > 3
    for window in windows[:-1]:
        assert 24 <= window.duration <= 30
        assert window.samples[-FRAME_SAMPLES:].std() < 0.05 * speech.std()


@given(st.lists(st.tuples(st.integers(1, 1200), st.integers(0, 500), st.floats(0, 1)), max_size=6))
def test_every_frame_is_in_exactly_one_window(runs):
    frames, offset = [], 0
    for frame_count, gap_frames, probability in runs:
        frames += [
            Frame(offset + index, np.ones(FRAME_SAMPLES, "f4"), probability)
            for index in range(frame_count)
        ]
        offset += frame_count + gap_frames
    windows = list(pack_windows(frames))
    indices = [index for window in windows for index in window.frame_indices]
    assert indices == [frame.frame_index for frame in frames]
    for window in windows:
        assert window.duration <= 30
        boundaries = np.linspace(0, window.duration, 9)
        spans = [window.to_episode_span(*span) for span in pairwise(boundaries)]
        assert spans == sorted(spans)
        assert all(0 < end - start < window.duration / 8 + 0.03 for start, end in spans)
