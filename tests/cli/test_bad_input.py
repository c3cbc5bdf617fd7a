"""Input past a limit gets an error line, and never a traceback or a show that will not open."""

import re
from pathlib import Path

import pytest

from lexdiar import LexdiarError
from lexdiar.cli.caption import split_options
from lexdiar.labels.records import Correction
from tests.show_files import add_corrections, read_visible_files

DIGITS = "9" * 5000


@pytest.mark.parametrize(
    ("command", "content"),
    [
        (["name", "bees", DIGITS, "Nora"], ""),
        (["name", "bees", "1", f"Speaker {DIGITS}"], ""),
        (["name", "bees", "1", "\u200b"], ""),
        (["rename", f"Speaker {DIGITS}", "Nora"], ""),
        (["caption", "bees.mp3", "--speakers", DIGITS], ""),
        (["speakers", DIGITS], ""),
        (["undo", DIGITS], ""),
        (["labels", "import", "bees.json"], f'{{"segments": [{{"startTime": {DIGITS}}}]}}'),
        (["labels", "import", "bees.json"], '{"segments":' + "[" * 200_000),
        (["labels", "import", "bees.json"], f"start,end,speaker\n0,{DIGITS},Nora"),
        (["labels", "import", "bees.json"], f"start,end,speaker\n0,5,SPEAKER_{DIGITS}"),
        (["status", "show.toml"], f"model = {DIGITS}"),
        (["status", "show.toml"], "people = " + "[" * 200_000),
    ],
    ids=lambda value: re.sub(r"\W+", "-", "".join(value))[:30],
)
def test_huge_number_or_nesting_gives_one_short_error(show, lexdiar, command, content):
    if content:
        Path(command[-1]).write_text(content)
    before = read_visible_files()
    result = lexdiar(*(each for each in command if each != "show.toml"))
    [line] = result.stderr.splitlines()
    assert (result.exit_code, line.startswith("Error: "), len(line) < 400) == (1, True, True)
    assert read_visible_files() == before


def test_file_that_would_pass_the_size_limit_is_not_written(show, lexdiar, monkeypatch):
    Path("bees.csv").write_text(
        "start,end,speaker\n" + "".join(f"{n / 10},40,A\n" for n in range(99))
    )
    monkeypatch.setattr("lexdiar.store.user_files.MAX_FILE_BYTES", Path("bees.csv").stat().st_size)
    before = read_visible_files()
    assert "would be over the limit" in lexdiar("labels", "import", "bees.csv").stderr
    assert read_visible_files() == before


def test_cell_that_could_not_be_read_back_is_not_written(show):
    with pytest.raises(LexdiarError, match=r"nothing was changed.*a cell is over the limit"):
        add_corrections(show, "bees", Correction(0, 5, "word " * 30_000))
    assert len(show.status()) == 3


def test_windows_paths_keep_their_backslashes():
    text = r'--cookies C:\Users\me\c.txt -P "D:\My Shows\"'
    assert split_options(text, True) == ["--cookies", r"C:\Users\me\c.txt", "-P", "D:\\My Shows\\"]
    assert split_options(r"-P my\ shows#1", False) == ["-P", "my shows#1"]
