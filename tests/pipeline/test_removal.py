from pathlib import Path

import pytest

from examples.sound import write_audio
from lexdiar import LexdiarError
from lexdiar.labels.records import Correction
from tests.show_files import add_corrections, list_voices, read_visible_files


def test_remove_asks_and_is_undone(named_show, lexdiar):
    before = read_visible_files()
    assert "Remove bees, with its 4 labels" in lexdiar("remove", "bees", stdin="n\n").stderr
    assert read_visible_files() == before
    assert lexdiar("remove", "bees", "--yes").exit_code == 0
    assert [each.title for each in named_show.episodes] == ["apples", "ponds"]
    assert list(named_show.search("roof")) == list(Path("labels").glob("bees*")) == []
    assert "0 episodes to do; 1 removed from the show" in lexdiar("caption", ".").stderr
    named_show.undo()
    assert read_visible_files() == before


def test_labels_come_back_after_the_episode_was_added_again(named_show):
    expected = named_show.labels("bees")
    named_show.remove("bees")
    named_show.caption("bees.mp3")
    named_show.undo()
    assert (named_show.labels("bees"), len(named_show.episodes)) == (expected, 3)
    named_show.redo()
    assert len(named_show.episodes) == 2


def test_undone_removal_follows_a_later_rename(named_show):
    named_show.remove("bees")
    named_show.rename("Nora", "Eleanor")
    named_show.undo(named_show.history()[1].id)
    assert {label.speaker for label in named_show.labels("bees")} == {"Eleanor"}


def test_replaced_audio_comes_back_only_with_replaces(named_show, lines):
    expected = Path("bees.vtt").read_text()
    write_audio(Path("cut.mp3"), lines[2:])
    named_show.caption("cut.mp3", replaces="bees")
    with pytest.raises(LexdiarError, match="a new cut of bees replaced"):
        named_show.caption("bees.mp3")
    assert named_show.caption("bees.mp3", replaces="bees").path.read_text() == expected
    assert len(named_show.episodes) == len(list(Path().glob("*.vtt"))) == 3


@pytest.mark.parametrize("new_name", ["bees final.mp3", "bees.mp3"])
def test_new_cut_takes_labels_corrections_title_and_files(named_show, lexdiar, lines, new_name):
    add_corrections(named_show, "bees", Correction(14.7, 18, "How far can a BEE fly?"))
    named_show.export("bees", "site", formats="json")
    write_audio(Path(new_name), lines[2:])
    before = read_visible_files()
    result = lexdiar("caption", new_name, "--replaces", "bees.mp3", "--language", "en")
    assert result.exit_code == 0, result.stderr
    assert [each.title for each in named_show.episodes] == ["apples", "ponds", "bees"]
    assert sorted(path.name for path in Path().glob("bees*.vtt")) == ["bees.vtt"]
    for text in (Path("bees.vtt").read_text(), Path("site/bees.json").read_text()):
        assert ("BEE fly" in text, "Nora" in text, "roof" in text) == (True, True, False)
    assert "0 episodes to do" in lexdiar("caption", ".").stderr
    named_show.undo()
    assert read_visible_files() == before
    named_show.redo()
    named_show.rename("Nora", "Eleanor")
    assert "Eleanor" in list_voices("bees.vtt")


def test_unrelated_audio_does_not_replace_an_episode(named_show):
    before = read_visible_files()
    with pytest.raises(LexdiarError, match="apples is not a version of bees"):
        named_show.caption("apples.mp3", replaces="bees")
    assert read_visible_files() == before
