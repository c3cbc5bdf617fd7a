"""A show's directory may be moved, damaged, or come from someone else."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from lexdiar import LexdiarError, Show
from tests.show_files import read_tree


def test_moved_audio_keeps_its_labels_and_its_transcript(named_show, monkeypatch):
    before, moved = named_show.text("bees"), Path("старые выпуски/蜂 1.mp3")
    moved.parent.mkdir()
    Path("bees.mp3").rename(moved)
    assert named_show.text("bees") == before
    monkeypatch.setattr("lexdiar.pipeline.engine.TranscriptionEngine", None)
    assert Show().caption(moved).path.read_text("utf-8") == before
    assert len(named_show.export_clips("clips")) > 1


def test_damage_to_the_store_is_repaired(named_show):
    def read_state():
        show = Show(language="en")
        assert not show.caption_all(["bees.mp3", "apples.mp3", "ponds.mp3"], None).failures
        return show.text("apples"), show.status(), list(show.search("garden"))

    before, rng = read_state(), random.Random(0)
    for corrupt in (
        lambda content, at: content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :],
        lambda content, at: content[:at] + bytes(50) + content[at + 50 :],
    ):
        for path, content in sorted(read_tree(".lexdiar").items()):
            if content and path.name != "transcript.npz":
                path.write_bytes(corrupt(content, rng.randrange(len(content))))
        Path(".lexdiar/show.json").write_text("[")
        assert read_state() == before


@pytest.mark.parametrize(
    "name", [".lexdiar/episodes", ".lexdiar/derived.sqlite", ".lexdiar/outputs.json", "labels"]
)
def test_link_in_the_store_is_refused(show, tmp_path_factory, name):
    outside = tmp_path_factory.mktemp("outside")
    Path(name).symlink_to(Path(name).rename(outside / "moved"))
    before = read_tree(outside)
    with pytest.raises(LexdiarError, match="is a link"):
        Show().name("bees", "1", "Nora")
    assert read_tree(outside) == before


@pytest.mark.parametrize("target_name", ["new.sh", "moved.vtt"])
def test_link_at_a_caption_path_is_not_written_through(show, tmp_path_factory, target_name):
    outside = tmp_path_factory.mktemp("outside")
    Path("bees.vtt").rename(outside / "moved.vtt")
    Path("bees.vtt").symlink_to(outside / target_name)
    before = read_tree(outside)
    show.name("bees", "1", "Nora")
    with pytest.raises(LexdiarError, match="is a link"):
        show.export()
    assert read_tree(outside) == before


def test_copy_of_a_show_writes_nothing_outside_itself(show, tmp_path_factory):
    [outside] = show.export("bees", tmp_path_factory.mktemp("outside"))
    before = outside.read_text()
    copy = Show(shutil.copytree(Path(), tmp_path_factory.mktemp("sent") / "show"))
    copy.name("bees", "1", "Nora")
    assert outside.read_text() == before
    show.name("bees", "1", "Nora")
    assert "Nora" in outside.read_text()


def test_embeddings_stay_out_of_git(named_show):
    subprocess.run(["git", "init", "-q"], check=True)
    listed = subprocess.check_output(["git", "status", "--short", "-uall"], text=True)
    assert "labels/episodes.csv" in listed
    assert ".lexdiar" not in listed
