import csv
import shutil
from pathlib import Path

import pytest
import webvtt

from examples.sound import write_audio
from lexdiar import Show

TINY_MODEL_OPTION = ("--model", "tiny.en")


def get_single_error_line(result):
    assert result.exit_code == 1
    [line] = result.stderr.splitlines()
    assert not list(Path().glob("*.vtt"))
    return line


def test_every_cue_has_a_speaker(lexdiar, episode):
    result = lexdiar("caption", episode, *TINY_MODEL_OPTION)
    assert (result.exit_code, result.stdout) == (0, "")
    assert {cue.voice for cue in webvtt.read("episode.vtt")} == {f"Speaker {n}" for n in (1, 2, 3)}
    for expected in ("Starting a show", "tiny.en on the", "100%", "Speaker 3", "lexdiar name"):
        assert expected in result.stderr


@pytest.mark.parametrize(
    ("content", "expected_error"),
    [(None, "does not exist"), (b"", "is empty"), (b"<html>Not found</html>", "not audio")],
)
def test_invalid_audio_file_is_reported(lexdiar, content, expected_error):
    if content is not None:
        Path("bad.mp3").write_bytes(content)
    line = get_single_error_line(lexdiar("caption", "bad.mp3", *TINY_MODEL_OPTION))
    assert "bad.mp3" in line
    assert expected_error in line
    assert not Path(".lexdiar").exists()


@pytest.mark.parametrize(
    ("options", "expected_error"),
    [
        (["--model", "huge"], "no model 'huge': use tiny.en"),
        (["--speakers", "0"], "1 or more"),
        (["-o", "a.srt", "-f", "vtt"], "cannot write vtt"),
        (["-f", "doc"], "no format 'doc'"),
        (["--line-length", "3"], "10 to 200"),
        (["-o", "/dev/null/a.vtt"], "not a writable directory"),
    ],
)
def test_invalid_option_is_reported(lexdiar, clip, options, expected_error):
    assert expected_error in get_single_error_line(
        lexdiar("caption", clip, *TINY_MODEL_OPTION, *options)
    )


@pytest.mark.parametrize(
    ("options", "expected_error"),
    [(["--device", "tpu"], "'tpu' is not available"), (["--model", __file__], "not a Whisper")],
)
def test_load_failure_is_reported_and_model_is_not_stored(lexdiar, clip, options, expected_error):
    assert (
        lexdiar("caption", clip, *TINY_MODEL_OPTION, *options)
        .stderr.splitlines()[-1]
        .count(expected_error)
        == 1
    )
    assert not Path("labels/model.txt").exists()


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [("model = tiny", "line 1"), ("vocab = []", "no setting 'vocab'"), ("people = [1]", "list of")],
)
def test_invalid_setting_is_reported(lexdiar, clip, text, expected_error):
    Path("show.toml").write_text(text)
    assert expected_error in get_single_error_line(lexdiar("caption", clip))


def test_failed_episode_does_not_abort_the_batch(lexdiar, clip):
    result = lexdiar("caption", "missing.mp3", clip, *TINY_MODEL_OPTION)
    assert result.exit_code == 1
    assert result.stderr.endswith("missing.mp3 does not exist\n")
    assert Path("clip.vtt").exists()


def test_overwriting_foreign_or_edited_output_requires_force(lexdiar, clip):
    output = Path("clip.vtt")
    output.write_text("mine")
    assert "not written by lexdiar" in lexdiar("caption", clip, *TINY_MODEL_OPTION).stderr
    assert output.read_text() == "mine"
    assert lexdiar("caption", clip, *TINY_MODEL_OPTION, "--force").exit_code == 0
    assert lexdiar("caption", clip, "--speakers", "1").exit_code == 0
    output.write_text(edited := output.read_text().replace("Speaker 1", "Nora"))
    assert "was edited since" in lexdiar("caption", clip).stderr
    assert output.read_text() == edited


def test_episodes_with_the_same_stem_get_separate_outputs(lexdiar, lines):
    write_audio(Path("one/a.wav"), lines[:1])
    write_audio(Path("two/a.wav"), lines[1:2])
    for _ in range(2):
        lexdiar("caption", "one/a.wav", "two/a.wav", *TINY_MODEL_OPTION, "-o", "out")
    suffixed_path, plain_path = sorted(Path("out").iterdir())
    assert "bees" in plain_path.read_text()
    assert "roof" not in plain_path.read_text()
    assert "roof" in suffixed_path.read_text()


def test_moved_show_is_found_from_a_subdirectory(lexdiar, clip, monkeypatch, tmp_path):
    lexdiar("caption", clip, *TINY_MODEL_OPTION, "--show", "old", "-o", "old/season")
    Path("old").rename("new")
    monkeypatch.chdir("new/season")
    result = lexdiar("caption", shutil.copy(clip, "clip.wav"), "--speakers", "1")
    assert (result.exit_code, "Running" in result.stderr) == (0, False)
    assert sorted(path.name for path in Path().iterdir()) == ["clip.vtt", "clip.wav"]


def test_example_captions_match_the_reference_labels():
    root = Path(__file__).parents[2]
    with (root / "labels" / "episode.csv").open() as table:
        labels = list(csv.DictReader(table))
    turns = Show(model="tiny.en").caption(root / "examples" / "episode.mp3").turns
    speaker_pairs = {
        (turn.speaker, label["speaker"]) for turn, label in zip(turns, labels, strict=True)
    }
    assert speaker_pairs == {("Speaker 1", "Nora"), ("Speaker 2", "Tom"), ("Speaker 3", "Alice")}
    expected_starts = [float(label["start"]) for label in labels]
    assert [turn.words[0].start for turn in turns] == pytest.approx(expected_starts, abs=0.4)
