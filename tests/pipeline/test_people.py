import re
import shutil
from pathlib import Path

import pytest

from lexdiar.labels.records import Kind, Label
from lexdiar.store.journal import Journal
from tests.scripts import EPISODES, format_script
from tests.show_files import (
    add_labels,
    find_files_containing,
    find_label_file,
    list_voices,
    read_visible_files,
)


def test_people_are_renamed_merged_and_forgotten(show, lexdiar):
    show.name("bees", "1", "Nora")
    show.name("ponds", "Nora", "Norah")
    lexdiar("rename", "norah", "Nora", "--yes")
    assert {label.speaker for title in EPISODES for label in show.labels(title)} == {"Nora"}
    assert "no label has the name" in lexdiar("rename", "Bob", "Nora").stderr
    assert lexdiar("forget", "Nora", "--yes").exit_code == 0
    assert list_voices("ponds.vtt") == ["Speaker 1", "Speaker 2"]


def test_forgotten_person_is_in_no_file(named_show):
    named_show.rename("Nora", "Zebedee")
    named_show.name("bees", "2", "Tom")
    list(named_show.search("bees"))
    named_show.forget("zebedee")
    assert find_files_containing("Zebedee") == []


SETTINGS = """# My show
People = [
    "Nora",  # the host
    "Tom",  # on Mondays
]

# Her greeting
[[rules]]
speaker = "nora"
phrase = "welcome to the garden hour"

# His greeting
[[rules]]
speaker = "Tom"
phrase = "hello again"
"""


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_merge_asks_first_and_shows_both_talk_times(named_show, lexdiar, answer):
    named_show.name("bees", "2", "Tom")
    before = read_visible_files()
    result = lexdiar("rename", "tom", "nora", stdin=answer)
    assert re.search(r"Tom \(0:\d\d of talk\) and Nora \(0:\d\d of talk\)", result.stderr)
    assert (result.exit_code, read_visible_files()) == (1, before)
    assert lexdiar("rename", "tom", "nora", stdin="y\n").exit_code == 0
    assert list_voices("bees.vtt") == ["Nora", "Speaker 3"]
    named_show.undo()
    assert read_visible_files() == before


def test_change_of_letter_case_is_no_merge(named_show, lexdiar):
    assert lexdiar("rename", "Nora", "NORA").exit_code == 0
    assert "NORA" in list_voices("apples.vtt")


@pytest.mark.parametrize(("name", "is_similar"), [("Norah", True), ("Nroa", True), ("Tom", False)])
def test_new_name_one_letter_from_a_known_one_is_reported(named_show, lexdiar, name, is_similar):
    assert ("one letter from Nora" in lexdiar("name", "bees", "2", name).stderr) is is_similar


def test_rename_covers_settings_and_keeps_their_comments(show):
    Path("show.toml").write_text(SETTINGS)
    show.rename("Nora", 'Eleanor "N" Finch')
    new = r'"Eleanor \"N\" Finch"'
    assert Path("show.toml").read_text() == SETTINGS.replace('"Nora"', new).replace('"nora"', new)
    Path("show.toml").write_text(Path("show.toml").read_text() + "# added later\n")
    show.undo()
    assert Path("show.toml").read_text() == SETTINGS + "# added later\n"


def test_renamed_person_is_still_found_by_their_introduction(show):
    Path("show.toml").write_text('people = "Nora, Tom"')
    show.rename("Nora", "Eleanor")
    assert show.settings.people == ("Eleanor", "Tom")
    assert "Eleanor" in list_voices("ponds.vtt")


@pytest.mark.parametrize(("name", "other"), [("Nora", "Tom"), ("Tom", "Nora")])
def test_forget_covers_settings_and_keeps_the_other_comments(named_show, name, other):
    Path("show.toml").write_text(SETTINGS)
    named_show.forget(name)
    settings, text = named_show.settings, Path("show.toml").read_text()
    assert (settings.people, [rule.speaker.title() for rule in settings.rules]) == (
        (other,),
        [other],
    )
    assert all(comment in text for comment in ("# My show", "# Her greeting", "# His greeting"))


