"""A command that is killed, interrupted or out of disk space changes every file or none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lexdiar import LexdiarError
from lexdiar.store import transaction
from lexdiar.store.atomic import write_atomically
from tests.scripts import format_script, list_script_speakers, list_turn_speakers
from tests.show_files import list_voices

KILL_COUNT = os.environ.get("LEXDIAR_TEST_KILLS", "2")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    "command",
    [
        "caption clip.wav --language en",
        "name bees 2 Tom",
        "rename Nora Eleanor",
        "forget Nora --yes",
        "labels import apples.txt",
        "labels export --clips clips",
        "train",
        "undo",
        "redo",
        "remove bees --yes",
        "caption clip.wav --replaces bees --language en",
        "pack -o show.zip",
        "export -o out -f vtt,json",
    ],
)
def test_killed_command_leaves_the_state_before_or_after(named_show, clip, command):
    shutil.copy(clip, "clip.wav")
    Path("apples.txt").write_text(format_script("apples"))
    if command == "train":
        for path in Path("labels").glob("*.*.csv"):
            path.write_bytes(path.read_bytes().replace(b"Nora", b"Norah"))
    if "--replaces" in command:  # transcribed beforehand, so that the faults land in the change
        named_show.caption("clip.wav", None, replaces="bees")
        named_show.undo()
    if command == "redo":
        named_show.rename("Nora", "Eleanor")
        named_show.undo()
    program = [sys.executable, "-m", "tests.fault_injection", Path.cwd(), KILL_COUNT]
    subprocess.run([*program, *command.split()], cwd=Path(__file__).parents[2], check=True)


@pytest.fixture
def fail_at_second_caption(monkeypatch):
    def install(exception):
        def replace_file(source, target):
            if target.suffix == ".vtt":
                written.append(target)
            if len(written) == 2:
                written.append(None)
                raise exception
            original(source, target)

        written, original = [], transaction.replace_file
        monkeypatch.setattr(transaction, "replace_file", replace_file)

    return install


def test_ctrl_c_after_the_commit_point_completes_the_change(named_show, fail_at_second_caption):
    fail_at_second_caption(KeyboardInterrupt)
    with pytest.raises(KeyboardInterrupt):
        named_show.rename("Nora", "Eleanor")
    assert all("Eleanor" in list_voices(path) for path in Path().glob("*.vtt"))


def test_recovery_keeps_a_file_that_was_edited_after_the_crash(named_show, fail_at_second_caption):
    fail_at_second_caption(SystemExit)
    with pytest.raises(SystemExit):
        named_show.rename("Nora", "Eleanor")
    Path("ponds.vtt").write_text("mine")
    named_show.status()
    assert "Eleanor" in list_voices("apples.vtt")
    assert Path("ponds.vtt").read_text() == "mine"
    assert list(Path().rglob("*.tmp")) == []


def test_failed_write_leaves_the_old_file(monkeypatch):
    def raise_disk_full(_):
        raise OSError(28, "No space left on device")

    write_atomically(Path("a.vtt"), b"old")
    monkeypatch.setattr("os.fsync", raise_disk_full)
    with pytest.raises(LexdiarError, match="No space left"):
        write_atomically(Path("a.vtt"), b"new")
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"a.vtt": b"old"}


def test_abandoned_temporary_files_are_removed(named_show, process):
    for path in (old := Path("labels/.lexdiar-1.tmp"), new := Path("labels/.lexdiar-2.tmp")):
        path.touch()
    os.utime(old, (0, 0))
    assert not process("name", "bees", "2", "Tom").wait()
    assert (old.exists(), new.exists()) == (False, True)


def test_concurrent_commands_keep_each_others_changes(show, process, clip):
    commands = [("name", "bees", n, name) for n, name in enumerate(["Nora", "Tom", "Alice"], 1)]
    commands += [("caption", clip, "--language", "en")] * 2
    for started in [process(*command) for command in commands]:
        assert not started.wait(), started.stderr.read()
    assert list_turn_speakers(show, "bees") == list_script_speakers("bees")
    assert len(show.episodes) == 4
    for title in ("bees", "apples", "clip"):
        assert Path(f"{title}.vtt").read_text() == show.text(title)


def test_replace_is_retried_while_a_reader_holds_the_file(monkeypatch):
    def replace(source, target):
        if next(failures, False):
            raise PermissionError(13, "Access is denied")
        return original(source, target)

    failures, original = iter([True, True]), Path.replace
    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr("lexdiar.store.atomic.REPLACE_RETRY_SECONDS", (0, 0))  # as on Windows
    write_atomically(Path("a.vtt"), b"new")
    assert Path("a.vtt").read_bytes() == b"new"
