import shutil

import pytest

from lexdiar import Show
from lexdiar.store.directory import ShowDirectory
from tests.show_files import list_voices, read_tree, read_visible_files


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_git_clone_says_what_is_missing_and_recognizes_its_captions(named_show, lexdiar, newline):
    shutil.rmtree(".lexdiar")
    for path, content in read_visible_files().items():
        if path.suffix != ".mp3":
            path.write_bytes(content.replace(b"\n", newline))
    for command in (["search", "frogs"], ["export"]):
        result = lexdiar(*command)
        assert (result.exit_code, "Nothing found" in result.stderr) == (1, False)
        assert "transcripts of 3 of 3 episodes are missing" in result.stderr
    named_show.rename("Nora", "Eleanor")
    assert lexdiar("caption", "ponds.mp3", "--language", "en").exit_code == 0
    assert "Eleanor" in list_voices("ponds.vtt")
    assert "2 of 3 episodes are missing" in lexdiar("search", "roof").stderr


def test_labels_restored_from_git_refresh_the_captions(named_show):
    before = read_tree("labels")
    named_show.rename("Nora", "Eleanor")
    for path, content in before.items():
        path.write_bytes(content)
    assert len(named_show.train()) == 3
    assert "Nora" in list_voices("ponds.vtt")


def test_read_only_show_exports_and_refuses_changes(
    named_show, lexdiar, tmp_path_factory, monkeypatch
):
    # File permissions do not bind root, so the check that reads them is replaced.
    monkeypatch.setattr(ShowDirectory, "is_writable", False)
    before, output = read_visible_files(), tmp_path_factory.mktemp("output")
    assert "Nora" in list_voices(Show().export("ponds.mp3", output)[0])
    assert "the show is read-only" in lexdiar("rename", "Nora", "Eleanor").stderr
    assert read_visible_files() == before
