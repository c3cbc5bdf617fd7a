"""Names from introductions: labels for listed people, and suggestions for the others."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lexdiar.labels.records import Label, LabelSource
from lexdiar.labels.rules import JoinedText
from lexdiar.text.phonetics import NameIndex, split_title
from lexdiar.text.spoken_names import SpokenName, find_guest_introductions, find_self_introductions
from lexdiar.transcript import Indices, Transcript

MAX_SUGGESTIONS = 3  # for each voice
MAX_SUGGESTION_WORDS = 4
MAX_TURNS_BEFORE_GUEST = 6  # co-hosts may talk between an introduction and the guest's first turn
MIN_MAIN_VOICE_SHARE = 0.1  # of the episode's talk time


@dataclass(frozen=True, slots=True)
class Introductions:
    """Each name is the index of its last word, and its spelling."""

    own_names: tuple[tuple[int, str], ...]
    guest_names: tuple[tuple[int, str], ...]


def label_introductions(transcript: Transcript, people: Mapping[str, str]) -> list[Label]:
    """Label the words of each self-introduction. `people` maps spoken names to people."""
    joined, index = JoinedText.from_words(transcript.texts), NameIndex(people)
    labels = []
    for name in find_self_introductions(joined.text):
        if person := _identify_person(name, index):
            span = transcript.get_span(*joined.find_word_range(name.start, name.stop))
            labels.append(Label(*span, person, origin=LabelSource.HEURISTIC))
    return labels


def find_introductions(transcript: Transcript, feed_people: Sequence[str]) -> Introductions:
    joined = JoinedText.from_words(transcript.texts)
    index = NameIndex({person: person for person in feed_people})
    vocabulary = set(transcript.texts)

    def resolve_names(names: Iterator[SpokenName]) -> Iterator[tuple[int, str]]:
        """Yield the index of the last word of each plausible name, and its spelling."""
        for name in names:
            if spelling := _identify_person(name, index) or _spell_unlisted(name, vocabulary):
                yield joined.find_word_range(name.start, name.stop)[1] - 1, spelling

    return Introductions(
        tuple(resolve_names(find_self_introductions(joined.text))),
        tuple(resolve_names(find_guest_introductions(joined.text))),
    )


def suggest_names(
    transcript: Transcript,
    introductions: Introductions,
    voice_numbers: Indices,
    feed_people: Sequence[str],
) -> dict[int, list[str]]:
    """Return names for each voice that has any, best first. `voice_numbers` is (word_count,)."""
    own_names: dict[int, Counter[str]] = defaultdict(Counter)
    for word_index, spelling in introductions.own_names:
        own_names[int(voice_numbers[word_index])][spelling] += 1
    guest_names: dict[int, Counter[str]] = defaultdict(Counter)
    turns = _Turns(voice_numbers)
    for word_index, spelling in introductions.guest_names:
        if (voice := turns.find_guest_voice(word_index)) is not None:
            guest_names[voice][spelling] += 1

    candidates: dict[int, list[str]] = defaultdict(list)
    for voice, counts in [*own_names.items(), *guest_names.items()]:
        candidates[voice] += [spelling for spelling, _ in counts.most_common()]
    assigned = {spelling for spellings in candidates.values() for spelling in spellings}
    if unassigned := [person for person in feed_people if person not in assigned]:
        for voice in _find_main_voices(transcript, voice_numbers):
            candidates[voice] += unassigned
    return {voice: _merge_spellings(spellings) for voice, spellings in candidates.items()}


def _identify_person(name: SpokenName, index: NameIndex) -> str | None:
    if name.is_adjective and len(name.words) == 1:
        return None
    return index.find_person(name.words, exact=not name.is_proper_noun)


def _spell_unlisted(name: SpokenName, vocabulary: set[str]) -> str | None:
    """Return `name` as text, unless it is more likely to be something else."""
    if not name.is_proper_noun or name.is_adjective or len(name.words) > MAX_SUGGESTION_WORDS:
        return None
    if len(name.words) == 1 and not name.is_explicit:
        word = name.words[0]
        is_participle = word.endswith(("ing", "ted", "sed", "ied")) and len(word) > len("Irving")
        is_common = word.istitle() and any(
            f" {word.lower()}{suffix}" in vocabulary for suffix in ("", ",", ".")
        )
        if is_participle or is_common or (word.isupper() and word.isascii()):
            return None
    title, words = split_title(name.words)
    return " ".join(words if title and len(words) > 1 else name.words)


def _merge_spellings(spellings: Sequence[str]) -> list[str]:
    """Keep the first `MAX_SUGGESTIONS` people, each under the name that has the most words."""
    names: list[str] = []
    for spelling in dict.fromkeys(spellings):
        for position, name in enumerate(names):
            longer, shorter = sorted([name, spelling], key=lambda each: -len(each.split()))
            if NameIndex({longer: longer}).find_person(shorter.split()):
                names[position] = longer
                break
        else:
            if len(names) == MAX_SUGGESTIONS:
                break
            names.append(spelling)
    return names


def _find_main_voices(transcript: Transcript, voice_numbers: Indices) -> list[int]:
    voices, voice_indices = np.unique(voice_numbers, return_inverse=True)
    seconds = np.bincount(voice_indices, transcript.seconds)
    return list(map(int, voices[seconds >= MIN_MAIN_VOICE_SHARE * seconds.sum()]))


class _Turns:
    """The runs of words that have one voice."""

    def __init__(self, voice_numbers: Indices) -> None:
        self._offsets = np.flatnonzero(np.diff(voice_numbers, prepend=np.nan))
        self._voices: list[int] = np.asarray(voice_numbers)[self._offsets].tolist()
        self._first_turns = {voice: turn for turn, voice in reversed([*enumerate(self._voices)])}

    def find_guest_voice(self, word_index: int) -> int | None:
        """Return the first new voice soon after `word_index`, or else the next voice."""
        next_turn = int(np.searchsorted(self._offsets, word_index, "right"))
        voices = self._voices[next_turn : next_turn + MAX_TURNS_BEFORE_GUEST]
        new_voices = [voice for voice in voices if self._first_turns[voice] >= next_turn]
        return next(iter(new_voices or voices), None)
