"""What a spelling would change in the show, and which spellings to suggest."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lexdiar.errors import MissingTranscriptError
from lexdiar.labels.episodes import Episode
from lexdiar.labels.rules import JoinedText
from lexdiar.labels.spellings import (
    NearSpelling,
    append_spelling,
    find_misspellings,
    find_near_spellings,
)
from lexdiar.pipeline.editing import validate_spelling
from lexdiar.pipeline.people import list_people
from lexdiar.progress import format_count
from lexdiar.reprs import format_record
from lexdiar.store.derived.attribution import SpeakerIdentifier
from lexdiar.store.derived.search_text import get_sentences
from lexdiar.store.derived.texts import compute_texts
from lexdiar.store.snapshot import ShowSnapshot
from lexdiar.transcript import find_runs

CONTEXT_WORDS = 4  # on each side of a replacement
MAX_SUGGESTIONS = 5


@dataclass(frozen=True, slots=True)
class Replacement:
    episode: Episode
    start: float
    before: str  # with the words around it
    after: str


@dataclass(frozen=True, slots=True)
class Respelling:
    replacements: tuple[Replacement, ...]
    protected_count: int  # occurrences that stay, because a correction covers them

    def __repr__(self) -> str:
        return format_record(self, "replacements", "protected_count")


def preview_spelling(snapshot: ShowSnapshot, wrong: str, right: str) -> Respelling:
    """Compare the words with and without the rule, since it may supersede earlier rules."""
    wrong, right = validate_spelling(wrong, right)
    old_spellings = snapshot.labels.spellings
    new_spellings = append_spelling(old_spellings, wrong, right)
    replacements, protected_count = [], 0
    for episode in snapshot.transcribed_episodes:
        if not (stored := snapshot.transcripts.load_optional(episode, with_embeddings=False)):
            continue
        before, after = (
            compute_texts(snapshot, episode, stored.transcript, spellings)
            for spellings in (old_spellings, new_spellings)
        )
        joined = JoinedText.from_words(before)
        spans = find_misspellings(joined.text, wrong, right)
        matches = [joined.find_word_range(*span) for span in spans]
        protected_count += sum(before[first:stop] == after[first:stop] for first, stop in matches)
        if before == after:
            continue
        for first, stop in sorted(_find_changed_ranges(before, after, matches)):
            context = slice(max(first - CONTEXT_WORDS, 0), stop + CONTEXT_WORDS)
            texts = ("".join(words[context]).strip() for words in (before, after))
            replacements.append(Replacement(episode, stored.transcript.word(first).start, *texts))
    return Respelling(tuple(replacements), protected_count)


def suggest_spellings(
    snapshot: ShowSnapshot, episodes: Sequence[Episode], names: Sequence[str] = ()
) -> list[NearSpelling]:
    """Return near spellings, in `episodes`, of the show's people and of `names`."""
    identifier, lines = SpeakerIdentifier(snapshot), list[str]()
    for episode in episodes:
        with suppress(MissingTranscriptError):
            lines += get_sentences(identifier, episode).texts
    suggestions = find_near_spellings(lines, [*list_people(snapshot).values(), *names])
    # An occurrence that remains despite a rule is in a correction, so it is intended.
    return [each for each in suggestions if each.wrong not in snapshot.labels.spellings]


def report_near_spellings(
    snapshot: ShowSnapshot, episodes: Sequence[Episode], names: Sequence[str] = ()
) -> None:
    scope = f" in {episodes[0].title}" if len(episodes) == 1 else ""
    for suggestion in suggest_spellings(snapshot, episodes, names)[:MAX_SUGGESTIONS]:
        snapshot.directory.progress.say(format_suggestion(suggestion, scope))


def format_suggestion(suggestion: NearSpelling, scope: str = "") -> str:
    wrong, right, count = suggestion
    command = shlex.join(["lexdiar", "respell", wrong, right])
    times = format_count(count, "time")
    return f'"{wrong}" occurs {times}{scope}. If that is {right}, run: {command}'


def _find_changed_ranges(
    before: Sequence[str], after: Sequence[str], matches: Sequence[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """Yield the word range of each of `matches` that changed, and of each other change."""
    is_changed = np.array([old != new for old, new in zip(before, after, strict=True)], bool)
    for first, stop in matches:
        if before[first:stop] != after[first:stop]:
            is_changed[first:stop] = False
            yield first, stop
    yield from ((first, stop) for first, stop in find_runs(is_changed) if is_changed[first])
