"""From a quote or a span to the words of one episode."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lexdiar.errors import LexdiarError, MissingTranscriptError
from lexdiar.labels.episodes import Episode
from lexdiar.publish.clips.matching import (
    QuoteIndex,
    WordRange,
    build_index,
    find_matches,
    find_nearest,
    split_tokens,
)
from lexdiar.store.derived.attribution import SpeakerIdentifier
from lexdiar.store.derived.cache import CacheKind
from lexdiar.text.times import format_span, format_time, parse_span
from lexdiar.transcript import Span, Turn, Word, join_words

MAX_LISTED_MATCHES, MAX_LISTED_NEAREST = 10, 3
MIN_NEAREST_SCORE = 50  # of 100; unrelated English text scores about this much
CONTEXT_WORDS = 5
MAX_LISTED_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class ClipWords:
    """Consecutive words of an episode, at the episode's times."""

    episode: Episode
    turns: tuple[Turn, ...]
    before: tuple[Word, ...]  # the words of context on each side
    after: tuple[Word, ...]
    requested_span: Span | None = None

    @property
    def span(self) -> Span:
        return self.turns[0].words[0].start, self.turns[-1].words[-1].end


@dataclass(frozen=True, slots=True)
class QuoteMatch:
    """`Show.clip(match.span, match.episode)` cuts it."""

    episode: Episode
    span: str
    speaker: str
    text: str  # with its context, if the quote is ambiguous


class QuoteError(LexdiarError):
    """A quote occurs several times or never. `matches` has its occurrences, or the nearest."""

    def __init__(
        self, cause: str, matches: Sequence[QuoteMatch], episodes: Sequence[Episode]
    ) -> None:
        self.cause, self.matches, self._episodes = cause, tuple(matches), episodes
        super().__init__(self.describe())

    def describe(self, options: Sequence[str] = ()) -> str:
        """Return the message, with `options` in the command for each match."""
        lines = [self.cause]
        for match in self.matches:
            episode = _choose_episode_name(match.episode, self._episodes)
            command = shlex.join(["lexdiar", "clip", match.span, "--episode", episode, *options])
            lines += [f"  {match.episode.title}, {match.speaker}: {match.text}", f"    {command}"]
        return "\n".join(lines)


def select_words(
    identifier: SpeakerIdentifier, query: str | Span, episode: Episode | None
) -> ClipWords:
    """`query` is a span or a quote. Without `episode`, a quote is looked for in all."""
    episodes = [episode] if episode else identifier.snapshot.require_transcripts("searched")
    if isinstance(query, str):
        # People say "9 to 5", and write a span with a dash or a colon.
        is_spoken = "to" in query.lower() and ":" not in query
        if is_spoken or not (span := parse_span(query)):
            return _select_quote(identifier, query, episodes)
        query = span
    if not 0 <= query[0] < query[1]:
        raise LexdiarError(
            f"a span must end after it starts, at 0 s or later, not {query[0]:g} to {query[1]:g} s"
        )
    if len(episodes) > 1:
        raise LexdiarError(
            f"the span {format_span(*query)} needs an episode: add --episode EPISODE"
        )
    return _select_span(identifier, query, episodes[0])


def _select_span(identifier: SpeakerIdentifier, span: Span, episode: Episode) -> ClipWords:
    """A word is in `span` if its middle is."""
    attributed, (start, end) = identifier.attribute(episode), span
    words = (word for turn in attributed.turns for word in turn.words)
    # A printed span is rounded to 0.01 s, and its first or last word may have no duration.
    indices = [
        index
        for index, word in enumerate(words)
        if start - 0.005 <= (word.start + word.end) / 2 <= end + 0.005
    ]
    if not indices:
        raise LexdiarError(
            f"{episode.title} has no words in {format_span(*span)}; it is"
            f" {format_time(attributed.stored.duration)} long"
        )
    return _take_words(identifier, episode, (indices[0], indices[-1] + 1), span)


