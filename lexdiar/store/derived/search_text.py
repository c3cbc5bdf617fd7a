"""An episode's sentences and their tokens, as search reads them."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lexdiar.labels.episodes import Episode, normalize_text
from lexdiar.store.derived.attribution import SpeakerIdentifier
from lexdiar.store.derived.cache import CacheKey, CacheKind
from lexdiar.text.compounds import NEGATION_APOSTROPHE_PATTERN
from lexdiar.text.sentences import UNSPACED, ends_sentence
from lexdiar.transcript import Matrix, Word

if TYPE_CHECKING:
    from lexdiar.store.derived.attributed import AttributedTranscript

SEARCH_VERSION = 3  # raise it when tokens, sentences or the index change
# Where punctuation is missing, a sentence ends with a segment, at this pause or at this length.
SENTENCE_PAUSE_SECONDS = 2.0
LONG_SENTENCE_WORDS = 50

_APOSTROPHE_OF_NEGATION = re.compile(NEGATION_APOSTROPHE_PATTERN)
# In other scripts, a combining mark makes another letter or another word.
_ACCENTS = re.compile("(?<=[a-zα-ω])[\u0300-\u036f]+")
_STROKED_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "œ": "oe", "æ": "ae"})


@dataclass(frozen=True, slots=True)
class EpisodeSentences:
    """Columnar and in UTF-8, since a search reads many episodes and shows few sentences of each."""

    tokens: bytes  # with a space on both sides of each
    token_offsets: NDArray[np.int32]  # in `tokens`: of the space before each sentence, and the last
    text: bytes
    text_offsets: NDArray[np.int32]  # in `text`: of each sentence, and of the end
    times: Matrix  # (sentence_count, 2): start and end
    speakers: NDArray[np.int32]  # for each sentence, an index into `names`
    names: tuple[str, ...]

    @property
    def texts(self) -> list[str]:
        return [self.get_text(index, index + 1) for index in range(len(self.speakers))]

    def get_text(self, first: int, stop: int) -> str:
        return self.text[self.text_offsets[first] : self.text_offsets[stop]].decode().strip()


def tokenize(text: str) -> list[str]:
    """Fold case and accents, and drop punctuation. In unspaced scripts, a character is a token.

    "Nora's" is two tokens, so that "Nora" matches it. "Can't" is one, so that "can" does not.
    """
    normalized = normalize_text(_APOSTROPHE_OF_NEGATION.sub("", text))
    if not normalized.isascii():
        decomposed = unicodedata.normalize("NFD", normalized).translate(_STROKED_LETTERS)
        normalized = unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))
        normalized = re.sub(f"([{UNSPACED}])", r" \1 ", normalized)
    return normalized.split()


def get_sentences(identifier: SpeakerIdentifier, episode: Episode) -> EpisodeSentences:
    key = identifier.make_caption_key(CacheKind.SEARCH_LINES, episode, SEARCH_VERSION)
    return identifier.derive(key, episode, _collect_sentences, EpisodeSentences)


def get_tokens(identifier: SpeakerIdentifier, episode: Episode) -> str:
    """Cached apart from the sentences, so that building the index does not depend on the cast."""
    return identifier.snapshot.cache.get_or_compute(
        make_tokens_key(identifier, episode),
        lambda: get_sentences(identifier, episode).tokens.decode(),
    )


def make_tokens_key(identifier: SpeakerIdentifier, episode: Episode) -> CacheKey:
    return identifier.make_text_key(CacheKind.SEARCH_TEXT, episode, SEARCH_VERSION)


def _collect_sentences(attributed: AttributedTranscript) -> EpisodeSentences:
    kept = np.flatnonzero(list(map(bool, attributed.texts)))
    words = [attributed.texts[index] for index in kept.tolist()]
    times, speakers = attributed.transcript.times[kept], attributed.assignment.speakers[kept]
    segments = attributed.transcript.segment_indices[kept]
    offsets = _find_sentence_offsets(words, times, speakers.tolist(), segments.tolist())
    texts = ["".join(words[first:stop]) for first, stop in pairwise(offsets)]
    tokens = [" ".join(["", *tokenize(text)]).encode() for text in texts]
    encoded_texts = [text.encode(errors="replace") for text in texts]
    first_words, stops = np.array(offsets[:-1], np.intp), np.array(offsets[1:], np.intp)
    return EpisodeSentences(
        b"".join(tokens) + b" ",
        np.cumsum([0, *map(len, tokens)], dtype=np.int32),
        b"".join(encoded_texts),
        np.cumsum([0, *map(len, encoded_texts)], dtype=np.int32),
        np.stack([times[first_words, 0], times[stops - 1, 1]], 1),
        speakers[first_words].astype(np.int32),
        attributed.assignment.names,
    )


def _find_sentence_offsets(
    words: list[str], times: Matrix, speakers: list[int], segments: list[int]
) -> list[int]:
    """Return the index of each sentence's first word, and the word count. One speaker has each."""
    offsets, pauses = [0], (times[1:, 0] - times[:-1, 1]).tolist()
    for index, (word, next_word) in enumerate(pairwise(words), 1):
        if (
            speakers[index] != speakers[index - 1]
            or (not word[-1].isalnum() and ends_sentence(Word(word, 0, 0), Word(next_word, 0, 0)))
            or (
                segments[index] != segments[index - 1]
                and (
                    pauses[index - 1] >= SENTENCE_PAUSE_SECONDS
                    or index - offsets[-1] >= LONG_SENTENCE_WORDS
                )
            )
        ):
            offsets.append(index)
    return [*offsets, len(words)] if words else offsets
