"""From one snapshot's transcripts and labels to who says what. It does not import torch.

The modules that compute are imported on first use, which a cached result does not need.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lexdiar.identification.accuracy import AccuracyCounts
from lexdiar.labels.episodes import Episode
from lexdiar.store.derived.cache import CacheKey, CacheKind, make_key
from lexdiar.store.derived.cast import CastResolver
from lexdiar.store.derived.texts import compute_texts, get_texts_digest
from lexdiar.store.derived.training import label_words_as_spelled
from lexdiar.store.snapshot import ShowSnapshot

if TYPE_CHECKING:
    from lexdiar.store.derived.attributed import AttributedTranscript


@dataclass(frozen=True, slots=True)
class CaptionContent:
    key: str  # equal for equal captions
    talk: dict[str, float]  # seconds for each speaker
    confirmed_talk: dict[str, float]  # the part of each person's that the user labelled
    duration: float
    language: str  # empty if there are several
    counts: AccuracyCounts
    max_doubt_seconds: float  # the expected error of the most doubtful line


@dataclass(frozen=True, slots=True)
class WordSpeakers:
    names: tuple[str, ...]
    speakers: NDArray[np.int32]  # for each word, an index into `names`
    segment_indices: NDArray[np.int32]


class SpeakerIdentifier:
    """`cast` may be that of earlier labels, as on the page while the next one is resolved."""

    def __init__(self, snapshot: ShowSnapshot, cast: CastResolver | None = None) -> None:
        self.snapshot, self.cast = snapshot, cast or CastResolver(snapshot)
        self.trainer = self.cast.trainer
        self._last: AttributedTranscript | None = None
        self._texts_digests: dict[str, str] = {}  # by episode hash

    def attribute(self, episode: Episode) -> AttributedTranscript:
        """The last result is kept, since several cached values derive from it in a row."""
        if not ((attributed := self._last) and attributed.episode == episode):
            self._last = attributed = self._attribute(episode)
        return attributed

    def is_loaded(self, episode: Episode) -> bool:
        return self._last is not None and self._last.episode == episode

    def derive[T](
        self,
        key: CacheKey,
        episode: Episode,
        compute: Callable[[AttributedTranscript], T],
        *record_types: type,
    ) -> T:
        """Return a cached function of the episode's attributed transcript."""
        return self.snapshot.cache.get_or_compute(
            key, lambda: compute(self.attribute(episode)), *record_types
        )

    def make_key(self, kind: CacheKind, episode: Episode) -> CacheKey:
        """Return a key that changes with anything that `attribute` reads."""
        return self.make_caption_key(
            kind, episode, episode.people, self.cast.get_speakers_key(episode)
        )

    def make_caption_key(self, kind: CacheKind, episode: Episode, *inputs: object) -> CacheKey:
        """Return a key that changes with the title, the words and their speakers.

        It ignores confidences and suggestions, which a label changes in far more episodes.
        """
        return self.make_text_key(
            kind, episode, episode.title, self.list_speaker_inputs(episode), *inputs
        )

    def make_text_key(self, kind: CacheKind, episode: Episode, *inputs: object) -> CacheKey:
        """Return a key that changes with the corrected words, but not with their speakers."""
        if episode.hash not in self._texts_digests:
            self._texts_digests[episode.hash] = get_texts_digest(self.snapshot, episode)
        return self._make_transcript_key(kind, episode, self._texts_digests[episode.hash], *inputs)

    def list_speaker_inputs(self, episode: Episode) -> list[object]:
        """Return all that each word's speaker depends on, other than the transcript."""
        labels_digest = self.snapshot.labels.get_digest(episode)
        return [
            episode.speakers,
            labels_digest,
            self.cast.get_names_key(episode),
            self._respellings,
        ]

    def get_content(self, episode: Episode) -> CaptionContent:
        def compute(attributed: AttributedTranscript) -> CaptionContent:
            self.get_word_speakers(episode)  # the next change is compared with these
            return CaptionContent(
                attributed.compute_content_key(),
                attributed.talk,
                attributed.confirmed_talk,
                attributed.stored.duration,
                attributed.language,
                attributed.count_accuracy(),
                float(attributed.doubt_seconds.max(initial=0)),
            )

        key = self.make_key(CacheKind.CONTENT, episode)
        return self.derive(key, episode, compute, CaptionContent, AccuracyCounts)

    def get_word_speakers(self, episode: Episode) -> WordSpeakers:
        def compute(attributed: AttributedTranscript) -> WordSpeakers:
            assignment, segments = attributed.assignment, attributed.transcript.segment_indices
            return WordSpeakers(
                assignment.names, assignment.speakers.astype(np.int32), segments.astype(np.int32)
            )

        inputs = self.list_speaker_inputs(episode)
        key = self._make_transcript_key(CacheKind.WORD_SPEAKERS, episode, inputs)
        return self.derive(key, episode, compute, WordSpeakers)

    def _make_transcript_key(self, kind: CacheKind, episode: Episode, *inputs: object) -> CacheKey:
        transcripts = self.snapshot.transcripts
        return make_key(
            kind, transcripts.get_subject(episode), transcripts.get_version(episode), *inputs
        )

    @cached_property
    def _preferred_names(self) -> list[str]:
        return [*self.snapshot.settings.people, *self.trainer.manifest.spellings.values()]

    @cached_property
    def _respellings(self) -> dict[str, str]:
        """Unlike `_preferred_names`, these do not change when someone new is labelled."""
        return {old: new for old, new in self.trainer.manifest.spellings.items() if old != new}

    def _attribute(self, episode: Episode) -> AttributedTranscript:
        from lexdiar.identification.assignment import apply_labels, predict_speakers
        from lexdiar.store.derived.attributed import AttributedTranscript
        from lexdiar.store.derived.voices import get_voices

        snapshot, stored = (
            self.snapshot,
            self.snapshot.transcripts.load(episode, with_embeddings=False),
        )
        transcript, labels = stored.transcript, snapshot.labels.get_labels(episode)
        voices, speakers = get_voices(snapshot, episode), self.cast.get_speakers(episode)
        word_labels = label_words_as_spelled(transcript, labels, self._preferred_names)
        predicted = predict_speakers(voices, speakers)
        assignment = apply_labels(predicted, voices, speakers, word_labels)
        texts = compute_texts(snapshot, episode, transcript, snapshot.labels.spellings)
        return AttributedTranscript(
            episode, stored, voices, speakers, word_labels, predicted, assignment, texts
        )
