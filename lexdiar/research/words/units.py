"""Each frame's labels: its word, speaker, phoneme, diphones and triphone."""

from dataclasses import dataclass

import numpy as np

from lexdiar.research.study import Study
from lexdiar.research.tiers import NOISE, SILENCE
from lexdiar.transcript import Floats, Indices, Mask
from lexdiar.voice.residualizer import Residualizer

RAW = "nothing"  # The value of the `removed` column for frames that are not residualized.
# The number of phones that each unit includes (before, after) the frame's phone.
CONTEXTS = {"phoneme": (0, 0), "left-diphone": (1, 0), "right-diphone": (0, 1), "triphone": (1, 1)}
RIDGE_ALPHAS = (1.0, 0.1, 0.01, 0.001, 0.0001)


@dataclass(frozen=True, slots=True)
class FrameLabels:
    """Every array has one entry per frame."""

    codes: dict[str, Indices]  # Class indices for "word", "speaker" and each unit in CONTEXTS.
    covers_word: dict[str, Mask]  # Whether each unit in CONTEXTS contains the frame's whole word.
    word_lengths: Indices  # In phones.
    is_speech: Mask

    def fit_residualizer(
        self, features: Floats, unit: str, train_mask: Mask, exclude_whole_words: bool = True
    ) -> Residualizer:
        """Fit a ridge regression from `unit` to `features`.

        `exclude_whole_words` skips frames whose unit covers their word, since fitting on those
        would residualize out the word too.
        """
        if exclude_whole_words and unit in self.covers_word:
            train_mask = train_mask & ~self.covers_word[unit]
        return Residualizer(RIDGE_ALPHAS).fit((features, self.codes[unit]), where=train_mask)


def build_frame_labels(study: Study) -> FrameLabels:
    study.require_tiers(["phones", "words"])
    phones, phone_indices = study.frames.index_intervals("phones")
    words, word_indices = study.frames.index_intervals("words")
    phone_names, phone_codes = np.unique([phone.label for phone in phones], return_inverse=True)
    vocabulary, word_codes = np.unique([word.label for word in words], return_inverse=True)
    is_speech_phone = ~np.isin(phone_names, [SILENCE, NOISE])[phone_codes]
    is_speech_word = ~np.isin(vocabulary, [SILENCE, NOISE])[word_codes]
    is_speech = is_speech_phone[phone_indices] & is_speech_word[word_indices]

    # A phone belongs to the word at its middle frame, since the tiers may be rounded differently.
    unique_phones, offsets, counts = np.unique(phone_indices, return_index=True, return_counts=True)
    mask = is_speech_phone[unique_phones]
    speech_phones, parent_words = unique_phones[mask], word_indices[offsets + counts // 2][mask]
    first_phones, last_phones = np.full(len(words), len(phones)), np.full(len(words), -1)
    np.minimum.at(first_phones, parent_words, speech_phones)
    np.maximum.at(last_phones, parent_words, speech_phones)

    speakers = [utterance.speaker for utterance in study.utterances]
    codes = {
        "word": word_codes[word_indices],
        "speaker": np.unique(speakers, return_inverse=True)[1][study.frames.utterance_indices],
    }
    covers_word = {}
    for unit, (before, after) in CONTEXTS.items():
        # Each utterance ends in SILENCE, which is also the left context of the next utterance.
        ngrams = np.stack([np.roll(phone_codes, -shift) for shift in range(-before, after + 1)], 1)
        codes[unit] = np.unique(ngrams, axis=0, return_inverse=True)[1].ravel()[phone_indices]
        covers_word[unit] = (
            is_speech
            & (first_phones[word_indices] >= phone_indices - before)
            & (last_phones[word_indices] <= phone_indices + after)
        )
    word_lengths = np.maximum(last_phones - first_phones + 1, 1)[word_indices]
    return FrameLabels(codes, covers_word, word_lengths, is_speech)
