"""The words, segments and embeddings of an episode. Times are seconds, as a player shows them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lexdiar.reprs import format_record

Vectors = NDArray[np.float16]
Floats = NDArray[np.float32]
Matrix = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Span = tuple[float, float]  # start and end


@dataclass(frozen=True, slots=True)
class Word:
    text: str  # includes punctuation, and a leading space in languages that use spaces
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Segment:
    """A sentence, or the part of one between long pauses."""

    words: tuple[Word, ...]

    def __repr__(self) -> str:
        return format_record(self, "start", "end", "text")

    @property
    def start(self) -> float:
        return self.words[0].start

    @property
    def end(self) -> float:
        return self.words[-1].end

    @property
    def text(self) -> str:
        return join_words(self.words)


@dataclass(frozen=True, eq=False)
class Transcript:
    """Columnar, because most operations on a whole show need no `Word` objects."""

    texts: Sequence[str]
    times: Matrix  # (word_count, 2): start and end
    sizes: Indices  # (segment_count,): words per segment
    voiceprints: Vectors  # one row per word; a span's speaker embedding is the sum of its rows
    features: Vectors  # one row per segment: mean and standard deviation of the voice block
    pans: Vectors  # (word_count,): stereo pan angle in radians
    # (segment_count, width), from the speaker model; the width is 0 without one. A row is a unit
    # vector, or zero if its segment has no embedding.
    speaker_embeddings: Vectors
    # (word_count,): Whisper's mean log probability for each word's tokens. Empty or 0 if unknown.
    logprobs: Vectors = field(default_factory=lambda: np.zeros(0, np.float16))

    def __repr__(self) -> str:
        return format_record(self, "words", "segments", "voiceprints", "features")

    @classmethod
    def from_segments(
        cls, segments: Sequence[Segment], voiceprints: Vectors, features: Vectors
    ) -> "Transcript":
        """Build a transcript from `segments`, with centred words and no speaker embeddings."""
        words = [word for segment in segments for word in segment.words]
        return cls(
            [word.text for word in words],
            np.array([(word.start, word.end) for word in words], float).reshape(-1, 2),
            np.array([len(segment.words) for segment in segments], np.intp),
            voiceprints,
            features,
            np.full(len(words), np.pi / 4, np.float16),
            np.zeros((len(segments), 0), np.float16),
        )

    @cached_property
    def words(self) -> list[Word]:
        return list(map(Word, self.texts, *self.times.T.tolist()))

    def word(self, index: int) -> Word:
        return Word(self.texts[index], *self.times[index].tolist())

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        ranges = pairwise([*self.segment_offsets.tolist(), len(self.texts)])
        return tuple(Segment(tuple(self.words[first:stop])) for first, stop in ranges)

    @property
    def segment_spans(self) -> list[Span]:
        return [(segment.start, segment.end) for segment in self.segments]

    @property
    def segment_offsets(self) -> Indices:
        """The index of each segment's first word."""
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    @cached_property
    def segment_indices(self) -> Indices:
        """The segment index of each word."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def seconds(self) -> Matrix:
        """The duration of each word, at least one embedding frame (0.04 s)."""
        return np.maximum(self.times[:, 1] - self.times[:, 0], 0.04)

    def find_words(self, start: float, end: float) -> slice:
        """Return the slice of the words whose midpoints lie in [`start`, `end`)."""
        return slice(*np.searchsorted(self._midpoints, [start, end]).tolist())

    def get_span(self, first: int, stop: int) -> tuple[float, float]:
        """Return a time span that contains the midpoints of only words[first:stop]."""
        min_start = self._midpoints[first - 1] + 0.001 if first else 0
        max_end = self._midpoints[stop] - 0.001 if stop < len(self.texts) else np.inf
        start = min(max(self.times[first, 0], min_start), self._midpoints[first] - 0.001)
        end = max(min(self.times[stop - 1, 1], max_end), self._midpoints[stop - 1] + 0.001)
        return round(float(max(start, 0)), 3), round(float(end), 3)

    @cached_property
    def _midpoints(self) -> Matrix:
        # Zero-duration words may share a time, so midpoints are kept at least 4 ms apart.
        offsets = 0.004 * np.arange(len(self.times))
        return np.asarray(np.maximum.accumulate(self.times.mean(1) - offsets) + offsets)


@dataclass(frozen=True, slots=True)
class Turn:
    """Consecutive words of one speaker."""

    speaker: str
    words: tuple[Word, ...]
    confidences: tuple[float, ...] = ()  # per word, the probability of `speaker`

    def __repr__(self) -> str:
        return format_record(self, "speaker", "text", "words")

    @property
    def text(self) -> str:
        return join_words(self.words)


@dataclass(frozen=True, slots=True)
class UserCue:
    """A cue of user-supplied captions. The transcript's words fill the cues in order."""

    start: float
    end: float
    lines: tuple[int, ...]  # word count per line


def join_words(words: Iterable[Word]) -> str:
    return "".join(word.text for word in words).strip()


def concatenate_transcripts(parts: Sequence[Transcript]) -> Transcript:
    if not (parts := [part for part in parts if part.texts]):
        return Transcript.from_segments(
            [], np.zeros((0, 0), np.float16), np.zeros((0, 0), np.float16)
        )
    return Transcript(
        [text for part in parts for text in part.texts],
        np.concatenate([part.times for part in parts]),
        np.concatenate([part.sizes for part in parts]),
        np.concatenate([part.voiceprints for part in parts]),
        np.concatenate([part.features for part in parts]),
        np.concatenate([part.pans for part in parts]),
        np.concatenate([part.speaker_embeddings for part in parts]),
        np.concatenate([np.resize(part.logprobs, len(part.texts)) for part in parts]),
    )


def normalize_rows(rows: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9))


def find_runs(*columns: NDArray[np.generic]) -> list[tuple[int, int]]:
    """Return the (first, stop) indices of each run in which all `columns` are constant."""
    return list(zip(*find_run_bounds(*columns).T.tolist(), strict=True))


def find_run_bounds(*columns: NDArray[np.generic]) -> Indices:
    """Return `find_runs` as a (run_count, 2) array."""
    changes = np.flatnonzero(np.any([column[1:] != column[:-1] for column in columns], 0)) + 1
    bounds = np.column_stack([np.append(0, changes), np.append(changes, len(columns[0]))])
    return bounds if len(columns[0]) else bounds[:0]


def sum_ranges(values: Matrix | Mask, bounds: Indices) -> Matrix:
    """Return the sum of `values` over each (first, stop) row of `bounds`."""
    cumulative = np.append(0.0, values.cumsum())
    return np.asarray(cumulative[bounds[:, 1]] - cumulative[bounds[:, 0]])
