"""An episode's corrected words, which depend on no speaker."""

import json
from collections.abc import Mapping

import numpy as np

from lexdiar.labels.episodes import Episode
from lexdiar.labels.records import Kind
from lexdiar.labels.word_labels import label_words
from lexdiar.store.derived.cache import CacheKind, make_key
from lexdiar.store.keys import compute_digest
from lexdiar.store.snapshot import ShowSnapshot
from lexdiar.store.user_files import CORRECTIONS_SUFFIX
from lexdiar.transcript import Transcript


def compute_texts(
    snapshot: ShowSnapshot, episode: Episode, transcript: Transcript, spellings: Mapping[str, str]
) -> list[str]:
    """Return each word's text with the corrections and `spellings`. A removed word is empty."""
    texts, labels = list(transcript.texts), snapshot.labels.get_labels(episode)
    if (corrections := snapshot.labels.get_corrections(episode)) or spellings:
        from lexdiar.labels.corrections import apply_corrections

        texts = apply_corrections(transcript, corrections, spellings)
    if any(label.kind is Kind.NOT_SPEECH for label in labels):
        for index in np.flatnonzero(label_words(transcript, labels).non_speech).tolist():
            texts[index] = ""
    return texts


def get_texts_digest(snapshot: ShowSnapshot, episode: Episode) -> str:
    """Return a hash of the corrected words, or "" if they are the transcript's own."""
    transcripts, labels = snapshot.transcripts, snapshot.labels
    inputs = (
        labels.get_digest(episode),
        labels.get_digest(episode, CORRECTIONS_SUFFIX),
        labels.spellings,
    )
    if not any(inputs):
        return ""

    def compute() -> str:
        if not (stored := transcripts.load_optional(episode, with_embeddings=False)):
            return ""
        texts = compute_texts(snapshot, episode, stored.transcript, labels.spellings)
        return (
            "" if texts == stored.transcript.texts else compute_digest(json.dumps(texts).encode())
        )

    subject, version = transcripts.get_subject(episode), transcripts.get_version(episode)
    return snapshot.cache.get_or_compute(
        make_key(CacheKind.TEXTS_DIGEST, subject, version, inputs), compute
    )
