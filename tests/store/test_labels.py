import shutil
from pathlib import Path

from lexdiar import Show
from lexdiar.labels.records import Label
from tests.show_files import add_labels, find_label_file, list_voices


def test_external_edit_of_a_label_file_is_detected(show, lexdiar):
    show.name("bees", "1", "Nora")
    find_label_file("bees").write_text(
        "My notes\n\nSpeaker;Start;End;Why\r\nleonora ;0;5,7;intro\r\nLeonora;0:40;46\r\n"
    )
    lexdiar("export")
    assert "Leonora" in list_voices("apples.vtt")
    show.name("bees", "2", "Tom")
    assert "intro" in find_label_file("bees").read_text()


def test_invalid_row_is_reported_with_its_line_number(show, lexdiar):
    show.name("bees", "1", "Nora")
    find_label_file("bees").write_text("start,end,speaker\n0,5,Nora\nsoon,9,Tom\n")
    result = lexdiar("export")
    assert result.exit_code == 1
    assert f"{find_label_file('bees').name}, line 3: 'soon' is not a time" in result.stderr


def test_labels_survive_retranscription_after_store_deletion(show):
    show.name("bees", "1", "Nora")
    expected = find_label_file("bees").read_bytes(), show.text("apples")
    shutil.rmtree(".lexdiar")
    new_show = Show(model="tiny.en", language="en")
    new_show.caption_all(["bees.mp3", "apples.mp3"], "out")
    assert (find_label_file("bees").read_bytes(), Path("out/apples.vtt").read_text()) == expected


def test_labels_are_keyed_by_audio_hash(show):
    add_labels(show, "bees", Label(0, 46, "Everyone"))
    Path("apples.mp3").unlink()
    shutil.copy("ponds.mp3", "bees.mp3")
    assert show.labels("bees.mp3") == []
    assert len(show.labels("earlier cut")) == 1
