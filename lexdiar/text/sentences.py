"""Sentence and clause boundaries, and segmentation of words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from lexdiar.transcript import Segment, Word

SEGMENT_PAUSE_SECONDS = 0.5  # A pause of at least this duration ends a segment.
MAX_SEGMENT_SECONDS = 10.0

# Scripts written without spaces: Thai, Lao, Tibetan, Burmese, Khmer, kana and Han.
UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
SENTENCE_MARKS = ".?!…。？！؟।"

_WORD = re.compile(rf" ?(?:[{UNSPACED}][^\w ]*|[^ {UNSPACED}]+)")
# No-break, fixed-width and ideographic spaces are typography, so they are part of a word.
_SEPARATORS = re.compile(r"[^\S\u00a0\u2000-\u200a\u202f\u205f\u3000]+")
_CLOSING_PUNCTUATION = r"[\"'”’»」』)\]）]*$"
_SENTENCE_END = re.compile(rf"[{SENTENCE_MARKS}]{_CLOSING_PUNCTUATION}")
_QUESTION_END = re.compile(rf"[?？؟]{_CLOSING_PUNCTUATION}")
_CLAUSE_END = re.compile(rf"(?:[,;:–—，、；：،]|--){_CLOSING_PUNCTUATION}")
_ABBREVIATION = re.compile(r"(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|vs|[A-HJ-Z])\.")


def ends_sentence(word: Word, next_word: Word) -> bool:
    if not _SENTENCE_END.search(word.text) or _ABBREVIATION.fullmatch(word.text.strip()):
        return False
    return not next_word.text.lstrip()[:1].islower()


def ends_question(word: Word) -> bool:
    return bool(_QUESTION_END.search(word.text))


def ends_clause(word: Word) -> bool:
    return bool(_CLAUSE_END.search(word.text))


def collapse_spaces(text: str) -> str:
    """Trim `text`, and replace each run of spaces, tabs and line breaks with one space."""
    is_collapsed = text.isprintable() and "  " not in text  # far quicker than the pattern
    return (text if is_collapsed else _SEPARATORS.sub(" ", text)).strip(" ")


def split_words(text: str) -> list[str]:
    """Each word keeps its leading space. The first word gets one."""
    return _WORD.findall(f" {collapse_spaces(text)}")


def distribute_words(words: Sequence[str], piece_count: int) -> list[str]:
    """Concatenate `words`, in order, into `piece_count` pieces. Some may be empty."""
    pieces = [""] * piece_count
    for index, word in enumerate(words):
        pieces[index * piece_count // len(words)] += word
    return pieces


def interpolate_words(text: str, start: float, end: float) -> list[Word]:
    """Split `text` into words, and interpolate their times in proportion to character count."""
    texts = split_words(text)
    offsets = [0, *accumulate(map(len, texts))]
    times = [round(start + (end - start) * offset / max(offsets[-1], 1), 3) for offset in offsets]
    return list(map(Word, texts, times, times[1:]))


def split_corrected_word(word: Word) -> list[Word]:
    """A correction may have put several words in one."""
    if " " not in word.text[1:]:
        return [word]
    first, *others = interpolate_words(word.text, word.start, word.end)
    return [first if word.text[0] == " " else replace(first, text=first.text[1:]), *others]


def split_segments(words: Sequence[Word]) -> list[Segment]:
    boundaries = [
        index
        for index, (word, next_word) in enumerate(pairwise(words), 1)
        if ends_sentence(word, next_word) or next_word.start - word.end >= SEGMENT_PAUSE_SECONDS
    ]
    runs = [words[first:stop] for first, stop in pairwise([0, *boundaries, len(words)])]
    return [segment for run in runs if run for segment in _split_long_run(run)]


def _split_long_run(words: Sequence[Word]) -> Iterator[Segment]:
    """Split recursively at the longest pause, with a bias to clause ends and to the middle."""
    if len(words) < 2 or words[-1].end - words[0].start <= MAX_SEGMENT_SECONDS:
        yield Segment(tuple(words))
        return

    def score_boundary(index: int) -> float:
        pause = words[index].start - words[index - 1].end
        return pause + 0.2 * ends_clause(words[index - 1]) - 0.3 * abs(index / len(words) - 0.5)

    boundary = max(range(1, len(words)), key=score_boundary)
    yield from _split_long_run(words[:boundary])
    yield from _split_long_run(words[boundary:])
