"""Spoken language identification."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from math import ceil

from lexdiar.asr.backend import Backend
from lexdiar.asr.checkpoint import Checkpoint
from lexdiar.asr.encoder import Encoder
from lexdiar.asr.recognition import Recognizer
from lexdiar.audio.recording import Recording
from lexdiar.audio.windows import WINDOW_SECONDS, Window, iter_speech_windows

SAMPLED_WINDOW_COUNT = 3
# Multiplies English's score: a small model classifies some accented English as Welsh or Malay.
ENGLISH_PRIOR_WEIGHT = 3.0


class LanguageDetector:
    """Identifies the language with a small multilingual Whisper model."""

    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        self._encoder = Encoder(checkpoint, backend)
        self._recognizer = Recognizer(checkpoint, backend)

    def detect(self, recording: Recording) -> str | None:
        """Return the code of the main language, or None if `recording` contains no speech."""
        if not (windows := list(_sample_windows(recording))):
            return None
        scores: defaultdict[str, float] = defaultdict(float)
        for window in windows:
            for code, probability in self.score_languages(window).items():
                scores[code] += probability * float(window.speech_probabilities.sum())
        scores["en"] *= ENGLISH_PRIOR_WEIGHT
        return max(scores, key=scores.__getitem__)

    def score_languages(self, window: Window) -> dict[str, float]:
        return self._recognizer.score_languages(*self._encoder.encode_windows([window]))


def _sample_windows(recording: Recording) -> Iterator[Window]:
    """Yield evenly spaced windows, because an episode often starts with a jingle or an advert."""
    window_count = 0
    span_seconds = max(recording.duration - WINDOW_SECONDS, 0)
    sample_count = min(SAMPLED_WINDOW_COUNT, ceil(recording.duration / WINDOW_SECONDS))
    for index in range(sample_count):
        blocks = recording.iter_blocks_from(span_seconds * (index + 0.5) / sample_count)
        for window in islice(iter_speech_windows(blocks), 1):
            window_count += 1
            yield window
    if not window_count:
        yield from islice(iter_speech_windows(recording.iter_blocks()), SAMPLED_WINDOW_COUNT)
