import shutil
import zipfile
from pathlib import Path

import pytest

from lexdiar import Show
from tests.show_files import list_voices


@pytest.mark.parametrize("with_audio", [False, True])
def test_unzipped_pack_searches_exports_and_trains_without_whisper(
    named_show, lexdiar, tmp_path_factory, monkeypatch, with_audio
):
    outside, target = tmp_path_factory.mktemp("outside"), tmp_path_factory.mktemp("unzipped")
    named_show.labels(shutil.move("ponds.mp3", outside))
    for _ in range(2):
        assert lexdiar("pack", "-o", "show.zip", *["--audio"] * with_audio).exit_code == 0
    with zipfile.ZipFile("show.zip") as archive:
        archive.extractall(target)
    shutil.rmtree(outside)
    monkeypatch.setattr("lexdiar.pipeline.engine.TranscriptionEngine", None)
    copy = Show(target)
    assert copy.text("apples") == named_show.text("apples")
    assert [hit.speaker for hit in copy.search("frogs")] == ["Nora"]
    copy.name("bees", "2", "Tom")
    assert list_voices(target / "apples.vtt") == ["Tom", "Nora"]
    has_audio = [(target / episode.path).is_file() for episode in copy.episodes]
    assert has_audio == [with_audio] * 3


def test_pack_does_not_overwrite_another_file(show, lexdiar):
    Path("mine.zip").write_text("mine")
    assert "not written by lexdiar" in lexdiar("pack", "-o", "mine.zip").stderr
    assert Path("mine.zip").read_text() == "mine"
