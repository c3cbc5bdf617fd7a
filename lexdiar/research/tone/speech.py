"""A corpus's speech frames, segmented at each level: phones, words and utterances."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lexdiar.errors import LexdiarError
from lexdiar.research.study import Study
from lexdiar.research.tiers import NOISE, SILENCE
from lexdiar.transcript import Indices, Mask


@dataclass(frozen=True, slots=True)
class SpeechIndex:
    rows: Indices  # The corpus frames that are speech. Other frame indices point into this array.
    offsets: dict[str, Indices]  # The first frame of each phone, word (if aligned) and utterance.
    is_vowel: Mask  # One per phone: whether it has a tone.
    phones: NDArray[np.str_]  # One per vowel.
    tones: NDArray[np.str_]  # One per vowel.

    def count_frames(self, level: str = "phones") -> Indices:
        """Return the length of each segment of `level`."""
        return np.diff(self.offsets[level], append=len(self.rows))

    def compute_segment_indices(self, level: str = "phones") -> Indices:
        """Return each frame's segment of `level`."""
        return np.repeat(np.arange(len(self.offsets[level])), self.count_frames(level))

    @property
    def vowel_rows(self) -> Indices:
        return np.flatnonzero(self.is_vowel[self.compute_segment_indices()])

    @property
    def vowel_offsets(self) -> Indices:
        return self.offsets["phones"][self.is_vowel]


def build_speech_index(study: Study) -> SpeechIndex:
    study.require_tiers(["phones"])
    phones, phone_indices = study.frames.index_intervals("phones")
    labels, tones = np.array([(phone.label, phone.tone) for phone in phones]).T
    rows = np.flatnonzero(~np.isin(labels, [SILENCE, NOISE])[phone_indices])
    segment_indices = {"phones": phone_indices, "utterances": study.frames.utterance_indices}
    if all("words" in utterance.tiers for utterance in study.utterances):
        segment_indices["words"] = study.frames.index_intervals("words")[1]
    offsets = {
        level: np.flatnonzero(np.diff(indices[rows], prepend=-1))
        for level, indices in segment_indices.items()
    }
    speech_phones = phone_indices[rows[offsets["phones"]]]
    is_vowel = tones[speech_phones] != ""
    vowels = speech_phones[is_vowel]
    if len(set(tones[vowels])) < 2:
        raise LexdiarError(
            "the phones have no tones; end each vowel in a digit, or add a tone column"
        )
    return SpeechIndex(rows, offsets, is_vowel, labels[vowels], tones[vowels])
