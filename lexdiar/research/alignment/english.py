"""English forced alignment with pocketsphinx."""

import os
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

from pocketsphinx import Decoder

from lexdiar.audio import Samples, to_pcm
from lexdiar.research.tiers import NOISE, Interval, Tiers
from lexdiar.text.tables import read_table

FRAME_SECONDS = 0.01
# Letter-to-phone fallback for an out-of-vocabulary word, so that its neighbours stay aligned.
LETTER_PHONES = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyz",
        "AE B K D EH F G HH IH JH K L M N AA P K R S T AH V W S IY Z".split(),  # noqa: SIM905
        strict=True,
    )
)


class EnglishAligner:
    """An instance is pickled to worker processes, each of which creates a decoder."""

    process_count = os.process_cpu_count() or 1

    def __init__(self, pronunciations: Path | None = None) -> None:
        """`pronunciations` is a table of `word` and `phones`, for words that CMUdict lacks."""
        # The UUID makes a reused worker reload a table that changed between two instances.
        self._decoder_key = pronunciations and pronunciations.resolve(), uuid4()
        _load_decoder(*self._decoder_key)  # Validate the table before any worker starts.

    def split_words(self, text: str) -> list[str]:
        return re.findall(r"[^\W_]+(?:'[^\W_]+)*", text.casefold().replace("’", "'"))

    def align(self, samples: Samples, words: Sequence[str]) -> Tiers | None:
        """Return None if `words` cannot be aligned to `samples`."""
        return _load_decoder(*self._decoder_key).align(samples, words)


@lru_cache(1)
def _load_decoder(pronunciations: Path | None, _aligner_id: object) -> _AlignmentDecoder:
    return _AlignmentDecoder(pronunciations)


class _AlignmentDecoder:
    def __init__(self, pronunciations: Path | None) -> None:
        # Forced alignment has a small search space, so wide beams cost little and seldom fail.
        self._decoder = Decoder(
            lm=None, bestpath=False, beam=1e-100, wbeam=1e-80, pbeam=1e-100, loglevel="FATAL"
        )
        self._oov_words: set[str] = set()
        for row in read_table(pronunciations, ("word", "phones")) if pronunciations else ():
            word, phones = row["word"].casefold(), re.sub(r"\d", "", row["phones"].upper())
            if phones not in ("", NOISE) and not self._decoder.lookup_word(word):
                try:
                    self._decoder.add_word(word, phones, False)
                except RuntimeError as error:
                    raise row.make_error(f"{row['phones']!r} is not in ARPAbet") from error

    def align(self, samples: Samples, words: Sequence[str]) -> Tiers | None:
        for word in words:
            if not self._decoder.lookup_word(word):
                letters = unicodedata.normalize("NFKD", word)
                phones = [LETTER_PHONES.get(char, "T AH N") for char in letters if char.isalnum()]
                self._decoder.add_word(word, " ".join(phones), False)
                self._oov_words.add(word)
        try:
            self._decoder.reinit_feat()  # Reset the previous utterance's noise estimate.
            self._decoder.set_align_text(" ".join(words))
            self._decode_utterance(samples)
            self._decoder.set_alignment()
            self._decode_utterance(samples)
        except RuntimeError:
            return None
        tiers: dict[str, list[Interval]] = {"words": [], "phones": []}
        for word in self._decoder.get_alignment():
            if not (name := word.name.partition("(")[0]).startswith(("<", "[")):
                tiers["words"].append(interval := _create_interval(word.start, word.duration, name))
                tiers["phones"] += (
                    [interval._replace(label=NOISE)]
                    if name in self._oov_words
                    else [
                        _create_interval(phone.start, phone.duration, phone.name) for phone in word
                    ]
                )
        return tiers if len(tiers["words"]) == len(words) else None

    def _decode_utterance(self, samples: Samples) -> None:
        self._decoder.start_utt()
        self._decoder.process_raw(to_pcm(samples), full_utt=True)
        self._decoder.end_utt()


def _create_interval(start_frame: int, frame_count: int, label: str) -> Interval:
    return Interval(start_frame * FRAME_SECONDS, (start_frame + frame_count) * FRAME_SECONDS, label)
