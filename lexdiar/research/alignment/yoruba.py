"""Approximate Yorùbá alignment with an English CTC character model. Diacritics give the tones."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import torch

from lexdiar.asr import FRAMES_PER_SECOND
from lexdiar.asr.backend import choose_backend
from lexdiar.audio import SAMPLE_RATE, Samples
from lexdiar.research.encoders import load_pretrained
from lexdiar.research.tiers import Interval, Tiers
from lexdiar.transcript import Floats, Indices

CTC_MODEL = "facebook/wav2vec2-base-960h"
LOW_TONE, MID_TONE, HIGH_TONE = "1", "2", "3"
DIACRITIC_TONES = {"\u0300": LOW_TONE, "\u0304": MID_TONE, "\u0301": HIGH_TONE}
MAX_LETTER_FRAMES = 10  # Later frames before the next letter are a pause.
_LETTER_PATTERN = re.compile("(gb|[a-z])([\u0300-\u036f]*)")


class YorubaAligner:
    process_count = 1  # torch uses every core.

    def __init__(self, device: str | None = None) -> None:
        self._device = choose_backend(device).device
        self._processor = load_pretrained("AutoProcessor", CTC_MODEL)
        self._model = load_pretrained("AutoModelForCTC", CTC_MODEL).to(self._device)

    def split_words(self, text: str) -> list[str]:
        return re.findall(
            "(?:[a-z][\u0300-\u036f]*)+", unicodedata.normalize("NFD", text.casefold())
        )

    @torch.inference_mode()
    def align(self, samples: Samples, words: Sequence[str]) -> Tiers | None:
        """Return None if `words` has no letters, or more letters than `samples` has frames."""
        letters = [
            (word_index, base, diacritics)
            for word_index, word in enumerate(words)
            for base, diacritics in _LETTER_PATTERN.findall(word)
        ]
        inputs = self._processor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        logits = self._model(inputs.input_values.to(self._device)).logits[0]
        log_probs, tokenizer = logits.log_softmax(-1).cpu(), self._processor.tokenizer
        token_ids = tokenizer.convert_tokens_to_ids([base[-1].upper() for _, base, _ in letters])
        if not token_ids:
            return None
        # The model predicts English word boundaries, so its word delimiter counts as a blank.
        blank_ids = [tokenizer.pad_token_id, tokenizer.word_delimiter_token_id]
        blank_log_probs = log_probs[:, blank_ids].logsumexp(-1)
        if (starts := align_ctc(log_probs[:, token_ids].numpy(), blank_log_probs.numpy())) is None:
            return None
        ends = np.minimum(np.append(starts[1:], len(log_probs)), starts + MAX_LETTER_FRAMES)
        phones = [
            Interval(start / FRAMES_PER_SECOND, end / FRAMES_PER_SECOND, *_parse_letter(*letter))
            for (_, *letter), start, end in zip(letters, starts, ends, strict=True)
        ]
        offsets = np.searchsorted([index for index, _, _ in letters], range(len(words) + 1))
        word_intervals = [
            Interval(phones[first].start, phones[stop - 1].end, unicodedata.normalize("NFC", word))
            for word, first, stop in zip(words, offsets, offsets[1:], strict=False)
        ]
        return {"words": word_intervals, "phones": phones}


def align_ctc(letter_log_probs: Floats, blank_log_probs: Floats) -> Indices | None:
    """Return each letter's first frame on the Viterbi path, or None if there is no path.

    The shapes are (frame_count, letter_count) and (frame_count,). Unlike in standard CTC, repeated
    letters need no blank between them.
    """
    frame_count, letter_count = letter_log_probs.shape
    emissions = np.repeat(blank_log_probs[:, None], 2 * letter_count + 1, 1)
    emissions[:, 1::2] = letter_log_probs
    scores = np.full(2 * letter_count + 3, -np.inf)
    scores[2] = 0
    backpointers = np.zeros(emissions.shape, np.int8)
    for frame in range(frame_count):
        candidates = np.stack([scores[2:], scores[1:-1], scores[:-2]])
        candidates[2, ::2] = -np.inf  # Only a blank can be skipped.
        backpointers[frame], scores[2:] = candidates.argmax(0), candidates.max(0) + emissions[frame]
    if np.isinf(scores[-2:].max()):
        return None
    state, path = 2 * letter_count - 1 + int(scores[-2:].argmax()), np.zeros(frame_count, np.intp)
    for frame in reversed(range(frame_count)):
        path[frame], state = state, state - int(backpointers[frame, state])
    return np.searchsorted(path, np.arange(1, 2 * letter_count, 2))


def _parse_letter(base: str, diacritics: str) -> tuple[str, str]:
    """Return (phone, tone). A diacritic that is not a tone mark is read as the underdot."""
    tones = [DIACRITIC_TONES[mark] for mark in diacritics if mark in DIACRITIC_TONES]
    letter = unicodedata.normalize("NFC", base + "\u0323" * (len(diacritics) > len(tones)))
    return letter, [*tones, MID_TONE][0] if base in "aeiou" else ""
