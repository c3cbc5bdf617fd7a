from lexdiar.labels.records import Kind, Label
from tests.scripts import EPISODES, list_script_speakers, list_turn_speakers
from tests.show_files import add_labels, list_voices


def test_name_propagates_to_all_episodes_and_unknown_voices_stay_numbered(show, lexdiar):
    assert lexdiar("name", "bee", "speaker 1", "Nora").exit_code == 0
    assert list_voices("bees.vtt") == ["Nora", "Speaker 2", "Speaker 3"]
    assert list_turn_speakers(show, "apples") == ["Speaker 1", "Nora"] * 3
    assert list_voices("ponds.vtt") == ["Speaker 1", "Nora"]


def test_all_names_propagate_to_other_episodes(show):
    for number, name in enumerate(["Nora", "Tom", "Alice"], 1):
        show.name("bees", str(number), name)
    assert {title: list_turn_speakers(show, title) for title in EPISODES} == {
        title: list_script_speakers(title) for title in EPISODES
    }


def test_manual_label_overrides_the_prediction(show):
    show.name("bees", "1", "Nora")
    add_labels(
        show,
        "bees",
        Label(0, 1.7, "Tom"),
        Label(14.7, 17.9, "Nora", Kind.IS_NOT),
        Label(6, 7.5, kind=Kind.NOT_SPEECH),
    )
    assert list_turn_speakers(show, "bees")[:4] == ["Tom", "Nora", "Speaker 2", "Speaker 3"]
    assert list_turn_speakers(show, "bees")[4] != "Nora"
    assert "having me" not in show.text("bees")