def _select_quote(
    identifier: SpeakerIdentifier, quote: str, episodes: Sequence[Episode]
) -> ClipWords:
    shown = f'"{_shorten_text(quote, 60)}"'
    if not split_tokens(quote):
        raise LexdiarError(f"the quote {shown} has no letter or digit")
    indexes = dict(_iter_indexes(identifier, episodes))
    found = [(each, words) for each in indexes for words in find_matches(indexes[each], quote)]
    if len(found) == 1:
        return _take_words(identifier, *found[0])
    if found:
        cause = f"{shown} is said {len(found):,} times. Quote more words, or run one of"
        is_cut = len(found) > MAX_LISTED_MATCHES
        cause += f" the first {MAX_LISTED_MATCHES}:" if is_cut else " these:"
        listed = found[:MAX_LISTED_MATCHES]
    else:
        cause = f"{shown} is not in the transcript of "
        cause += episodes[0].title if len(episodes) == 1 else "any episode"
        listed = _list_nearest(indexes, quote)
        cause += ". The nearest:" if listed else ", and nothing like it is"
    matches = [_make_match(_take_words(identifier, *each), bool(found)) for each in listed]
    raise QuoteError(cause, matches, identifier.snapshot.catalog.episodes)


def _iter_indexes(
    identifier: SpeakerIdentifier, episodes: Sequence[Episode]
) -> Iterator[tuple[Episode, QuoteIndex]]:
    for episode in episodes:
        try:
            key = identifier.make_caption_key(CacheKind.QUOTE_INDEX, episode)
            index = identifier.derive(
                key, episode, lambda each: build_index(each.turns), QuoteIndex
            )
        except MissingTranscriptError as error:
            if len(episodes) == 1:
                raise
            identifier.snapshot.directory.progress.warn(f"not searched: {error}")
        else:
            yield episode, index


def _list_nearest(
    indexes: dict[Episode, QuoteIndex], quote: str
) -> list[tuple[Episode, WordRange]]:
    best: list[tuple[float, Episode, WordRange]] = []
    for episode, index in indexes.items():
        min_score = best[-1][0] if len(best) == MAX_LISTED_NEAREST else MIN_NEAREST_SCORE
        if nearest := find_nearest(index, quote, min_score):
            best.append((nearest[0], episode, nearest[1]))
            best = sorted(best, key=lambda each: -each[0])[:MAX_LISTED_NEAREST]
    return [(episode, words) for _, episode, words in best]


def _take_words(
    identifier: SpeakerIdentifier, episode: Episode, words: WordRange, span: Span | None = None
) -> ClipWords:
    (first, stop), turns, offset = words, [], 0
    all_turns = identifier.attribute(episode).turns
    for turn in all_turns:
        if part := turn.words[max(first - offset, 0) : max(stop - offset, 0)]:
            turns.append(Turn(turn.speaker, part))
        offset += len(turn.words)
    all_words = [word for turn in all_turns for word in turn.words]
    before = all_words[max(first - CONTEXT_WORDS, 0) : first]
    after = all_words[stop : stop + CONTEXT_WORDS]
    return ClipWords(episode, tuple(turns), tuple(before), tuple(after), span)


def _make_match(words: ClipWords, with_context: bool) -> QuoteMatch:
    text = _shorten_text(" ".join(turn.text for turn in words.turns), MAX_LISTED_CHARACTERS)
    if with_context:
        text = f"{join_words(words.before)} [{text}] {join_words(words.after)}".strip()
    start, end = words.span
    span = format_span(start, max(end, start + 0.01))
    return QuoteMatch(words.episode, span, words.turns[0].speaker, text)


def _shorten_text(text: str, max_length: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= max_length else f"{text[:max_length]}…"


def _choose_episode_name(episode: Episode, episodes: Sequence[Episode]) -> str:
    """Return the title if `--episode` would take it for this episode alone, or else the hash."""
    title = episode.title
    is_unique = [each.hash for each in episodes if each.matches_name(title)] == [episode.hash]
    is_usable = is_unique and title.isprintable() and not Path(title).is_file()
    return title if is_usable else episode.hash
