"""Automatic gain control. Whisper omits a quiet speaker who shares a window with a loud one."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lexdiar.audio import Samples

# Relative to the 95th percentile frame. tiny.en transcribes a guest at 0.1, and omits one at 0.05.
MIN_RELATIVE_LEVEL = 0.15
MAX_GAIN = 30.0
ENVELOPE_RADIUS_FRAMES = 15  # 0.5 s, so that a pause gets the level of the surrounding speech


def amplify_quiet_speech(frames: Samples) -> Samples:
    """Return (frames, samples) audio flattened, with quiet spans raised to `MIN_RELATIVE_LEVEL`."""
    levels = frames.std(axis=1)
    padded = np.pad(levels, ENVELOPE_RADIUS_FRAMES)
    envelope = sliding_window_view(padded, 2 * ENVELOPE_RADIUS_FRAMES + 1).max(axis=1)
    gains = np.clip(MIN_RELATIVE_LEVEL * np.quantile(levels, 0.95) / (envelope + 1e-9), 1, MAX_GAIN)
    positions = np.arange(frames.size) / frames.shape[1] - 0.5
    return np.asarray(frames.ravel() * np.interp(positions, range(len(gains)), gains), np.float32)
