"""The JSON that the page is sent."""

from collections.abc import Iterable
from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np

from lexdiar.formats import FORMATS
from lexdiar.labels.records import LabelSource
from lexdiar.pipeline.history import list_history
from lexdiar.pipeline.respelling import Respelling
from lexdiar.review.questions import Question, compute_large_voice_seconds
from lexdiar.review.session import ReviewSession
from lexdiar.search.hits import Hit
from lexdiar.store.derived.attributed import DOUBTFUL_CONFIDENCE, AttributedTranscript
from lexdiar.store.derived.members import CastMember, CastVoice, list_members
from lexdiar.transcript import find_run_bounds

MAX_LISTED_ROWS = 100  # of the history, a search or a preview
MAX_UNNAMED_CARDS = 24
UNCERTAIN_LOGPROB = -0.9  # a word that Whisper gave under 40%

Json = dict[str, Any]


def serialize_state(session: ReviewSession) -> Json:
    """It is small, since every tab polls it."""
    return {
        "revision": session.revision,
        "busy": session.is_busy,
        "people": session.get_slots(),
        "problems": [*filter(None, [session.error]), *session.warnings[:MAX_LISTED_ROWS]],
        "reaches": sorted(session.reaches.items())[-5:],
        "job": session.jobs.job and asdict(session.jobs.job),
    }


def serialize_show(session: ReviewSession) -> Json:
    identifier = session.make_identifier()
    pairs = session.get_summaries(identifier)
    summaries = [summary for _, summary in pairs if summary]
    members = list_members(identifier.cast, summaries)
    named = [each for each in members if each.name]
    unnamed = [each for each in members if not each.name and not each.is_remainder]
    large_seconds = compute_large_voice_seconds(summaries)
    playable = {episode.hash for episode, _ in pairs if session.has_audio(episode)}
    return {
        "title": session.show.folder.name,
        "formats": FORMATS,
        "hasSources": bool(identifier.snapshot.settings.sources),
        "episodes": [
            {"hash": episode.hash, "title": episode.title, "date": episode.date}
            | {"hasAudio": episode.hash in playable}
            | ({"duration": summary.duration, "named": summary.named_share} if summary else {})
            for episode, summary in pairs
        ],
        "cast": [_serialize_member(each) for each in (*named, *unnamed[:MAX_UNNAMED_CARDS])],
        "seconds": sum(each.seconds for each in members),
        "namedSeconds": sum(each.seconds for each in named),
        "confirmedSeconds": sum(each.confirmed_seconds for each in named),
        "unnamedCount": len(unnamed),
        "largeUnnamedCount": sum(each.seconds >= large_seconds for each in unnamed),
        "accuracy": session.accuracy,
    }


def _serialize_member(member: CastMember) -> Json:
    return {
        "name": member.name,
        "seconds": member.seconds,
        "confirmedSeconds": member.confirmed_seconds,
        "suggestions": member.suggestions,
        "voices": [_serialize_voice(voice) for voice in member.voices if voice.samples],
    }


def _serialize_voice(voice: CastVoice) -> Json:
    line = voice.samples[0]
    return {
        "episode": voice.episode.hash,
        "speaker": voice.speaker,
        "seconds": voice.seconds,
        "start": line.start,
        "end": line.end,
        "text": line.text,
    }


def serialize_history(session: ReviewSession) -> list[Json]:
    return [
        asdict(item) | {"reach": session.reaches.get(item.sequence, "")}
        for item in list_history(session.take_snapshot())[:MAX_LISTED_ROWS]
    ]


def serialize_hits(hits: Iterable[Hit]) -> Json:
    first_hits = list(islice(hits, MAX_LISTED_ROWS + 1))
    rows = [
        {"episode": hit.episode.hash, "title": hit.episode.title, "start": hit.start}
        | {"speaker": hit.speaker, "text": hit.text}
        for hit in first_hits[:MAX_LISTED_ROWS]
    ]
    return {"hits": rows, "hasMore": len(first_hits) > len(rows)}


def serialize_respelling(respelling: Respelling) -> Json:
    replacements = respelling.replacements
    return {
        "count": len(replacements),
        "episodeCount": len({each.episode.hash for each in replacements}),
        "protectedCount": respelling.protected_count,
        "rows": [
            {"title": each.episode.title, "start": each.start, "text": each.after}
            for each in replacements[:MAX_LISTED_ROWS]
        ],
    }


def serialize_question(question: Question) -> Json:
    return asdict(question.line) | {
        "key": question.key,
        "episode": question.episode.hash,
        "title": question.episode.title,
        "suggestions": list(dict.fromkeys([*question.suggestions, *question.episode.people])),
        "suggestion": next(iter(question.suggestions), question.line.suggestion),
        "voice": question.names_voice,
        "seconds": question.seconds,
        "episodes": question.episode_count,
        "alike": question.similar_keys,
    }


def serialize_episode(attributed: AttributedTranscript) -> Json:
    """Return columns, with a row for each word and for each line."""
    transcript, assignment = attributed.transcript, attributed.assignment
    non_speech, mixed = attributed.word_labels.non_speech, attributed.word_labels.mixed
    is_checked = attributed.word_labels.origins >= LabelSource.IMPORTED
    lines = find_run_bounds(transcript.segment_indices, assignment.speakers, non_speech, is_checked)
    first_words = lines[:, 0].tolist()
    is_doubtful = assignment.average_confidences(lines) < DOUBTFUL_CONFIDENCE
    states = np.select(
        [non_speech[first_words], mixed[first_words], is_checked[first_words], is_doubtful],
        ["silent", "several", "checked", "doubtful"],
        "",
    )
    texts = zip(attributed.texts, transcript.texts, non_speech.tolist(), strict=True)
    return {
        "title": attributed.episode.title,
        "duration": attributed.stored.duration,
        "formats": FORMATS,
        "suggestions": attributed.episode.people,
        "names": assignment.names,
        "talk": list(attributed.talk.items()),
        "texts": [original if is_removed else text for text, original, is_removed in texts],
        "starts": transcript.times[:, 0].tolist(),
        "ends": transcript.times[:, 1].tolist(),
        "firsts": first_words,
        "speakers": assignment.speakers[first_words].tolist(),
        "states": states.tolist(),
        "uncertain": [
            index
            for index in np.flatnonzero(transcript.logprobs < UNCERTAIN_LOGPROB).tolist()
            if attributed.texts[index] == transcript.texts[index]
        ],
    }
