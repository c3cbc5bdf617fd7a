import shutil
from pathlib import Path

import pytest

from lexdiar.pipeline.health import ProblemKind
from tests.show_files import find_label_file


def list_problems(show):
    return {problem.kind: problem.subjects for problem in show.problems()}


def test_status_lists_each_problem_with_its_next_step(named_show, lexdiar):
    assert named_show.problems() == []
    labels = find_label_file("bees")
    labels.write_bytes(labels.read_bytes().replace(b"Nora", b"Eleanor"))
    Path("ponds.vtt").write_text("mine")
    Path("apples.mp3").unlink()
    shutil.copy(labels, "labels/lost.0123456789abcdef.csv")
    Path("labels/notes.csv").touch()
    problems = list_problems(named_show)
    assert "bees.vtt" in problems.pop(ProblemKind.STALE_CAPTIONS)
    assert problems == {
        ProblemKind.EDITED_CAPTIONS: ("ponds.vtt",),
        ProblemKind.MISSING_AUDIO: ("apples",),
        ProblemKind.UNLISTED_LABELS: ("labels/lost.0123456789abcdef.csv",),
        ProblemKind.STRAY_TABLE: ("labels/notes.csv",),
    }
    output = lexdiar("status").stdout
    assert all(
        each.next_step in output and each.subjects[0] in output for each in named_show.problems()
    )
    named_show.train()
    assert ProblemKind.STALE_CAPTIONS not in list_problems(named_show)


@pytest.mark.parametrize(
    "name",
    [
        "{} (Tom's conflicted copy 2024-03-01).csv",
        "{}.sync-conflict-20240301-101500-ABCDEFG.csv",
        "{} 2.csv",
        "{}-LAPTOP.csv",
        "labels/episodes (1).csv",
        "show (conflicted copy).toml",
        "bees.sync-conflict-20240301-101500-ABCDEFG.vtt",
    ],
)
def test_conflict_copy_is_listed(named_show, name):
    Path(name := name.format(find_label_file("bees").with_suffix(""))).touch()
    assert list_problems(named_show) == {ProblemKind.CONFLICT_COPY: (name,)}


@pytest.mark.parametrize("name", ["labels/format.txt", "labels/episodes.csv", "show.toml", None])
def test_git_conflict_markers_are_named(named_show, lexdiar, name):
    path = Path(name or find_label_file("bees"))
    text = path.read_text("utf-8") if path.exists() else "\n"
    path.write_text(f"{text}<<<<<<< HEAD\n=======\n>>>>>>> 9876543 (theirs)\n", "utf-8")
    message = lexdiar("status").stderr
    assert f"{path.name}, line {text.count('\n') + 1}: unresolved git merge conflict" in message
