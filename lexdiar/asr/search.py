"""Greedy search or sampling for a batch of windows, at one temperature."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor
from whisper.tokenizer import Tokenizer

from lexdiar.asr.decoder import Decoder
from lexdiar.asr.encoder import EncodedWindow
from lexdiar.asr.loops import find_loop

LOOP_CHECK_INTERVAL_TOKENS = 8


@dataclass(slots=True)
class Hypothesis:
    """One decoding of one window."""

    no_speech_prob: float
    tokens: list[int] = field(default_factory=list)
    cross_attention: list[Tensor] = field(default_factory=list)  # (heads, frames) for each step
    logprobs: list[float] = field(default_factory=list)  # for each step
    reached_eot: bool = False  # False if a loop or the context limit stopped decoding
    loop_index: int | None = None  # of the first token of a loop

    @property
    def avg_logprob(self) -> float:
        return sum(self.logprobs) / (len(self.tokens) + 1)


@torch.inference_mode()
def generate_hypotheses(
    decoder: Decoder,
    tokenizer: Tokenizer,
    windows: Sequence[EncodedWindow],
    initial_tokens: Sequence[int],
    temperature: float = 0.0,
) -> list[Hypothesis]:
    audio_features = [each.audio_features for each in windows]
    device, context_length = audio_features[0].rows.device, decoder.dimensions.n_text_ctx
    generator = torch.Generator().manual_seed(0)
    suppression_mask = _build_suppression_mask(tokenizer, decoder.dimensions.n_vocab).to(device)
    state = decoder.start_batch(audio_features)
    tokens = torch.tensor([initial_tokens] * len(audio_features), device=device)
    hidden_states, attention = decoder.run_step(state, tokens)
    sot_logits = decoder.compute_logits(hidden_states[:, initial_tokens.index(tokenizer.sot)])
    no_speech_probs = sot_logits.softmax(-1)[:, tokenizer.no_speech].tolist()
    hypotheses = [Hypothesis(probability) for probability in no_speech_probs]
    active = list(zip(hypotheses, windows, strict=True))
    while True:
        logits = decoder.compute_logits(hidden_states[:, -1]) + suppression_mask
        if state.token_count == len(initial_tokens):
            logits[:, [tokenizer.eot, *tokenizer.encode(" ")]] = -torch.inf
        selected = _select_tokens(logits, temperature, generator)
        attention = attention.to(torch.bfloat16)
        for row, (token, logprob) in reversed(list(enumerate(selected))):
            hypothesis, window = active[row]
            hypothesis.logprobs.append(logprob)
            hypothesis.cross_attention.append(attention[row])
            hypothesis.reached_eot = reached_eot = token == tokenizer.eot
            if not reached_eot:
                hypothesis.tokens.append(token)
            if reached_eot or len(hypothesis.tokens) % LOOP_CHECK_INTERVAL_TOKENS == 0:
                hypothesis.loop_index = find_loop(
                    hypothesis.tokens, hypothesis.cross_attention, window.frame_count
                )
            is_loop = hypothesis.loop_index is not None
            if reached_eot or is_loop or state.token_count == context_length:
                last = active.pop()
                if row < len(active):
                    state.copy_row(len(active), row)
                    active[row] = last
        if not active:
            return hypotheses
        tokens = torch.tensor([hypothesis.tokens[-1:] for hypothesis, _ in active], device=device)
        hidden_states, attention = decoder.run_step(state, tokens)


def _build_suppression_mask(tokenizer: Tokenizer, vocabulary_size: int) -> Tensor:
    """Return 0 for text and end-of-text tokens; -inf for non-speech and other special tokens."""
    mask = torch.zeros(vocabulary_size)
    mask[list(tokenizer.non_speech_tokens)] = mask[tokenizer.eot + 1 :] = -torch.inf
    return mask


def _select_tokens(
    logits: Tensor, temperature: float, generator: torch.Generator
) -> list[tuple[int, float]]:
    """Return a token and its log probability for each row of `logits`."""
    if temperature:
        probabilities = (logits / temperature).softmax(-1).cpu()
        tokens = torch.multinomial(probabilities, 1, generator=generator).to(logits.device)
    else:
        tokens = logits.argmax(-1, keepdim=True)
    logprobs = logits.log_softmax(-1).gather(-1, tokens)
    return list(zip(tokens[:, 0].tolist(), logprobs[:, 0].tolist(), strict=True))
