"""From audio features to timed words, with fallbacks for Whisper's common failure modes."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from whisper.tokenizer import Tokenizer

from lexdiar.asr.backend import Backend
from lexdiar.asr.checkpoint import Checkpoint
from lexdiar.asr.decoder import Decoder
from lexdiar.asr.encoder import EncodedWindow
from lexdiar.asr.scripts import convert_script
from lexdiar.asr.search import Hypothesis, generate_hypotheses
from lexdiar.asr.timing import ScoredWord, align_words
from lexdiar.audio.windows import Window
from lexdiar.errors import LexdiarError
from lexdiar.text.languages import get_whisper_code

# These three are openai-whisper's defaults.
FALLBACK_TEMPERATURES = (0.2, 0.4, 0.6, 0.8, 1.0)
LOGPROB_THRESHOLD = -1.0
NO_SPEECH_THRESHOLD = 0.6

MULTILINGUAL_SOT = 50258  # the start-of-transcript token, which the language tokens follow
# Mean log probabilities of a merged window's tokens: of all, and of its least probable span. Clear
# speech has about -0.1 and -0.6. An invented speaker label had -0.2 and -2.3.
MIN_MERGED_LOGPROB, MIN_MERGED_SPAN_LOGPROB = -0.5, -1.25
SPAN_TOKENS = 4
MAX_PROMPT_TOKENS = 200  # leaves over half of the decoder's 448 positions for the transcript
MAX_UNPUNCTUATED_WORDS = 45
# Whisper imitates the style of its prompt.
PUNCTUATION_PROMPT = " Well, yes. So, what happened then? I mean, it's a long story."
MIN_RETRY_LENGTH_RATIO = 0.97  # a shorter retry has lost words
# Whisper keeps the capitals when it stops punctuating: "times were tough So he moved".
_UNMARKED_SENTENCE_START = re.compile(
    r"(?<=[a-z]{2}) (?=(?:So|And|But|Then|There|That|This|It|He|She|We|They|You"
    r"|What|Why|How|When|Yeah|Yes|Okay|Well)\b(?! [A-HJ-Z]))"
)


class Recognizer:
    def __init__(self, checkpoint: Checkpoint, backend: Backend) -> None:
        self.checkpoint, self._decoder = checkpoint, Decoder(checkpoint, backend)

    def build_prompt(self, vocabulary: Sequence[str], suggestions: Sequence[str] = ()) -> str:
        """Return a spelling prompt with all of `vocabulary`, and as many `suggestions` as fit."""
        tokenizer = self.checkpoint.get_tokenizer()
        terms = list(dict.fromkeys([*vocabulary, *suggestions]))
        for term_count in range(min(len(terms), MAX_PROMPT_TOKENS), len(set(vocabulary)) - 1, -1):
            prompt = f" {', '.join(terms[:term_count])}." if term_count else ""
            if len(tokenizer.encode(prompt, disallowed_special=())) <= MAX_PROMPT_TOKENS:
                return prompt
        raise LexdiarError(
            f"the show's people and vocabulary exceed the prompt limit of {MAX_PROMPT_TOKENS}"
            " tokens (about 60 names); keep only those that Whisper misspells"
        )

    def recognize(
        self,
        windows: Sequence[EncodedWindow],
        language: str = "en",
        prompt: str = "",
        encode_unmerged: Callable[[list[Window]], list[EncodedWindow]] | None = None,
    ) -> list[list[ScoredWord]]:
        """Return each window's words. A merged window with unsure words is encoded again."""
        tokenizer = self.checkpoint.get_tokenizer(get_whisper_code(language))
        task, windows = _DecodingTask(self._decoder, tokenizer), list(windows)
        hypotheses = task.decode(windows, prompt)
        rows = [
            row
            for row, (hypothesis, encoded) in enumerate(zip(hypotheses, windows, strict=True))
            if encoded.is_merged and _is_unsure(hypothesis)
        ]
        if rows and encode_unmerged:
            unmerged = encode_unmerged([windows[row].window for row in rows])
            for row, encoded, retry in zip(
                rows, unmerged, task.decode(unmerged, prompt), strict=True
            ):
                windows[row], hypotheses[row] = encoded, retry
        task.retry_failures(windows, hypotheses, prompt)
        task.retry_unpunctuated(windows, hypotheses, prompt)
        return [
            []
            if _is_silence(hypothesis)
            else convert_script(align_words(hypothesis, tokenizer, encoded.window), language)
            for hypothesis, encoded in zip(hypotheses, windows, strict=True)
        ]

    def choose_languages(
        self, windows: Sequence[EncodedWindow], languages: Sequence[str]
    ) -> list[str]:
        """Return the most probable of `languages` for each window."""
        if len(languages) == 1:
            return [*languages] * len(windows)
        return [languages[index] for index in self._score(windows, languages).argmax(-1).tolist()]

    def score_languages(self, window: EncodedWindow) -> dict[str, float]:
        """Return the probability of each of the model's languages."""
        languages = self.checkpoint.languages
        return dict(zip(languages, self._score([window], languages)[0].tolist(), strict=True))

    @torch.inference_mode()
    def _score(self, windows: Sequence[EncodedWindow], languages: Sequence[str]) -> Tensor:
        """Return (windows, languages) probabilities, normalised over `languages` only."""
        # Token numbers alone are needed, and building the tokenizer takes 0.3 s.
        decoder, audio_features = self._decoder, [each.audio_features for each in windows]
        tokens = torch.full(
            (len(windows), 1), MULTILINGUAL_SOT, device=audio_features[0].rows.device
        )
        hidden_states, _ = decoder.run_step(decoder.start_batch(audio_features), tokens)
        language_tokens = [
            MULTILINGUAL_SOT + 1 + self.checkpoint.languages.index(get_whisper_code(each))
            for each in languages
        ]
        return decoder.compute_logits(hidden_states[:, 0])[:, language_tokens].softmax(-1).cpu()


