"""End-to-end transcription of speech and of non-speech audio."""

from collections import Counter
from dataclasses import replace
from itertools import accumulate

import numpy as np
import pytest

from benchmarks.metrics import align_true_speakers, count_speaker_errors, count_word_errors
from examples.sound import write_audio
from examples.synthesise import SCRIPT, synthesize_line
from lexdiar import Show
from lexdiar.asr import recognition
from lexdiar.audio import SAMPLE_RATE
from lexdiar.transcript import join_words

SCRIPT_TEXT = " ".join(text for _, text in SCRIPT)


def generate_silence(seconds):
    return np.zeros(int(seconds * SAMPLE_RATE))


def generate_music(seconds):
    time = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    pitches = np.random.default_rng(0).choice([196, 247, 294, 392, 494], (2 * seconds, 3, 1))
    return (np.sin(2 * np.pi * pitches * time).sum(1) * np.exp(-5 * time)).ravel() * 0.05


def generate_chords(seconds):
    time = np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE
    pitches = np.resize([[262, 330, 392], [220, 262, 330], [196, 247, 294]], (seconds // 2, 3))
    return np.sin(2 * np.pi * pitches[..., None] * time).sum(1).ravel() * 0.1


def get_words(captions):
    return [word for turn in captions.turns for word in turn.words]


def test_words_are_attributed_to_three_speakers(caption_samples, speech):
    captions = caption_samples(speech)
    words = get_words(captions)
    assert count_word_errors(SCRIPT_TEXT, join_words(words)).percent < 3
    expected = align_true_speakers(SCRIPT, [word.text for word in words])
    actual = [turn.speaker for turn in captions.turns for _ in turn.words]
    assert count_speaker_errors(expected, actual).wrong == 0
    assert [turn.speaker for turn in captions.turns[:3]] == ["Speaker 1", "Speaker 2", "Speaker 3"]


def test_monologue_has_one_speaker(caption_samples, lines):
    assert len(caption_samples(np.concatenate([lines[index] for index in (0, 3, 6, 9)])).talk) == 1


@pytest.mark.parametrize("speaker_count", [1, 2, 4])
def test_speakers_option_sets_the_speaker_count(caption_samples, speech, speaker_count):
    assert len(caption_samples(speech, speakers=speaker_count).talk) == speaker_count


def test_turn_times_exclude_adjacent_music(caption_samples, lines):
    blocks = [block for line in lines[:6] for block in (generate_music(5), line)]
    boundaries = [offset / SAMPLE_RATE for offset in accumulate(map(len, blocks))]
    starts, ends = boundaries[::2], boundaries[1::2]
    turns = caption_samples(np.concatenate(blocks)).turns
    assert [turn.words[0].start for turn in turns] == pytest.approx(starts, abs=0.3)
    assert [turn.words[-1].end + 0.3 for turn in turns] == pytest.approx(ends, abs=0.4)


def test_one_word_replies_are_attributed_to_their_speaker(caption_samples, lines):
    replies = [synthesize_line("Tom", "Yeah."), synthesize_line("Tom", "Right.")]
    blocks = [lines[4], lines[0], replies[0], lines[3], replies[1], lines[9], lines[8]]
    turns = caption_samples(np.concatenate(blocks)).turns
    assert [turn.speaker[-1] for turn in turns] == list("1212121")
    assert [len(turns[index].words) for index in (2, 4)] == [1, 1]


def test_speech_across_a_window_boundary_is_transcribed_once(caption_samples):
    unpunctuated = SCRIPT_TEXT.replace(".", "").replace(",", "").replace("?", "").lower()
    words = get_words(caption_samples(synthesize_line("Nora", unpunctuated)))
    assert words[-1].end > 32
    assert count_word_errors(SCRIPT_TEXT, join_words(words)).percent < 8


@pytest.mark.parametrize(
    "samples",
    [
        pytest.param(generate_silence(20), id="silence"),
        pytest.param(generate_music(20), id="music"),
        pytest.param(generate_chords(20), id="chords"),
        pytest.param(np.random.default_rng(0).normal(0, 0.003, 320_000), id="noise"),
        pytest.param(generate_silence(0.01), id="10ms"),
    ],
)
def test_non_speech_gives_a_valid_empty_file(caption_samples, samples):
    assert caption_samples(samples).path.read_text() == "WEBVTT\n"


def test_quiet_speaker_is_transcribed(caption_samples, lines):
    pause = generate_silence(2)
    captions = caption_samples(np.concatenate([lines[0], pause, lines[1] * 0.02, pause, lines[2]]))
    expected = " ".join(text for _, text in SCRIPT[:3])
    assert count_word_errors(expected, join_words(get_words(captions))).wrong < 3


def test_speech_over_music_is_transcribed(caption_samples, speech):
    captions = caption_samples(speech + 0.5 * generate_music(60)[: len(speech)])
    assert count_word_errors(SCRIPT_TEXT, join_words(get_words(captions))).percent < 6


def test_numbers_and_symbols_have_times(caption_samples):
    samples = synthesize_line("Tom", "It cost 49 dollars in 2019, which is 15 percent more.")
    words = get_words(caption_samples(samples))
    assert {"$49", "15%"} <= {word.text.strip() for word in words}
    assert all(0.1 < word.end - word.start < 2 for word in words if word.text.strip()[0] in "$12")


def test_vocabulary_sets_the_spelling_of_names(tmp_path):
    write_audio(tmp_path / "a.wav", [synthesize_line("Nora", "My guest today is Kathryn Smyth.")])
    assert "Kathryn Smyth" not in Show(model="tiny.en").caption("a.wav").path.read_text()
    (tmp_path / "show.toml").write_text('vocabulary = ["Kathryn Smyth"]')
    assert "Kathryn Smyth" in Show().caption("a.wav", again=True).path.read_text()


def test_first_word_follows_opening_chords(caption_samples, lines):
    words = get_words(caption_samples(np.concatenate([generate_chords(10), lines[0]])))
    assert words[0].start == pytest.approx(10, abs=0.3)


@pytest.mark.parametrize(
    ("phrase", "count"), [("The bees are in the garden.", 3), ("We want more honey!", 8)]
)
def test_speech_that_repeats_is_transcribed_each_time(caption_samples, lines, phrase, count):
    line = synthesize_line("Tom", phrase)
    words = get_words(caption_samples(np.concatenate([*[line] * count, lines[0]])))
    takes = [word.start * SAMPLE_RATE // len(line) for word in words if phrase[-6:-1] in word.text]
    assert takes[:count] == list(range(count))


def test_speech_past_the_decoder_context_is_transcribed(caption_samples, speech, monkeypatch):
    """A short context stands in for a script that takes many tokens for each word."""
    generate_hypotheses = recognition.generate_hypotheses

    def generate_short_hypotheses(decoder, *arguments):
        with monkeypatch.context() as patch:
            patch.setattr(decoder, "dimensions", replace(decoder.dimensions, n_text_ctx=50))
            return generate_hypotheses(decoder, *arguments)

    monkeypatch.setattr(recognition, "generate_hypotheses", generate_short_hypotheses)
    words = get_words(caption_samples(speech * 0.99))
    assert count_word_errors(SCRIPT_TEXT, join_words(words)).percent < 6


def test_noisy_speech_gives_no_loop(caption_samples, speech):
    noise = np.random.default_rng(0).normal(0, 1.5 * speech.std(), len(speech))
    texts = [word.text.lower() for word in get_words(caption_samples(0.5 * (speech + noise)))]
    assert len(texts) > 30
    assert max(Counter(zip(texts, texts[1:], texts[2:], strict=False)).values()) < 3
