"""Splitting long audio and its transcript into chunks that are short enough to align."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from lexdiar.audio.recording import Recording
from lexdiar.errors import LexdiarError
from lexdiar.labels.alignment import UNMATCHED, align_words
from lexdiar.labels.importers import is_same_episode
from lexdiar.pipeline.request import TranscriptionRequest
from lexdiar.progress import Progress
from lexdiar.research.corpus import Utterance
from lexdiar.text.languages import ENGLISH
from lexdiar.transcript import Word

if TYPE_CHECKING:
    from lexdiar.pipeline.engine import TranscriptionEngine

MAX_UNSPLIT_SECONDS = 60.0  # An aligner's memory use is quadratic in the duration.
MIN_CHUNK_SECONDS = 5.0
ANCHOR_MODEL = "tiny.en"
MAX_MARGIN_SECONDS = 0.2  # The part of a pause that is included at either end of a chunk.

Chunk = tuple[float, float, Sequence[str]]  # (start, end, words)


class Chunker:
    def split_utterance(self, utterance: Utterance, words: Sequence[str]) -> list[Chunk]:
        """Split long audio at pauses where ANCHOR_MODEL's output matches `words` on both sides."""
        if utterance.duration <= MAX_UNSPLIT_SECONDS:
            return [(0, utterance.duration, words)]
        recording = Recording(utterance.audio_path)
        request = TranscriptionRequest(ANCHOR_MODEL, ENGLISH)
        hypothesis = self._engine.transcribe_recording(recording, request).transcript
        if not is_same_episode(alignment := align_words(words, hypothesis.texts)):
            raise LexdiarError(
                f"{utterance.audio_path} does not match its transcript; audio longer than"
                f" {MAX_UNSPLIT_SECONDS:.0f} s must be in English"
            )
        anchors = [
            (int(reference_index), hypothesis.word(hypothesis_index))
            for hypothesis_index, reference_index in enumerate(alignment.reference_indices)
            if reference_index != UNMATCHED
        ]
        return list(_split_at_anchors(anchors, words))

    @cached_property
    def _engine(self) -> TranscriptionEngine:
        # Imported lazily: importing torch takes seconds, and short utterances do not need it.
        from lexdiar.pipeline.engine import TranscriptionEngine

        return TranscriptionEngine(None, Progress())


def _split_at_anchors(anchors: Sequence[tuple[int, Word]], words: Sequence[str]) -> Iterator[Chunk]:
    """Each anchor is an index into `words`, and the matching timed word from Whisper."""
    first_index, start = anchors[0][0], max(anchors[0][1].start - MAX_MARGIN_SECONDS, 0)
    for (index, word), (next_index, next_word) in pairwise(anchors):
        pause, duration = next_word.start - word.end, word.end - start
        # Omit words that are only in the audio or only in the transcript, such as an advert.
        has_gap = not 0 <= next_index - index <= 10 or pause > MIN_CHUNK_SECONDS
        can_split = duration > MIN_CHUNK_SECONDS and (
            pause > 0.1 or duration > MAX_UNSPLIT_SECONDS / 2
        )
        if has_gap or (can_split and next_index == index + 1):
            margin = round(min(pause / 2, MAX_MARGIN_SECONDS), 3)
            yield start, word.end + margin, words[first_index : index + 1]
            first_index, start = next_index, next_word.start - margin
    last_index, last_word = anchors[-1]
    yield start, last_word.end + MAX_MARGIN_SECONDS, words[first_index : last_index + 1]
