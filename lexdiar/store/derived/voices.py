"""Each episode's voices and their profile, which follow from no label."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lexdiar.diarization.voices import Voices, find_voices
from lexdiar.identification.examples import Subsegments, extract_subsegments
from lexdiar.identification.profiles import (
    DoubtfulLines,
    VoiceProfile,
    find_doubtful_lines,
    profile_voices,
)
from lexdiar.identification.statistics import SpeechStatistics
from lexdiar.labels.episodes import Episode
from lexdiar.store.derived.cache import CacheKey, CacheKind, make_key
from lexdiar.store.snapshot import ShowSnapshot
from lexdiar.store.transcript_file import ModelProvenance
from lexdiar.transcript import Floats, Transcript, find_runs, normalize_rows


@dataclass(frozen=True, slots=True)
class ProfiledEpisode:
    provenance: ModelProvenance
    profile: VoiceProfile


def get_voices(
    snapshot: ShowSnapshot, episode: Episode, loaded: Transcript | None = None
) -> Voices:
    def compute() -> Voices:
        return find_voices(
            loaded or snapshot.transcripts.load(episode).transcript, episode.speakers
        )

    key = make_voices_key(snapshot, episode, CacheKind.VOICES)
    return snapshot.cache.get_or_compute(key, compute, Voices)


def get_profile(snapshot: ShowSnapshot, episode: Episode) -> ProfiledEpisode | None:
    """Return None if the transcript is damaged or has no words."""

    def compute() -> ProfiledEpisode | None:
        if (
            not (stored := snapshot.transcripts.load_optional(episode))
            or not stored.transcript.texts
        ):
            return None
        get_doubtful_lines(snapshot, episode, stored.transcript)  # while it is loaded
        voices = get_voices(snapshot, episode, stored.transcript)
        return ProfiledEpisode(stored.provenance, profile_voices(stored.transcript, voices))

    key = make_voices_key(snapshot, episode, CacheKind.PROFILE)
    record_types = ProfiledEpisode, ModelProvenance, VoiceProfile, SpeechStatistics
    return snapshot.cache.get_or_compute(key, compute, *record_types)


def get_doubtful_lines(
    snapshot: ShowSnapshot, episode: Episode, loaded: Transcript | None = None
) -> DoubtfulLines:
    def compute() -> DoubtfulLines:
        transcript = loaded or snapshot.transcripts.load(episode).transcript
        return find_doubtful_lines(transcript, get_voices(snapshot, episode, transcript))

    key = make_voices_key(snapshot, episode, CacheKind.DOUBTFUL_LINES)
    return snapshot.cache.get_or_compute(key, compute, DoubtfulLines, Subsegments)


def get_segment_embeddings(snapshot: ShowSnapshot, episode: Episode) -> Floats:
    """Return the head's unit embedding of each segment, from a cached copy of 8 bits."""

    def compute() -> NDArray[np.int8]:
        transcript = snapshot.transcripts.load(episode).transcript
        segments = extract_subsegments(transcript, find_runs(transcript.segment_indices))
        peaks = np.abs(segments.embeddings).max(1, keepdims=True, initial=1e-9)
        return np.asarray((127 * segments.embeddings / peaks).round(), np.int8)

    key = make_voices_key(snapshot, episode, CacheKind.SEGMENT_EMBEDDINGS)
    return normalize_rows(snapshot.cache.get_or_compute(key, compute).astype(np.float32))


def make_voices_key(snapshot: ShowSnapshot, episode: Episode, kind: CacheKind) -> CacheKey:
    transcripts = snapshot.transcripts
    subject, version = transcripts.get_subject(episode), transcripts.get_version(episode)
    return make_key(kind, subject, version, episode.speakers)
