"""Edits to one episode's labels and text. Each returns a `Change` for `apply_change`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lexdiar.errors import LexdiarError
from lexdiar.labels.corrections import overlay_corrections
from lexdiar.labels.episodes import Episode, normalize_text
from lexdiar.labels.records import Correction, Kind, Label, LabelSource, overlay_labels
from lexdiar.labels.spellings import append_spelling
from lexdiar.store.derived.attributed import AttributedTranscript
from lexdiar.store.journal import Change
from lexdiar.store.snapshot import ShowSnapshot
from lexdiar.text.people import (
    format_voice_name,
    is_same_name,
    is_unnamed,
    normalize_name,
    validate_name,
)
from lexdiar.text.sentences import collapse_spaces
from lexdiar.text.times import format_span, format_time, parse_span
from lexdiar.transcript import Mask, Span, find_runs


def add_labels(snapshot: ShowSnapshot, episode: Episode, labels: Sequence[Label]) -> Change:
    if not labels:
        return Change()
    merged, first = overlay_labels(snapshot.labels.get_labels(episode), labels), labels[0]
    meaning = {Kind.IS: first.speaker, Kind.IS_NOT: f"not {first.speaker}"}.get(first.kind)
    return Change(
        snapshot.labels.encode_labels(episode, merged),
        f"label {format_time(first.start)} of {episode.title} as {meaning or first.kind}",
    )


def name_voice(
    snapshot: ShowSnapshot,
    attributed: AttributedTranscript,
    voice: str,
    name: str,
    confirmed: Sequence[Label] = (),
) -> Change:
    """Label all that `voice` says in one episode, but for the lines that have their own label.

    `confirmed` are lines that the user checked.
    """
    episode, name = attributed.episode, _validate_new_name(name)
    voice = normalize_name(f"Speaker {voice}" if voice.strip().isdecimal() else voice)
    is_voice, word_labels = _find_voice_words(attributed, voice), attributed.word_labels
    if not is_same_name(voice, name):
        is_voice &= ~(word_labels.verified & attributed.assignment.is_named)
    if not is_voice.any():
        raise LexdiarError(
            f"every line of {voice} in {episode.title} has its own label, which naming a voice"
            " keeps; give a span such as 0:31-0:35, or use `lexdiar rename`"
        )
    spans = _list_spans(attributed, is_voice)
    new_labels = [Label(*span, name, origin=LabelSource.VOICE) for span in spans]
    # Correcting an inferred name splits this voice off, and leaves that person the rest of theirs.
    inferred = attributed.get_speaker(int(is_voice.argmax()))
    is_inferred = not is_unnamed(inferred) and not attributed.assignment.is_labelled[is_voice].any()
    if is_inferred and not is_same_name(inferred, name):
        new_labels += [replace(each, speaker=inferred, kind=Kind.IS_NOT) for each in new_labels]
    # A label such as "Speaker 2" puts a line with that voice, and names no person.
    old_labels = [
        replace(label, speaker=name)
        if label.kind is Kind.IS and is_unnamed(voice) and is_same_name(label.speaker, voice)
        else label
        for label in snapshot.labels.get_labels(episode)
    ]
    merged = overlay_labels(old_labels, [*new_labels, *confirmed])
    return Change(
        snapshot.labels.encode_labels(episode, merged), f"name {voice} of {episode.title} as {name}"
    )


def split_voice(snapshot: ShowSnapshot, attributed: AttributedTranscript, name: str) -> Change:
    """Say that the voice which has `name` in one episode is someone else."""
    episode = attributed.episode
    denials = [
        Label(*span, name, Kind.IS_NOT, LabelSource.VOICE)
        for span in find_voice_spans(attributed, name)
    ]
    old_labels = snapshot.labels.get_labels(episode)
    kept = [
        each
        for each in old_labels
        if each.kind is not Kind.IS or not is_same_name(each.speaker, name)
    ]
    return Change(
        snapshot.labels.encode_labels(episode, overlay_labels(kept, denials)),
        f"split the voice in {episode.title} off from {name}",
    )


def find_voice_spans(attributed: AttributedTranscript, voice: str) -> list[Span]:
    return _list_spans(attributed, _find_voice_words(attributed, voice))


def name_span(snapshot: ShowSnapshot, episode: Episode, span: Span, name: str) -> Change:
    """Label the words whose midpoints lie in `span`."""
    (start, end), stored = span, snapshot.transcripts.load(episode, with_embeddings=False)
    description = format_span(start, end)
    if end <= start:
        raise LexdiarError(f"the span {description} must end after it starts")
    if (words := stored.transcript.find_words(start, end)).start >= words.stop:
        raise LexdiarError(
            f"{episode.title}, which is {format_time(stored.duration)} long,"
            f" has no word in {description}"
        )
    label = Label(*stored.transcript.get_span(words.start, words.stop), _validate_new_name(name))
    return add_labels(snapshot, episode, [label])


def add_corrections(
    snapshot: ShowSnapshot, episode: Episode, corrections: Sequence[Correction]
) -> Change:
    """`corrections` override older ones at their own words, and leave the rest of those."""
    if not corrections:
        return Change()
    transcript, store = (
        snapshot.transcripts.load(episode, with_embeddings=False).transcript,
        snapshot.labels,
    )
    old = store.get_corrections(episode)
    merged = overlay_corrections(transcript, old, corrections, store.spellings)
    return Change(
        snapshot.labels.encode_corrections(episode, merged),
        f"correct the text at {format_time(corrections[0].start)} of {episode.title}",
    )


def add_spelling(snapshot: ShowSnapshot, wrong: str, right: str) -> Change:
    wrong, right = validate_spelling(wrong, right)
    spellings = append_spelling(snapshot.labels.spellings, wrong, right)
    return Change(snapshot.labels.encode_spellings(spellings), f"spell {wrong!r} as {right!r}")


def validate_spelling(wrong: str, right: str) -> tuple[str, str]:
    """Return `wrong` and `right` as they are stored."""
    wrong, right = " ".join(wrong.split()), collapse_spaces(right).strip()
    if not normalize_text(wrong) or not normalize_text(right):
        raise LexdiarError("both the wrong and the right spelling need a letter or a digit")
    if wrong == right:
        raise LexdiarError(f"the wrong and the right spelling are both {wrong[:100]!r}")
    return wrong, right


def _validate_new_name(name: str) -> str:
    if name == "NAME":  # as the suggested commands have it
        raise LexdiarError("put the person's name in place of NAME")
    if ":" in name and parse_span(name):
        raise LexdiarError(f"{name[:100]!r} is a span; give it before the person's name")
    return validate_name(name)


def _list_spans(attributed: AttributedTranscript, mask: Mask) -> list[Span]:
    return [attributed.transcript.get_span(*run) for run in find_runs(mask) if mask[run[0]]]


def _find_voice_words(attributed: AttributedTranscript, voice: str) -> Mask:
    """Return the words that the captions give to `voice`, or else the cluster of that number."""
    assignment, numbers = attributed.assignment, attributed.voices.numbers
    speakers = [index for index, name in enumerate(assignment.names) if is_same_name(name, voice)]
    clusters = [
        each for each in np.unique(numbers).tolist() if format_voice_name(each + 1) == voice
    ]
    for mask in (np.isin(assignment.speakers, speakers), np.isin(numbers, clusters)):
        if mask.any():
            return mask
    known = ", ".join(attributed.talk) or "no speech"
    raise LexdiarError(
        f"{attributed.episode.title} has no {voice[:100]!r}; it has {known},"
        " or give a span such as 0:31-0:35"
    )