def test_import_with_a_former_name_gets_the_current_one(named_show):
    named_show.rename("Nora", "Eleanor")
    named_show.rename("Eleanor", "Ella")
    Path("apples.txt").write_text(format_script("apples"))
    named_show.import_labels("apples.txt")
    assert {label.speaker for label in named_show.labels("apples")} == {"Ella", "Tom"}
    named_show.name("bees", "3", "Nora")  # someone else takes the name
    named_show.import_labels("apples.txt")
    assert {label.speaker for label in named_show.labels("apples")} == {"Nora", "Tom"}


def test_forget_clears_the_journal_and_keeps_other_peoples_changes(show):
    show.name("bees", "1", "Zebedee")
    show.name("bees", "2", "Tom")
    show.rename("Zebedee", "Quillon")
    show.forget("Quillon")
    journal = Journal(show.directory)
    stored = repr([(entry, journal.read_diffs(entry)) for entry in journal.entries])
    assert ("Zebedee" in stored, "Quillon" in stored, len(journal.entries)) == (False, False, 1)
    show.undo()
    assert show.labels("bees") == find_files_containing("Zebedee") == []


def test_forget_clears_a_name_that_only_the_journal_has(show):
    show.name("bees", "1", "Zebedee")
    show.undo()
    show.forget("Zebedee")
    assert show.history() == find_files_containing("Zebedee") == []


def test_forget_covers_unlisted_episodes_and_names_what_is_left(show, lexdiar):
    for title, voice in (("bees", "1"), ("ponds", "Zebedee")):
        show.name(title, voice, "Zebedee")
    show.export_clips("clips")
    show.export_labels("table.csv")
    show.pack("copy.zip")
    Path("bees.vtt").write_text(Path("bees.vtt").read_text() + "\nNOTE mine\n")
    show.take_snapshot().transcripts.get_path(show.episodes[1]).write_bytes(b"PK")
    catalog = Path("labels/episodes.csv")
    catalog.write_bytes(b"".join(catalog.read_bytes().splitlines(True)[:-1]))
    result = lexdiar("forget", "Zebedee", "--yes")
    assert result.exit_code == 0
    assert b"Zebedee" not in find_label_file("ponds").read_bytes()
    reported = {Path(path).name for path in re.findall("Warning: (.*) still holds", result.stderr)}
    assert reported == {"zebedee", "table.csv", "copy.zip", "bees.vtt", "apples.vtt", "ponds.vtt"}
    assert b"zebedee" not in Path(".lexdiar/outputs.json").read_bytes()


def test_forget_finds_exports_after_the_store_was_deleted(named_show, lexdiar):
    named_show.export_clips("clips")
    named_show.export_labels("table.csv")
    shutil.rmtree(".lexdiar")
    stderr = lexdiar("forget", "Nora", "--yes").stderr
    assert "nora still holds clips of Nora" in stderr
    assert "table.csv still holds the name Nora" in stderr


@pytest.mark.parametrize("name", ["", "bees", "name"])
def test_forgetting_what_is_no_person_changes_nothing(named_show, lexdiar, name):
    add_labels(named_show, "bees", Label(6, 7.5, kind=Kind.NOT_SPEECH))
    before = read_visible_files(), named_show.history()
    assert lexdiar("forget", name, "--yes").exit_code == 1
    assert (read_visible_files(), named_show.history()) == before


def test_forgetting_a_former_name_says_that_the_person_stays(named_show, lexdiar):
    named_show.rename("Nora", "Eleanor")
    assert "renamed to Eleanor, whose labels stay" in lexdiar("forget", "Nora", "--yes").stderr
    assert "Eleanor" in list_voices("ponds.vtt")
