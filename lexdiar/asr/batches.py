"""The words of a batch of windows: one decoding, and then its corrections."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched

import numpy as np

from lexdiar.asr.encoder import EncodedWindow, Encoder
from lexdiar.asr.omissions import recover_omissions
from lexdiar.asr.passages import LanguageScorer, Passage, find_foreign_passages, identify_passage
from lexdiar.asr.recognition import Recognizer
from lexdiar.asr.timing import ScoredWord
from lexdiar.audio.speech import FRAME_SECONDS, SPEECH_THRESHOLD
from lexdiar.audio.windows import Window
from lexdiar.text.languages import get_language_name
from lexdiar.text.markers import format_marker

MIN_REMAINDER_SECONDS = 0.25  # of speech beside a passage; less is its edge


@dataclass(frozen=True, slots=True)
class BatchTranscriber:
    encoder: Encoder
    recognizer: Recognizer
    batch_size: int
    prompt: str
    score_languages: LanguageScorer

    def transcribe_batch(
        self, windows: Sequence[EncodedWindow], languages: Sequence[str]
    ) -> list[list[ScoredWord]]:
        """Return each window's words, decoded in the most probable of `languages` for it."""
        chosen = self.recognizer.choose_languages(windows, languages)
        words_by_row: dict[int, list[ScoredWord]] = {}
        for language in set(chosen):
            rows = [row for row, each in enumerate(chosen) if each == language]
            transcripts = self._transcribe_language([windows[row] for row in rows], language)
            words_by_row.update(zip(rows, transcripts, strict=True))
        return [words_by_row[row] for row in range(len(windows))]

    def _transcribe_language(
        self, encoded: Sequence[EncodedWindow], language: str
    ) -> list[list[ScoredWord]]:
        windows, transcribe = [each.window for each in encoded], partial(self._decode, language)
        transcripts = self.recognizer.recognize(
            encoded, language, self.prompt, self.encoder.encode_windows
        )
        foreign_words: list[list[ScoredWord]] = [[] for _ in windows]
        remainders: list[tuple[int, Window]] = []
        for row, window in enumerate(windows):
            is_kept = np.ones(len(window.frame_indices), bool)
            found = find_foreign_passages(window, transcripts[row], language, self.score_languages)
            for passage in found:
                if words := self._transcribe_passage(passage, language):
                    foreign_words[row] += words
                    is_kept &= ~np.isin(window.frame_indices, passage.window.frame_indices)
            if foreign_words[row]:  # a passage displaces the words around it
                windows[row], transcripts[row] = window.select_frames(is_kept), []
                if windows[row].measure_speech() >= MIN_REMAINDER_SECONDS:
                    remainders.append((row, windows[row]))
        decoded = transcribe([remainder for _, remainder in remainders])
        for (row, _), words in zip(remainders, decoded, strict=True):
            transcripts[row] = words
        transcripts = recover_omissions(windows, transcripts, transcribe)
        return [
            sorted([*words, *others], key=lambda word: word.start)
            for words, others in zip(transcripts, foreign_words, strict=True)
        ]

    def _transcribe_passage(self, passage: Passage, expected: str) -> list[ScoredWord]:
        """Return its words or a marker, or nothing if it is in the language `expected`."""
        window, code = passage.window, passage.language
        if self.recognizer.checkpoint.model.multilingual:  # it knows better than the detector
            [encoded] = self.encoder.encode_windows([window])
            confirmed = identify_passage(window, expected, self.recognizer.score_languages(encoded))
            if not confirmed:
                return []
            if code := confirmed.language:
                transcripts = self.recognizer.recognize([encoded], code)
                decode = partial(self._decode, code)
                if words := recover_omissions([window], transcripts, decode)[0]:
                    return [_add_leading_space(words[0]), *words[1:]]
        frames = window.frame_indices[window.speech_probabilities >= SPEECH_THRESHOLD]
        start, end = (round(float(each * FRAME_SECONDS), 3) for each in (frames[0], frames[-1] + 1))
        return [ScoredWord(format_marker(code and get_language_name(code)), start, end, 0.0)]

    def _decode(self, language: str, windows: Sequence[Window]) -> list[list[ScoredWord]]:
        batches = map(self.encoder.encode_windows, batched(windows, self.batch_size))
        return [
            words
            for batch in batches
            for words in self.recognizer.recognize(batch, language, self.prompt)
        ]


def _add_leading_space(word: ScoredWord) -> ScoredWord:
    return replace(word, text=f" {word.text.lstrip()}")
