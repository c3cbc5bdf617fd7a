"""The classifier that one snapshot's labels and rules give."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from lexdiar.errors import MissingTranscriptError
from lexdiar.identification.classifier import Classifier
from lexdiar.identification.examples import (
    Examples,
    Subsegments,
    collect_examples,
    extract_subsegments,
)
from lexdiar.labels.episodes import Episode
from lexdiar.labels.records import Label
from lexdiar.labels.word_labels import WordLabels, label_words
from lexdiar.store.derived.cache import CacheKey, CacheKind, make_key
from lexdiar.store.keys import compute_cache_key
from lexdiar.store.snapshot import ShowSnapshot
from lexdiar.text.people import choose_spellings, fold_name, is_unnamed
from lexdiar.transcript import Transcript

if TYPE_CHECKING:
    from lexdiar.identification.evidence import LabelEvidence

ClassifierGetter = Callable[[str], Classifier | None]  # takes the hash of a head


@dataclass(frozen=True, slots=True)
class TrainingManifest:
    """What the classifier is trained on, without the examples themselves."""

    identity: str  # equal for equal examples
    spellings: dict[str, str]  # the preferred spelling of each name that a label has
    example_counts: dict[str, int]  # for each person
    episodes_by_head: dict[str, list[str]]  # hashes of the episodes that have examples

    @property
    def people(self) -> list[str]:
        return sorted(self.example_counts, key=lambda name: (-self.example_counts[name], name))


@dataclass(frozen=True, slots=True)
class EpisodeExamples:
    head: str
    names: tuple[str, ...]
    examples: Examples


@dataclass(frozen=True, slots=True)
class ExampleCounts:
    head: str
    counts: dict[str, int]  # for each name
    digest: str  # of the examples; empty if there is none


class ClassifierTrainer:
    def __init__(self, snapshot: ShowSnapshot) -> None:
        self.snapshot, self._settings = snapshot, snapshot.settings
        self._has_rules = bool(self._settings.rules or self._settings.people)
        self._classifiers: dict[str, Classifier] = {}

    @cached_property
    def manifest(self) -> TrainingManifest:
        snapshot = self.snapshot
        episodes = [
            episode
            for episode in sorted(snapshot.transcribed_episodes, key=lambda each: each.hash)
            if self._has_rules or snapshot.labels.get_digest(episode)
        ]
        inputs = [self._get_inputs(episode) for episode in episodes]
        key = make_key(CacheKind.MANIFEST, snapshot.model_key, inputs, self._rules_key)
        return snapshot.cache.get_or_compute(
            key, lambda: self._build_manifest(episodes), TrainingManifest
        )

    def get_classifier(self, head: str) -> Classifier | None:
        """The embeddings of two heads are not comparable, so each head has its own classifier."""
        if head in self.manifest.episodes_by_head and head not in self._classifiers:
            from lexdiar.identification.sampling import draw_sample
            from lexdiar.identification.training import train_classifier

            sample = draw_sample(self.get_examples(head))
            subject = f"{self.snapshot.model_key}/{head}"
            key = make_key(CacheKind.CLASSIFIER, subject, sample.compute_digest())
            self._classifiers[head] = self.snapshot.cache.get_or_compute(
                key, partial(train_classifier, sample), Classifier
            )
        return self._classifiers.get(head)

    def get_examples(self, head: str) -> Examples:
        episodes = map(self.snapshot.catalog.get_episode, self.manifest.episodes_by_head[head])
        parts = [each.examples for each in map(self._get_episode_examples, episodes) if each]
        return Examples.concatenate(parts).rename_speakers(self.manifest.spellings)

    def get_evidence(self, episode: Episode) -> LabelEvidence:
        """`episode` is in the manifest, so it has examples."""
        from lexdiar.identification.evidence import LabelEvidence, collect_evidence
        from lexdiar.identification.statistics import SpeechStatistics
        from lexdiar.store.derived.voices import get_voices

        def compute() -> LabelEvidence:
            collected = self._get_episode_examples(episode)
            assert collected
            return collect_evidence(collected.examples, get_voices(self.snapshot, episode))

        key = self._make_key(CacheKind.EVIDENCE, episode)
        evidence = self.snapshot.cache.get_or_compute(key, compute, LabelEvidence, SpeechStatistics)
        names = [self.manifest.spellings[name] for name in evidence.names.tolist()]
        return replace(evidence, names=np.array(names, str))

    def _build_manifest(self, episodes: list[Episode]) -> TrainingManifest:
        by_episode = {e.hash: counts for e in episodes if (counts := self._count_examples(e))}
        names = [name for each in by_episode.values() for name in each.counts]
        spellings = choose_spellings(self._settings.people, names)
        totals: dict[str, int] = {}
        episodes_by_head: dict[str, list[str]] = {}
        for episode_hash, each in by_episode.items():
            for name, count in each.counts.items():
                if not is_unnamed(name := spellings[name]):
                    totals[name] = totals.get(name, 0) + count
            if each.digest:
                episodes_by_head.setdefault(each.head, []).append(episode_hash)
        digests = [each.digest for each in by_episode.values() if each.digest]
        identity = compute_cache_key(digests, spellings)
        return TrainingManifest(identity, spellings, totals, episodes_by_head)

    def _count_examples(self, episode: Episode) -> ExampleCounts | None:
        def compute() -> ExampleCounts | None:
            if not (collected := self._get_episode_examples(episode)):
                return None
            examples = collected.examples
            positives = examples.speakers[~examples.negative_labels]
            content = b"".join(column.tobytes() for column in examples.columns.values())
            return ExampleCounts(
                collected.head,
                {name: int((positives == name).sum()) for name in collected.names},
                hashlib.sha256(content).hexdigest() if len(examples.seconds) else "",
            )

        key = self._make_key(CacheKind.EXAMPLE_COUNTS, episode)
        return self.snapshot.cache.get_or_compute(key, compute, ExampleCounts)

    def _get_episode_examples(self, episode: Episode) -> EpisodeExamples | None:
        """Return None if the transcript is damaged, so that the other episodes still train."""

        def compute() -> EpisodeExamples:
            from lexdiar.store.derived.voices import get_voices

            stored = self.snapshot.transcripts.load(episode, with_embeddings=False)
            labels, settings = self.snapshot.labels.get_labels(episode), self._settings
            if self._has_rules:
                from lexdiar.labels.introductions import label_introductions
                from lexdiar.labels.rules import apply_rules

                # Someone who was renamed still introduces themselves by the old name.
                names = {name: name for name in settings.people} | self._former_names
                labels += apply_rules(stored.transcript, settings.rules)
                labels += label_introductions(stored.transcript, names)
            word_labels = label_words_as_spelled(stored.transcript, labels, [*settings.people])
            numbers = get_voices(self.snapshot, episode).numbers
            extract = partial(self._get_labelled_lines, episode)
            examples = collect_examples(
                stored.transcript, word_labels, numbers, episode.hash, extract
            )
            return EpisodeExamples(stored.provenance.head, word_labels.names, examples)

        key = self._make_key(CacheKind.EXAMPLES, episode)
        try:
            return self.snapshot.cache.get_or_compute(key, compute, EpisodeExamples, Examples)
        except MissingTranscriptError:
            return None

    def _get_labelled_lines(
        self, episode: Episode, word_ranges: Sequence[tuple[int, int]]
    ) -> Subsegments:
        """Cached apart from the names, so that renaming someone reads no embeddings."""
        transcripts = self.snapshot.transcripts
        subject, version = transcripts.get_subject(episode), transcripts.get_version(episode)
        return self.snapshot.cache.get_or_compute(
            make_key(CacheKind.LABELLED_LINES, subject, version, word_ranges),
            lambda: extract_subsegments(transcripts.load(episode).transcript, word_ranges),
            Subsegments,
        )

    @cached_property
    def _rules_key(self) -> str:
        return compute_cache_key(self._settings.rules, self._settings.people, self._former_names)

    @cached_property
    def _former_names(self) -> dict[str, str]:
        """Maps the former names of the listed people to their current ones."""
        listed = set(map(fold_name, self._settings.people))
        renames = self.snapshot.labels.renames.items()
        return {
            old: new
            for old, new in renames
            if fold_name(new) in listed and fold_name(old) not in listed
        }

    def _get_inputs(self, episode: Episode) -> object:
        snapshot = self.snapshot
        version = snapshot.transcripts.get_version(episode)
        return version, episode.speakers, snapshot.labels.get_digest(episode)

    def _make_key(self, kind: CacheKind, episode: Episode) -> CacheKey:
        subject = self.snapshot.transcripts.get_subject(episode)
        return make_key(kind, subject, self._get_inputs(episode), self._rules_key)


def label_words_as_spelled(
    transcript: Transcript, labels: list[Label], preferred_names: list[str]
) -> WordLabels:
    """A name that differs from one of `preferred_names` only in case or quotes is respelled."""
    spellings = choose_spellings(preferred_names, (label.speaker for label in labels))
    respelled = (
        label
        if (name := spellings[label.speaker]) == label.speaker
        else replace(label, speaker=name)
        for label in labels
    )
    return label_words(transcript, respelled)
