import shutil
from pathlib import Path

import pytest

from lexdiar import Show
from lexdiar.asr.hub import download_model
from lexdiar.pipeline.batch import BatchRunner
from lexdiar.pipeline.transcriber import is_trial
from tests.show_files import list_voices


def test_trial_of_another_model_leaves_the_show_usable(named_show, lexdiar):
    weights, expected = download_model("openai/whisper-tiny.en", print), named_show.status()
    result = lexdiar("caption", "ponds.mp3", "--model", weights, "--language", "en", "-o", "trial")
    assert "The show keeps tiny.en" in result.stderr
    assert Show().status() == expected
    assert [each.subjects for each in Show().problems()] == [("trial/ponds.vtt",)]
    refusal = lexdiar("caption", "ponds.mp3", "--model", weights, "--replaces", "bees")
    assert "--replaces needs the show's model" in refusal.stderr
    named_show.rename("Nora", "Eleanor")
    assert all("Eleanor" in list_voices(path) for path in ("trial/ponds.vtt", "apples.vtt"))


@pytest.mark.parametrize(
    ("current", "given", "expected"),
    [("tiny.en", "medium.en", False), ("medium.en", "tiny.en", True)],
)
def test_show_switches_to_a_model_that_has_every_episode_unless_it_is_smaller(
    show, current, given, expected
):
    for path in Path(".lexdiar/episodes").glob("*/tiny.en"):
        shutil.copytree(path, path.with_name("medium.en"))
    Path("labels/model.txt").write_text(current)
    assert is_trial(show.take_snapshot(), given) is expected


def test_exported_clips_are_not_taken_for_episodes(named_show, lexdiar):
    assert named_show.export_clips("clips")
    assert "0 episodes to do; 3 done before" in lexdiar("caption", ".").stderr


def test_explicit_language_makes_other_languages_due(show):
    assert len(Show(language="de").caption_all(["."], dry_run=True).due) == 3
    Path("show.toml").write_text('language = "de"')
    assert Show().caption_all(["."], dry_run=True).due == []


def test_unexpected_error_does_not_stop_the_other_episodes(show, lexdiar, monkeypatch):
    def finish_job(runner, job):
        return {}["missing"] if job.episode.title == "bees" else original(runner, job)

    original = BatchRunner.finish_job
    monkeypatch.setattr(BatchRunner, "finish_job", finish_job)
    result = lexdiar("caption", ".", "-o", "out")
    assert (result.exit_code, "Error: bees: unexpected KeyError" in result.stderr) == (1, True)
    assert sorted(path.name for path in Path("out").iterdir()) == ["apples.vtt", "ponds.vtt"]