class _DecodingTask:
    """Decoding in the language of `tokenizer`."""

    def __init__(self, decoder: Decoder, tokenizer: Tokenizer) -> None:
        self._decoder, self._tokenizer = decoder, tokenizer

    def retry_unpunctuated(
        self, windows: Sequence[EncodedWindow], hypotheses: list[Hypothesis], prompt: str
    ) -> None:
        """Replace `hypotheses` that lack punctuation, if `PUNCTUATION_PROMPT` restores it."""
        missing_counts = [self._count_missing_marks(each) for each in hypotheses]
        if rows := [row for row, count in enumerate(missing_counts) if count]:
            retries = self.decode([windows[row] for row in rows], prompt + PUNCTUATION_PROMPT)
            for row, retry in zip(rows, retries, strict=True):
                if (
                    not _needs_fallback(retry)
                    and len(retry.tokens) >= MIN_RETRY_LENGTH_RATIO * len(hypotheses[row].tokens)
                    and self._count_missing_marks(retry) < missing_counts[row]
                ):
                    hypotheses[row] = retry

    def retry_failures(
        self, windows: Sequence[EncodedWindow], hypotheses: list[Hypothesis], prompt: str
    ) -> None:
        """Replace `hypotheses` that loop or are improbable, by sampling at rising temperatures."""
        for temperature in FALLBACK_TEMPERATURES:
            if not (rows := [row for row, each in enumerate(hypotheses) if _needs_fallback(each)]):
                break
            # The prompt itself can cause a loop, so the later retries omit it.
            retry_prompt = prompt if temperature < 0.5 else ""
            retries = self.decode([windows[row] for row in rows], retry_prompt, temperature)
            for row, retry in zip(rows, retries, strict=True):
                hypotheses[row] = max(hypotheses[row], retry, key=_rank_hypothesis)

    def decode(
        self, windows: Sequence[EncodedWindow], prompt: str, temperature: float = 0.0
    ) -> list[Hypothesis]:
        tokenizer = self._tokenizer
        tokens = list(tokenizer.sot_sequence_including_notimestamps)
        if prompt_tokens := tokenizer.encode(prompt, disallowed_special=()):
            tokens = [tokenizer.sot_prev, *prompt_tokens, *tokens]
        return generate_hypotheses(self._decoder, tokenizer, windows, tokens, temperature)

    def _count_missing_marks(self, hypothesis: Hypothesis) -> int:
        if self._tokenizer.language not in (None, "en"):
            return 0  # PUNCTUATION_PROMPT is English, and would make Whisper translate
        text = self._tokenizer.decode(hypothesis.tokens)
        lengths = [len(clause.split()) for clause in re.split(r"[.,?!;:]", text)]
        run_on_count = sum(length // MAX_UNPUNCTUATED_WORDS for length in lengths)
        return run_on_count + len(_UNMARKED_SENTENCE_START.findall(text))


def _is_silence(hypothesis: Hypothesis) -> bool:
    return (
        hypothesis.no_speech_prob > NO_SPEECH_THRESHOLD
        and hypothesis.avg_logprob < LOGPROB_THRESHOLD
    )


def _is_unsure(hypothesis: Hypothesis) -> bool:
    span_logprobs = np.convolve(hypothesis.logprobs, np.full(SPAN_TOKENS, 1 / SPAN_TOKENS))
    return (
        hypothesis.loop_index is not None
        or hypothesis.avg_logprob < MIN_MERGED_LOGPROB
        or bool(span_logprobs.min() < MIN_MERGED_SPAN_LOGPROB)
    )


def _needs_fallback(hypothesis: Hypothesis) -> bool:
    """Text that only fills the decoder's context is kept: the rest is recovered as an omission."""
    failed = hypothesis.loop_index is not None or hypothesis.avg_logprob < LOGPROB_THRESHOLD
    return failed and not _is_silence(hypothesis)


def _rank_hypothesis(hypothesis: Hypothesis) -> tuple[bool, float]:
    return not _needs_fallback(hypothesis), hypothesis.avg_logprob
