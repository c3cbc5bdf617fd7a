import errno
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.torch import load_file, save_file

from examples.sound import write_audio
from lexdiar import Show
from lexdiar.asr.encoder import Encoder
from lexdiar.asr.hub import download_model
from lexdiar.pipeline import engine, loaded_model, transcriber
from tests.show_files import list_voices, read_tree
from tests.waiting import wait_until


def test_killed_run_resumes_from_its_checkpoints(process, speech, monkeypatch):
    def count_checkpoints():
        return len(list(Path(".lexdiar").rglob("*.npz")))

    write_audio(Path("long.wav"), [speech] * 9)
    started = process("caption", "long.wav", "--model", "tiny.en")
    wait_until(count_checkpoints)
    started.kill()
    started.wait()
    assert not Path("long.vtt").exists()
    saved_count, calls, encode = count_checkpoints(), [], Encoder._convolve
    monkeypatch.setattr(Encoder, "_convolve", lambda *call: calls.append(1) or encode(*call))
    resumed, resumed_count = Show(language="en").transcript("long.wav"), len(calls)
    expected = Show("other", model="tiny.en", language="en").transcript("long.wav")
    assert resumed_count == len(calls) - resumed_count - saved_count
    assert resumed.words == expected.words


def test_each_segment_keeps_its_features(show):
    transcript = show.transcript("bees.mp3")
    assert transcript.features.shape == (len(transcript.segments), 2 * 384)
    assert len(np.unique(transcript.features, axis=0)) == len(transcript.segments) > 10
    assert len(transcript.voiceprints) == len(transcript.words)


def test_new_head_does_not_run_the_decoder(show, monkeypatch):
    before = show.transcript("bees.mp3")
    monkeypatch.setattr(transcriber, "compute_head_hash", lambda _: "new")
    monkeypatch.setattr(engine, "compute_head_hash", lambda _: "new")
    monkeypatch.setattr(loaded_model, "Recognizer", None)
    after = Show().transcript("bees.mp3")
    assert after.segments == before.segments
    assert np.array_equal(after.voiceprints, before.voiceprints)
    assert show.take_snapshot().transcripts.get_provenance(show.episodes[0]).head == "new"


@pytest.mark.parametrize("kept_bytes", [0, 100, -100])
def test_truncated_store_is_rebuilt(clip, kept_bytes):
    before = Show(model="tiny.en", language="en").caption(clip)
    for path, content in read_tree(".lexdiar").items():
        path.write_bytes(content[:kept_bytes])
    assert Show(language="en").caption(clip, force=True) == before


def test_damaged_transcript_does_not_stop_the_other_episodes(show, lexdiar):
    show.take_snapshot().transcripts.get_path(show.episodes[2]).write_bytes(b"PK")
    result = lexdiar("name", "bees", "1", "Nora")
    assert (result.exit_code, "ponds has a damaged transcript" in result.stderr) == (0, True)
    assert "Nora" in list_voices("apples.vtt")
    assert "1 episode to do" in lexdiar("caption", ".", "--language", "en").stderr
    assert "Nora" in list_voices("ponds.vtt")


@pytest.mark.parametrize("command", [("train",), ("export",), ("caption", "bees.mp3")])
def test_read_error_does_not_mark_a_transcript_as_damaged(
    named_show, lexdiar, monkeypatch, command
):
    def open_file(path, *arguments, **options):
        if path.suffix == ".npz":
            raise OSError(errno.EMFILE, "Too many open files")
        return original(path, *arguments, **options)

    expected, before, original = named_show.status(), read_tree(".lexdiar/episodes"), Path.open
    Path(".lexdiar/derived.sqlite").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", open_file)
        assert "Too many open files" in lexdiar(*command).stderr
    assert read_tree(".lexdiar/episodes") == before
    assert named_show.status() == expected


def test_replaced_local_weights_are_transcribed_again(clip):
    shutil.copytree(download_model("openai/whisper-tiny.en", print), "weights")
    show = Show(model="weights", language="en")
    before = show.transcript(clip)
    tensors = load_file("weights/model.safetensors")
    tensors["model.encoder.conv1.weight"] *= 1.05
    save_file(tensors, "replacement")
    Path("replacement").replace("weights/model.safetensors")
    after = show.transcript(clip)
    assert not np.array_equal(after.features, before.features)
    shutil.rmtree("weights")
    assert np.array_equal(Show().transcript(clip).features, after.features)


def test_users_captions_and_model_survive_deleting_the_store(clip):
    Path("mine.srt").write_text("1\n00:00:00,000 --> 00:00:05,000\n=My own\nwords.\n")
    expected = Show(model="tiny.en").caption(clip, captions="mine.srt").path.read_text()
    shutil.rmtree(".lexdiar")
    assert "=My own\nwords." in expected
    assert Show().caption(clip, "new.vtt").path.read_text() == expected
    assert "bees" in Show(language="en").caption(clip, "new.vtt", again=True).path.read_text()
