from itertools import cycle

import numpy as np
import pytest
import torch
import whisper
from whisper.timing import find_alignment
from whisper.tokenizer import get_tokenizer

from benchmarks.metrics import count_word_errors
from examples.synthesise import synthesize_line
from lexdiar.asr import recognition, search
from lexdiar.asr.backend import choose_backend
from lexdiar.asr.encoder import EncodedWindow, Encoder
from lexdiar.asr.merging import Frames
from lexdiar.asr.recognition import Recognizer
from lexdiar.audio.windows import iter_speech_windows
from lexdiar.transcript import join_words


@pytest.fixture
def recognize_first_window(checkpoint):
    def recognize(samples):
        window, backend = next(iter_speech_windows([samples])), choose_backend()
        encoded = Encoder(checkpoint, backend).encode_windows([window])
        return join_words(Recognizer(checkpoint, backend).recognize(encoded)[0])

    return recognize


def patch_search(monkeypatch, modify_first_hypothesis=None):
    """Return a list that records the temperature of each search."""
    temperatures, original = [], recognition.generate_hypotheses

    def generate_hypotheses(decoder, tokenizer, windows, initial_tokens, temperature):
        temperatures.append(temperature)
        hypotheses = original(decoder, tokenizer, windows, initial_tokens, temperature)
        if modify_first_hypothesis and len(temperatures) == 1:
            modify_first_hypothesis(hypotheses[0], tokenizer)
        return hypotheses

    monkeypatch.setattr(recognition, "generate_hypotheses", generate_hypotheses)
    return temperatures


def test_text_and_word_times_match_reference(checkpoint, reference_model, windows, mels, backend):
    audio_features = [backend.copy_to_device(reference_model.encoder(mel[None])[0]) for mel in mels]
    frames = [Frames(rows, torch.ones(1500, dtype=int)) for rows in audio_features]
    recognized = Recognizer(checkpoint, backend).recognize(
        list(map(EncodedWindow, windows, frames, frames, strict=True))
    )
    options = whisper.DecodingOptions(language="en", without_timestamps=True, fp16=False)
    for mel, words in zip(mels, recognized, strict=True):
        expected = whisper.decode(reference_model, mel, options).text
        assert count_word_errors(expected, join_words(words)).wrong <= (1 if backend.int8 else 0)
    tokenizer, mel_frame_count = get_tokenizer(multilingual=False), len(windows[1].samples) // 160
    tokens = tokenizer.encode(" " + join_words(recognized[1]))
    alignment = find_alignment(reference_model, tokenizer, tokens, mels[1], mel_frame_count)
    expected_ends = [word.end for word in alignment if word.word.startswith(" ")]
    actual_ends = windows[1].to_window_times([word.end for word in recognized[1]])
    assert np.quantile(np.abs(np.subtract(expected_ends, actual_ends)), 0.8) < 0.1


def force_loop(monkeypatch, tokenizer, phrase, search_count):
    """Make the first `search_count` searches repeat `phrase`, with the decoder's real attention."""
    temperatures, select_tokens = patch_search(monkeypatch), search._select_tokens
    tokens = {}

    def select_repeated_tokens(logits, temperature, generator):
        if len(temperatures) > search_count:
            return select_tokens(logits, temperature, generator)
        return [(next(tokens.setdefault(temperature, cycle(tokenizer.encode(phrase)))), -0.1)]

    monkeypatch.setattr(search, "_select_tokens", select_repeated_tokens)
    return temperatures


def test_loop_is_decoded_again(recognize_first_window, checkpoint, lines, monkeypatch):
    expected = recognize_first_window(lines[0])
    phrase = " " + " ".join(expected.split()[:4])
    temperatures = force_loop(monkeypatch, checkpoint.get_tokenizer(), phrase, 1)
    assert count_word_errors(expected, recognize_first_window(lines[0])).wrong <= 1
    assert temperatures == [0.0, 0.2]


def test_loop_that_every_retry_repeats_is_cut(recognize_first_window, checkpoint, monkeypatch):
    phrase = " The bees are in the garden."
    force_loop(monkeypatch, checkpoint.get_tokenizer(), phrase, 6)
    assert recognize_first_window(synthesize_line("Tom", phrase)) == phrase.strip()


@pytest.mark.parametrize("marks", [".,?", "."])
def test_unpunctuated_text_is_decoded_again(recognize_first_window, speech, monkeypatch, marks):
    def remove_punctuation(hypothesis, tokenizer):
        hypothesis.tokens = [
            token for token in hypothesis.tokens if tokenizer.decode([token]) not in marks
        ]

    patch_search(monkeypatch, remove_punctuation)
    assert recognize_first_window(speech).count(".") > 5
