"""Word times, by dynamic time warping over the cross-attention recorded during decoding."""

import codecs
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from whisper.timing import dtw_cpu
from whisper.tokenizer import Tokenizer

from lexdiar.asr import FRAMES_PER_SECOND
from lexdiar.asr.loops import compute_attended_times, remove_timeless_repeats
from lexdiar.asr.pauses import snap_clauses_to_pauses
from lexdiar.asr.search import Hypothesis
from lexdiar.audio import SAMPLE_RATE
from lexdiar.audio.windows import Window
from lexdiar.text.sentences import UNSPACED
from lexdiar.transcript import Word

# Unfinished text ends at most this long after the median time of its last tokens.
LAST_TOKEN_COUNT = 5
LAST_TOKENS_SECONDS = 1.0
MEDIAN_FILTER_FRAMES = 7

_UNSPACED_PATTERN = re.compile(f"[{UNSPACED}]")
_OPENING_PUNCTUATION = ("¿", "¡", "“", "«", "「", "『", "（", "《")
_TRAILING_PUNCTUATION = ("?", "!", ":", ";", "»", "...", "--", "—", "–", "%")
# Recompiled with a disk cache: openai-whisper compiles it in every process, which takes seconds.
_compute_dtw_path = numba.njit(cache=True)(dtw_cpu.py_func)


@dataclass(frozen=True, slots=True)
class ScoredWord(Word):
    logprob: float  # the mean over its tokens


@dataclass(slots=True)
class _TokenSpan:
    """A word and its token indices. `stop` excludes trailing punctuation, which spans the pause."""

    text: str
    start: int
    stop: int


def align_words(hypothesis: Hypothesis, tokenizer: Tokenizer, window: Window) -> list[ScoredWord]:
    """Return the timed words of `hypothesis`, without any loop or unfinished word at its end."""
    tokens, frame_count = hypothesis.tokens, len(window.samples) * FRAMES_PER_SECOND // SAMPLE_RATE
    spans = _group_tokens(tokens[: hypothesis.loop_index], tokenizer)
    attention = hypothesis.cross_attention
    if not hypothesis.reached_eot or hypothesis.loop_index is not None:
        if hypothesis.loop_index is None:
            del spans[-1:]
        if spans:  # the words must not be stretched over the speech that they did not reach
            attention = attention[: spans[-1].stop + 1]
            last_times = compute_attended_times(attention[-LAST_TOKEN_COUNT:], frame_count)
            end = np.median(last_times) + LAST_TOKENS_SECONDS
            frame_count = min(frame_count, int(end * FRAMES_PER_SECOND))
    if not spans:
        return []
    times = _compute_token_start_times(attention, frame_count).tolist()
    words = [Word(span.text, times[span.start], times[span.stop]) for span in spans]
    scored = [
        ScoredWord(
            word.text,
            *window.to_episode_span(word.start, word.end),
            fmean(hypothesis.logprobs[span.start : span.stop]),
        )
        for word, span in zip(
            snap_clauses_to_pauses(words, window.find_pauses()), spans, strict=True
        )
    ]
    return remove_timeless_repeats(scored)


def _compute_token_start_times(
    cross_attention: Sequence[Tensor], frame_count: int
) -> NDArray[np.float64]:
    weights = torch.stack(list(cross_attention), 1)[..., :frame_count].float()
    weights /= weights.sum(-1, keepdim=True) + 1e-20
    weights -= weights.mean(1, keepdim=True)
    weights /= weights.square().mean(1, keepdim=True).sqrt() + 1e-20
    costs = -_apply_median_filter(weights.mean(0)).cpu().double().numpy()
    token_indices, frame_indices = _compute_dtw_path(costs)
    start_frames: NDArray[np.int64] = frame_indices[np.diff(token_indices, prepend=-1) > 0]
    return start_frames / FRAMES_PER_SECOND


def _apply_median_filter(rows: Tensor) -> Tensor:
    """openai-whisper's own needs Triton on a GPU."""
    padded = functional.pad(rows, (MEDIAN_FILTER_FRAMES // 2,) * 2, "replicate")
    return padded.unfold(-1, MEDIAN_FILTER_FRAMES, 1).median(-1).values


def _group_tokens(tokens: Sequence[int], tokenizer: Tokenizer) -> list[_TokenSpan]:
    """Group `tokens` into words. One UTF-8 character can span several tokens."""
    decoder = codecs.getincrementaldecoder("utf-8")("ignore")
    words: list[_TokenSpan] = []
    start = 0
    for stop, token in enumerate(tokens, 1):
        text = decoder.decode(tokenizer.encoding.decode_single_token_bytes(token))
        if not (text := re.sub(r"[\s\x00-\x1f]+", " ", text)):
            continue
        if not words or (_has_alphanumeric(words[-1].text) and _starts_word(text, words[-1].text)):
            words.append(_TokenSpan("", start, stop))
        words[-1].text += text
        if _has_alphanumeric(text):
            words[-1].stop = stop
        start = stop
    if len(words) > 1 and not _has_alphanumeric(words[-1].text):
        trailing = words.pop()
        words[-1].text += trailing.text.rstrip()
    return [word for word in words if _has_alphanumeric(word.text)]


def _starts_word(text: str, previous_word: str) -> bool:
    if text.startswith((" ", *_OPENING_PUNCTUATION)):
        return text.strip() not in _TRAILING_PUNCTUATION
    return text[0].isalnum() and bool(_UNSPACED_PATTERN.search(text[0] + previous_word))


def _has_alphanumeric(text: str) -> bool:
    """Combining marks count, since they are the vowels of Indic scripts and Thai."""
    return any(unicodedata.category(character)[0] in "LMN" for character in text)
