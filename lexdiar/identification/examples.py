"""The classifier's inputs: single-speaker subsegments, and labelled examples of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lexdiar.labels.word_labels import NO_SPEAKER, WordLabels
from lexdiar.text.people import is_unnamed
from lexdiar.transcript import (
    Indices,
    Mask,
    Matrix,
    Transcript,
    Vectors,
    find_runs,
    normalize_rows,
    sum_ranges,
)

MIN_SEGMENT_COVERAGE = 0.7  # of a segment's duration, for a subsegment to use its features


@dataclass(frozen=True, slots=True)
class Subsegments:
    """Segments, split at speaker changes. Each field has one row per subsegment."""

    word_ranges: Indices  # (start, stop) word indices
    seconds: Matrix
    embeddings: NDArray[np.float32]  # unit length
    features: Vectors  # of the enclosing segment
    has_features: Mask  # whether `features` is valid for the subsegment
    speaker_embeddings: Vectors  # of the enclosing segment, or zero where those are not valid

    def take(self, rows: Indices | Mask) -> Self:
        return replace(self, **{name: column[rows] for name, column in self.columns.items()})

    @property
    def columns(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, slots=True)
class Examples(Subsegments):
    speakers: NDArray[np.str_]
    negative_labels: Mask  # True if the example is labelled as not `speakers[row]`
    origins: Indices  # LabelSource values
    episodes: NDArray[np.str_]

    @classmethod
    def concatenate(cls, parts: Sequence[Examples]) -> Examples:
        """The result is for the SVM, which does not read the speaker model's embeddings."""
        parts = [part for part in parts if len(part.seconds)] or parts[:1]
        parts = [replace(part, speaker_embeddings=part.speaker_embeddings[:, :0]) for part in parts]
        return cls(
            **{
                name: np.concatenate([part.columns[name] for part in parts])
                for name in parts[0].columns
            }
        )

    def rename_speakers(self, spellings: Mapping[str, str]) -> Examples:
        speakers = [spellings.get(name, name) for name in self.speakers.tolist()]
        return replace(self, speakers=np.array(speakers, str))


def extract_subsegments(
    transcript: Transcript, word_ranges: Sequence[tuple[int, int]]
) -> Subsegments:
    bounds = np.array(word_ranges, np.intp).reshape(-1, 2)
    seconds = sum_ranges(transcript.seconds, bounds)
    embeddings = np.zeros((len(bounds), transcript.voiceprints.shape[1]), np.float32)
    for row, (start, stop) in zip(embeddings, word_ranges, strict=True):
        np.add.reduce(transcript.voiceprints[start:stop], dtype=np.float32, out=row)
    segment_indices = transcript.segment_indices[bounds[:, 0]]
    segment_seconds = np.bincount(transcript.segment_indices, transcript.seconds)[segment_indices]
    covers_segment = seconds >= MIN_SEGMENT_COVERAGE * segment_seconds
    return Subsegments(
        bounds,
        seconds,
        normalize_rows(embeddings),
        transcript.features[segment_indices],
        covers_segment,
        transcript.speaker_embeddings[segment_indices] * covers_segment[:, None],
    )


def collect_examples(
    transcript: Transcript,
    word_labels: WordLabels,
    voice_numbers: Indices,
    episode: str,
    extract: Callable[[Sequence[tuple[int, int]]], Subsegments],
) -> Examples:
    """Return the labelled subsegments. Names like "Speaker 2" are per episode, so are skipped.

    `extract` returns the result of `extract_subsegments` for some word ranges.
    """
    names, negative_labels = word_labels.names, word_labels.negative_labels
    is_named = [not is_unnamed(name) for name in names]
    is_labelled = (word_labels.speakers != NO_SPEAKER) | negative_labels.any(1)
    usable = is_labelled & ~word_labels.mixed & ~word_labels.non_speech
    rows: list[tuple[tuple[int, int], str, bool, int]] = []
    for start, stop in find_runs(
        transcript.segment_indices,
        voice_numbers,
        word_labels.speakers,
        word_labels.origins,
        usable,
        *negative_labels.T[negative_labels.any(0)],
    ):
        if not usable[start]:
            continue
        if (speaker := word_labels.speakers[start]) != NO_SPEAKER and is_named[speaker]:
            rows.append(((start, stop), names[speaker], False, word_labels.origins[start]))
        rows += [
            ((start, stop), names[index], True, negative_labels[start, index])
            for index in np.flatnonzero(negative_labels[start])
            if is_named[index]
        ]
    word_ranges, speakers, is_negative, origins = zip(*rows, strict=True) if rows else [()] * 4
    return Examples(
        **extract(word_ranges).columns,
        speakers=np.array(speakers, str),
        negative_labels=np.array(is_negative, bool),
        origins=np.array(origins, np.intp),
        episodes=np.full(len(rows), episode),
    )
