"""What lists and questions need of an episode, cached so that a large show answers at once."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lexdiar.identification.accuracy import AccuracyCounts
from lexdiar.labels.episodes import Episode
from lexdiar.reprs import format_record
from lexdiar.store.derived.attribution import SpeakerIdentifier
from lexdiar.store.derived.cache import CacheKind, make_key
from lexdiar.store.snapshot import ShowSnapshot
from lexdiar.text.people import is_unnamed
from lexdiar.transcript import normalize_rows

if TYPE_CHECKING:
    from lexdiar.store.derived.attributed import AttributedTranscript

SAMPLE_COUNT = 3  # for each speaker
DOUBT_COUNT = 12  # for each episode
IDEAL_CLIP_SECONDS = 3.0  # enough to recognize a voice by


@dataclass(frozen=True, slots=True)
class Line:
    start: float
    end: float
    speaker: str
    text: str
    confidence: float
    suggestion: str = ""  # the likeliest person, if that is too unsure to be the speaker

    @property
    def expected_error_seconds(self) -> float:
        return (1 - self.confidence) * (self.end - self.start)


@dataclass(frozen=True, slots=True)
class Speaker:
    name: str
    seconds: float
    samples: tuple[Line, ...]  # the most typical lines
    confirmed_seconds: float  # that the user labelled with this name
    spoken_names: tuple[str, ...]  # for an unnamed speaker: what the words or the feed suggest

    def __repr__(self) -> str:
        return format_record(self, "name", "seconds", "confirmed_seconds", "samples")


@dataclass(frozen=True, slots=True)
class Summary:
    episode: Episode
    duration: float
    speakers: tuple[Speaker, ...]  # in descending order of talk
    doubts: tuple[Line, ...]  # unchecked lines, in descending order of expected error
    counts: AccuracyCounts

    def __repr__(self) -> str:
        return format_record(self, "episode", "duration", "talk", "speakers", "doubts")

    @property
    def talk(self) -> float:
        return sum(speaker.seconds for speaker in self.speakers)

    @property
    def unnamed(self) -> list[Speaker]:
        return [speaker for speaker in self.speakers if is_unnamed(speaker.name)]

    @property
    def named_share(self) -> float:
        return compute_named_share({speaker.name: speaker.seconds for speaker in self.speakers})


SummaryRecord = tuple[float, list[Speaker], list[Line], AccuracyCounts]
RECORD_TYPES = Speaker, Line, AccuracyCounts


def compute_named_share(talk: Mapping[str, float]) -> float:
    unnamed_seconds = sum(seconds for name, seconds in talk.items() if is_unnamed(name))
    return 1 - unnamed_seconds / (sum(talk.values()) or 1)


def get_summary(identifier: SpeakerIdentifier, episode: Episode) -> Summary:
    key = identifier.make_key(CacheKind.SUMMARY, episode)
    summarize = partial(_summarize, identifier.snapshot)
    return _make_summary(episode, identifier.derive(key, episode, summarize, *RECORD_TYPES))


def get_latest_summary(identifier: SpeakerIdentifier, episode: Episode) -> Summary | None:
    """Compute nothing: the result may be of earlier labels."""
    key = identifier.make_key(CacheKind.SUMMARY, episode)
    record = identifier.snapshot.cache.get_latest(key, *RECORD_TYPES)
    return record and _make_summary(episode, record)


def _make_summary(episode: Episode, record: SummaryRecord) -> Summary:
    duration, speakers, doubts, counts = record
    return Summary(episode, duration, tuple(speakers), tuple(doubts), counts)


def _suggest_names(
    snapshot: ShowSnapshot, attributed: AttributedTranscript
) -> dict[str, list[str]]:
    from lexdiar.labels.introductions import Introductions, find_introductions, suggest_names

    episode, transcript, assignment = (
        attributed.episode,
        attributed.transcript,
        attributed.assignment,
    )
    subject, version = (
        snapshot.transcripts.get_subject(episode),
        snapshot.transcripts.get_version(episode),
    )
    introductions = snapshot.cache.get_or_compute(
        make_key(CacheKind.INTRODUCTIONS, subject, version, episode.people),
        lambda: find_introductions(transcript, episode.people),
        Introductions,
    )
    by_index = suggest_names(transcript, introductions, assignment.speakers, episode.people)
    return {assignment.names[index]: names for index, names in by_index.items()}


def _summarize(snapshot: ShowSnapshot, attributed: AttributedTranscript) -> SummaryRecord:
    from lexdiar.store.derived.voices import get_segment_embeddings

    transcript, assignment, lines = attributed.transcript, attributed.assignment, attributed.lines
    first_words, line_seconds = lines[:, 0], attributed.line_seconds
    line_speakers, line_segments = (
        assignment.speakers[first_words],
        transcript.segment_indices[first_words],
    )
    segment_embeddings = get_segment_embeddings(snapshot, attributed.episode)
    confidences = assignment.average_confidences(lines)
    suggestions = {line.first: line.suggestion for line in attributed.speakers.lines}
    has_unnamed = any(map(is_unnamed, attributed.talk))
    spoken_names = _suggest_names(snapshot, attributed) if has_unnamed else {}

    def make_line(row: int) -> Line:
        (first, stop), speaker = lines[row].tolist(), assignment.names[line_speakers[row]]
        return Line(
            *transcript.get_span(first, stop),
            speaker,
            "".join(attributed.texts[first:stop]).strip(),
            round(float(confidences[row]), 3),
            suggestions.get(first, "") if is_unnamed(speaker) else "",
        )

    speakers = []
    for name, seconds in attributed.talk.items():
        rows = np.flatnonzero(line_speakers == assignment.names.index(name))
        embeddings = segment_embeddings[line_segments[rows]]
        centroid = normalize_rows(line_seconds[rows].astype(np.float32) @ embeddings)
        scores = embeddings @ centroid * np.minimum(line_seconds[rows], IDEAL_CLIP_SECONDS)
        scores -= 2 * attributed.word_labels.mixed[first_words[rows]]
        samples = tuple(make_line(row) for row in rows[np.argsort(-scores)[:SAMPLE_COUNT]])
        names = [each for each in spoken_names.get(name, ()) if each not in attributed.talk]
        confirmed_seconds = attributed.confirmed_talk.get(name, 0.0)
        speakers.append(
            Speaker(name, seconds, samples, confirmed_seconds, tuple(names) * is_unnamed(name))
        )
    doubtful_rows = np.argsort(-attributed.doubt_seconds)[:DOUBT_COUNT]
    doubts = [make_line(row) for row in doubtful_rows if attributed.doubt_seconds[row]]
    return attributed.stored.duration, speakers, doubts, attributed.count_accuracy()
