"""Speech packed into Whisper's 30 s windows, with long silences removed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lexdiar.audio import Samples
from lexdiar.audio.levels import amplify_quiet_speech
from lexdiar.audio.speech import (
    FRAME_SAMPLES,
    FRAME_SECONDS,
    SPEECH_THRESHOLD,
    Frame,
    iter_speech_frames,
)
from lexdiar.transcript import Mask, Word

WINDOW_SECONDS = 30
MAX_WINDOW_FRAMES = int(WINDOW_SECONDS / FRAME_SECONDS)
MIN_SPLIT_FRAMES = int(22 / FRAME_SECONDS)
# A pause of this length (0.5 s) scores as high, as a split point, as any longer one.
FULL_PAUSE_FRAMES = 15
# Subtracted from the pause score at MIN_SPLIT_FRAMES; it falls linearly to 0 at MAX_WINDOW_FRAMES.
EARLY_SPLIT_PENALTY = 0.5
MAX_WORD_GAP_FRAMES = 6  # no word contains a longer silence
MIN_WORD_SECONDS = 0.02


@dataclass(frozen=True, slots=True)
class Window:
    samples: Samples
    frame_indices: NDArray[np.int64]  # of each frame in the episode
    speech_probabilities: NDArray[np.float32]  # of each frame

    @property
    def name(self) -> str:
        """An identifier that is unique in the episode, and sorts chronologically."""
        return f"{self.frame_indices[0]:07}-{self.frame_indices[-1]:07}"

    @property
    def start(self) -> float:
        return float(self.frame_indices[0] * FRAME_SECONDS)

    @property
    def end(self) -> float:
        return float((self.frame_indices[-1] + 1) * FRAME_SECONDS)

    @property
    def duration(self) -> float:
        return len(self.frame_indices) * FRAME_SECONDS

    def measure_speech(self) -> float:
        """Return the seconds of speech, without pauses and padding."""
        return float((self.speech_probabilities >= SPEECH_THRESHOLD).sum() * FRAME_SECONDS)

    def select_frames(self, selection: slice | Mask) -> "Window":
        samples = self.samples.reshape(-1, FRAME_SAMPLES)[selection].ravel()
        return Window(samples, self.frame_indices[selection], self.speech_probabilities[selection])

    def select_words[T: Word](self, words: Iterable[T]) -> list[T]:
        """Return the words whose midpoints lie between `start` and `end`."""
        start, end = self.start, self.end
        return [word for word in words if start <= (word.start + word.end) / 2 < end]

    def find_pauses(self) -> list[tuple[float, float]]:
        """Return the (start, end) in window time of each pause between two runs of speech."""
        frames = np.flatnonzero(self.speech_probabilities >= SPEECH_THRESHOLD)
        gaps = np.flatnonzero(np.diff(self.frame_indices[frames]) > MAX_WORD_GAP_FRAMES)
        starts, ends = (frames[gaps] + 1) * FRAME_SECONDS, frames[gaps + 1] * FRAME_SECONDS
        return list(zip(starts.tolist(), ends.tolist(), strict=True))

    def find_pause_midpoints(self) -> list[int]:
        """Return the index of the frame in the middle of each pause."""
        return [round((start + end) / 2 / FRAME_SECONDS) for start, end in self.find_pauses()]

    def to_episode_span(self, start: float, end: float) -> tuple[float, float]:
        """Convert a word's span from window time to episode time, trimmed to its longest speech."""
        start = min(start, self.duration - MIN_WORD_SECONDS)
        end = min(max(end, start + MIN_WORD_SECONDS), self.duration)
        frames = np.arange(len(self.frame_indices))[
            int(start / FRAME_SECONDS) : ceil(end / FRAME_SECONDS)
        ]
        if (is_speech := self.speech_probabilities[frames] >= SPEECH_THRESHOLD).any():
            frames = frames[is_speech]
        gaps = np.flatnonzero(np.diff(self.frame_indices[frames]) > MAX_WORD_GAP_FRAMES) + 1
        longest_run = max(reversed(np.split(frames, gaps)), key=len)
        offset = (self.frame_indices[longest_run[0]] - longest_run[0]) * FRAME_SECONDS
        start = max(start, longest_run[0] * FRAME_SECONDS)
        end = max(min(end, (longest_run[-1] + 1) * FRAME_SECONDS), start + MIN_WORD_SECONDS)
        return round(float(start + offset), 3), round(float(end + offset), 3)

    def to_window_times(self, seconds: ArrayLike) -> NDArray[np.float64]:
        """Convert `seconds`, of any shape, from episode time to the nearest window time."""
        episode_times = np.append(self.frame_indices * FRAME_SECONDS, self.end)
        window_times = np.arange(len(self.frame_indices) + 1) * FRAME_SECONDS
        return np.asarray(np.interp(np.asarray(seconds, float), episode_times, window_times))


def concatenate_windows(parts: Sequence[Window]) -> Window:
    """Join `parts`, which are in order and fit one window, and equalise their levels."""
    frames = np.concatenate([part.samples for part in parts]).reshape(-1, FRAME_SAMPLES)
    return Window(
        amplify_quiet_speech(frames),
        np.concatenate([part.frame_indices for part in parts]),
        np.concatenate([part.speech_probabilities for part in parts]),
    )


def iter_speech_windows(blocks: Iterable[Samples]) -> Iterator[Window]:
    # The last split can leave a window of padding only, for which Whisper hallucinates a word.
    windows = pack_windows(iter_speech_frames(blocks))
    return (window for window in windows if window.speech_probabilities.max() >= SPEECH_THRESHOLD)


def pack_windows(frames: Iterable[Frame]) -> Iterator[Window]:
    buffer: list[Frame] = []
    for frame in frames:
        buffer.append(frame)
        if len(buffer) > MAX_WINDOW_FRAMES + FULL_PAUSE_FRAMES:
            yield _pop_window(buffer)
    while buffer:
        yield _pop_window(buffer)


def _pop_window(buffer: list[Frame]) -> Window:
    """Remove one window's frames from the start of `buffer`."""
    frame_count = len(buffer) if len(buffer) <= MAX_WINDOW_FRAMES else _find_split_index(buffer)
    indices, samples, probabilities = zip(*buffer[:frame_count], strict=True)
    del buffer[:frame_count]
    return Window(
        amplify_quiet_speech(np.stack(samples)),
        np.array(indices),
        np.array(probabilities, np.float32),
    )


def _find_split_index(frames: Sequence[Frame]) -> int:
    silence_scores = 1 - np.array([frame.speech_probability for frame in frames])
    # The signal level shows the gap between two words where Silero reports continuous speech.
    levels = np.stack([frame.samples for frame in frames]).std(axis=1)
    silence_scores += 0.5 * (1 - np.minimum(levels / (np.median(levels) + 1e-9), 1))
    kernel = np.hanning(FULL_PAUSE_FRAMES + 2)
    # A dip of one or two frames can be a stop consonant, so the score includes adjacent frames.
    pause_scores = 0.3 * silence_scores + np.convolve(silence_scores, kernel / kernel.sum(), "same")
    candidates = pause_scores[MIN_SPLIT_FRAMES : MAX_WINDOW_FRAMES + 1]
    penalties = np.linspace(EARLY_SPLIT_PENALTY, 0, len(candidates))
    return MIN_SPLIT_FRAMES + int(np.argmax(candidates - penalties))
