"""Finding a quote, as people type or paste it, among an episode's words. There is no I/O."""

import html
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from lexdiar.labels.episodes import normalize_text
from lexdiar.text.sentences import UNSPACED
from lexdiar.transcript import Turn

MAX_TOKEN_PREFIX = 30  # characters of a quote that select the tokens at which it may start
MAX_EDGE_SHIFT = 6  # tokens by which each end of a near match is adjusted
EDGE_BONUS = 10  # of 100, for a near match that starts or ends with the same word as the quote
MAX_REPEAT_WORDS = 4  # of a phrase that a speaker starts again
MAX_BACKCHANNEL_WORDS = 4  # a turn of at most this many words can interrupt a quote

_FILLER = re.compile(r"u+[hm]+|e+r+m*|[aeo]+h+m*|euh|heu|h*m+|m+h+m+|(?:uh|mm) (?:huh|hmm|hm)")
_ASIDES = (["you", "know"], ["i", "mean"])
_APOSTROPHES = re.compile("['’‘ʼ`´]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_TIME = r"\d{1,2}(?::\d\d){1,2}(?:[.,]\d+)?"
# What a transcript or a caption file has besides speech: cue timings, times and tags.
_ANNOTATION = re.compile(
    rf"^(?:\d+\s*\n)?{_TIME} --> .*|[(\[]{_TIME}[)\]]|^[ \t]*{_TIME}|</?[a-z][^<>]*>|^WEBVTT", re.M
)

type WordRange = tuple[int, int]  # first and stop


@dataclass(frozen=True, slots=True)
class QuoteIndex:
    """An episode's normalized tokens. Each array has an element for each token."""

    text: str  # a space is before and after each token
    word_indices: NDArray[np.int32]
    is_optional: NDArray[np.bool_]  # a quote may leave the token out
    speakers: tuple[str, ...]


def split_tokens(text: str) -> list[str]:
    """Drop case, punctuation and accents. In a script with no spaces, a character is a token."""
    text = _APOSTROPHES.sub("", text)
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
        text = re.sub(f"([{UNSPACED}])", r" \1 ", normalize_text(text))
    return normalize_text(text).split()


def build_index(turns: Sequence[Turn]) -> QuoteIndex:
    split_word = cache(split_tokens)
    words = [split_word(word.text) for turn in turns for word in turn.words]
    is_remark = [len(turn.words) <= MAX_BACKCHANNEL_WORDS for turn in turns for _ in turn.words]
    is_optional = _mark_optional(
        [
            "" if is_skipped else " ".join(tokens)
            for tokens, is_skipped in zip(words, is_remark, strict=True)
        ]
    )
    word_indices = np.repeat(np.arange(len(words), dtype=np.int32), list(map(len, words)))
    return QuoteIndex(
        f" {' '.join(token for tokens in words for token in tokens)} ",
        word_indices,
        np.array(is_optional, bool)[word_indices],
        tuple(dict.fromkeys(turn.speaker for turn in turns)),
    )


def find_matches(index: QuoteIndex, quote: str) -> list[WordRange]:
    """Return the words of each occurrence. Of those that overlap, the tightest is kept."""
    for text in dict.fromkeys([quote, remove_annotations(quote, index.speakers)]):
        matches: list[WordRange] = []
        for first, stop in _iter_matches(index, "".join(split_tokens(text))):
            if not matches or first >= matches[-1][1]:
                matches.append((first, stop))
            elif stop - first < matches[-1][1] - matches[-1][0]:
                matches[-1] = first, stop
        if matches:
            return matches
    return []


def find_nearest(index: QuoteIndex, quote: str, min_score: float) -> tuple[float, WordRange] | None:
    """Return the most similar words, with their score from `min_score` to 100."""
    from rapidfuzz.fuzz import partial_ratio_alignment, ratio

    query = " ".join(words := split_tokens(remove_annotations(quote, index.speakers)))
    if not query or not (tokens := index.text.split()):
        return None
    text = index.text.ljust(len(query))  # or a short episode would be searched for in the quote
    if not (alignment := partial_ratio_alignment(query, text, score_cutoff=min_score)):
        return None
    # The alignment is as long as the quote, which may have dropped or added words.
    first, last = (
        min(max(index.text.count(" ", 0, offset) - 1, 0), len(tokens) - 1)
        for offset in (alignment.dest_start + 1, alignment.dest_end)
    )
    firsts, lasts = (
        range(max(each - MAX_EDGE_SHIFT, 0), min(each + MAX_EDGE_SHIFT + 1, len(tokens)))
        for each in (first, last)
    )

    def score_range(pair: tuple[int, int]) -> float:
        same_edge_count = (tokens[pair[0]] == words[0]) + (tokens[pair[1]] == words[-1])
        return ratio(query, " ".join(tokens[pair[0] : pair[1] + 1])) + EDGE_BONUS * same_edge_count

    first, last = max(
        (pair for pair in product(firsts, lasts) if pair[0] <= pair[1]), key=score_range
    )
    return alignment.score, (int(index.word_indices[first]), int(index.word_indices[last]) + 1)


def remove_annotations(quote: str, speakers: Collection[str]) -> str:
    """Drop the times, tags and speakers' names that come with text copied from a transcript."""
    names = "|".join([*map(re.escape, speakers), r"Speaker \d+"])
    quote = re.sub(r"\\(?=\W)", "", html.unescape(_ANNOTATION.sub(" ", quote)))
    return re.sub(rf"(?im)(?<!\w)(?:{names})[* \t]*:|^[* \t]*(?:{names})[* \t\r]*$", " ", quote)


def _mark_optional(words: Sequence[str]) -> list[bool]:
    """Mark the `words` that an edited transcript may lack, which include the empty ones."""
    indices = [index for index, word in enumerate(words) if word and not _FILLER.fullmatch(word)]
    spoken, required = [words[index] for index in indices], set(indices)
    for first, word in enumerate(spoken):
        following = "".join(spoken[first + 1 : first + 2])
        if following.startswith(word):  # as in "th- the"
            required.discard(indices[first])
        if spoken[first : first + 2] in _ASIDES:
            required.difference_update(indices[first : first + 2])
        for size, other in enumerate(spoken[first + 1 : first + 1 + MAX_REPEAT_WORDS], 1):
            stop = first + size
            if other == word and spoken[first:stop] == spoken[stop : stop + size]:
                required.difference_update(indices[first:stop])
    return [index not in required for index in range(len(words))]


def _iter_matches(index: QuoteIndex, query: str) -> Iterator[WordRange]:
    """`query` has no spaces, so that `wellknown`, `well-known` and `well known` are equal."""
    if not query:
        return
    pattern = ""
    for character in reversed(query[1:MAX_TOKEN_PREFIX]):
        pattern = f"(?:{re.escape(character)}{pattern or '[^ ]*'})?"
    token_index, previous_offset = 0, 0
    for candidate in re.finditer(f" {re.escape(query[0])}{pattern}(?= )", index.text):
        token_index += index.text.count(" ", previous_offset, previous_offset := candidate.start())
        if stop := _match_from(index, query, token_index, candidate.start() + 1):
            yield int(index.word_indices[token_index]), int(index.word_indices[stop - 1]) + 1


def _match_from(index: QuoteIndex, query: str, first: int, offset: int) -> int | None:
    """Return the stop token of a match that starts with token `first`, at `offset` in the text."""
    lengths = {0}  # of each prefix of `query` that the tokens so far can spell
    for token_index in range(first, len(index.word_indices)):
        token = index.text[offset : (offset := index.text.index(" ", offset) + 1) - 1]
        skipped = lengths if token_index > first and index.is_optional[token_index] else set()
        lengths = {each + len(token) for each in lengths if query.startswith(token, each)} | skipped
        if len(query) in lengths:
            return token_index + 1
        if not lengths:
            break
    return None
