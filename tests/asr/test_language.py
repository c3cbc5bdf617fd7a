import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from benchmarks.corpora import read_audio
from benchmarks.metrics import count_word_errors
from examples.sound import write_audio
from examples.synthesise import SCRIPT
from lexdiar import LexdiarError, Show
from lexdiar.asr.backend import choose_backend
from lexdiar.asr.batches import BatchTranscriber
from lexdiar.asr.checkpoint import open_checkpoint
from lexdiar.asr.encoder import Encoder
from lexdiar.asr.recognition import Recognizer
from lexdiar.audio import SAMPLE_RATE
from lexdiar.audio.windows import iter_speech_windows
from lexdiar.transcript import join_words

GERMAN_TEXT = (
    "Guten Morgen und herzlich willkommen. Heute sprechen wir über die Bienen in unserem Garten."
    " Ich habe zwei Gäste eingeladen, die schon seit vielen Jahren in der Stadt arbeiten."
)


@pytest.fixture(scope="module")
def german_speech(tmp_path_factory):
    # German from Piper's English voices has an accent, and is classified as English.
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")
    path = tmp_path_factory.mktemp("audio") / "german.wav"
    subprocess.run(["espeak-ng", "-v", "de", "-s", "150", "-w", path, GERMAN_TEXT], check=True)
    return read_audio(path)


def test_english_only_model_rejects_other_languages(lexdiar, german_speech):
    write_audio(Path("a.wav"), [german_speech])
    result = lexdiar("caption", "a.wav", "--model", "tiny.en")
    assert result.exit_code == 1
    assert "a.wav is in German, which tiny.en lacks" in result.stderr
    assert 'model = "large-v3-turbo"' in result.stderr
    assert not Path("a.vtt").exists()
    assert lexdiar("caption", "a.wav", "--model", "tiny.en", "--language", "en").exit_code == 0


def test_intro_in_another_language_does_not_affect_detection(german_speech, lines):
    write_audio(Path("german.wav"), [lines[0], *[german_speech] * 10])
    write_audio(Path("english.wav"), [german_speech, *lines * 2])
    show = Show(model="tiny.en")
    with pytest.raises(LexdiarError, match="in German"):
        show.caption("german.wav")
    assert Show(model="tiny.en").caption("english.wav").turns


def test_language_of_first_episode_selects_the_model(german_speech, lines, monkeypatch):
    def raise_model_name(_, request):
        raise LexdiarError(request.model)

    monkeypatch.setattr("lexdiar.pipeline.engine.TranscriptionEngine.load_model", raise_model_name)
    write_audio(Path("german.wav"), [german_speech])
    write_audio(Path("english.wav"), lines[:2])
    show = Show()
    for audio, model in [("german.wav", "large-v3-turbo"), ("english.wav", "medium.en")]:
        with pytest.raises(LexdiarError, match=model):
            show.caption(audio)


def test_language_is_selected_per_window(german_speech, lines):
    checkpoint, backend = open_checkpoint("tiny"), choose_backend()
    encoder, recognizer = Encoder(checkpoint, backend), Recognizer(checkpoint, backend)
    windows = [next(iter_speech_windows(speech)) for speech in ([german_speech], lines[:2])]
    transcriber = BatchTranscriber(encoder, recognizer, 2, "", lambda _: None)
    encoded = encoder.encode_windows(windows)
    recognized = transcriber.transcribe_batch(encoded, ("de", "en", "fr"))
    assert " und " in join_words(recognized[0])
    assert "two guests" in join_words(recognized[1])


def write_mixed_episode(german_speech, lines):
    """Return the start and end of the German passage."""
    german_speech = np.pad(german_speech, (0, SAMPLE_RATE // 3))
    write_audio(Path("mixed.wav"), [*lines[:2], german_speech, *lines[2:4]])
    start = sum(map(len, lines[:2])) / SAMPLE_RATE
    return start, start + len(german_speech) / SAMPLE_RATE


def test_passage_that_the_model_lacks_is_marked_and_reported(lexdiar, german_speech, lines):
    start, end = write_mixed_episode(german_speech, lines)
    result = lexdiar("caption", "mixed.wav", "--model", "tiny.en", "--language", "en")
    assert "mixed: not transcribed, and marked [speaking German]: 0:" in result.stderr
    assert "[speaking German]" in Path("mixed.vtt").read_text()
    words = Show().transcript("mixed.wav").words
    assert {word.text for word in words if start < word.start + 0.2 < end} == {" [speaking German]"}
    english = [word for word in words if "[" not in word.text]
    assert (
        count_word_errors(" ".join(text for _, text in SCRIPT[:4]), join_words(english)).wrong < 4
    )
    assert next(word.start for word in english if word.end > start) == pytest.approx(end, abs=0.3)


def test_passage_is_transcribed_by_a_multilingual_model(lexdiar, german_speech, lines):
    start, end = write_mixed_episode(german_speech, lines)
    assert lexdiar("caption", "mixed.wav", "--model", "tiny", "--language", "en").exit_code == 0
    words = Show().transcript("mixed.wav").words
    assert " und " in join_words(word for word in words if start < word.start < end)
    assert "two guests" in join_words(words)


def test_missing_detector_only_warns_if_the_language_is_given(
    lexdiar, german_speech, lines, monkeypatch
):
    write_mixed_episode(german_speech, lines)
    monkeypatch.setattr("lexdiar.pipeline.engine.LANGUAGE_DETECTOR", "missing")
    result = lexdiar("caption", "mixed.wav", "--model", "tiny.en", "--language", "en")
    assert result.exit_code == 0
    assert result.stderr.count("passages in another language are not detected") == 1
