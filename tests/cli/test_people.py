from pathlib import Path


def test_speakers_lists_talk_time_and_samples(show, lexdiar):
    output = lexdiar("speakers", "bees.mp3").stdout
    assert [line.split("  ")[0] for line in output.splitlines() if line[0] != " "] == [
        "Speaker 1",
        "Speaker 2",
        "Speaker 3",
    ]
    assert "roof" in output.split("Speaker 2")[1] or "river" in output.split("Speaker 2")[1]


def test_naming_does_not_overwrite_an_edited_caption_file(show, lexdiar):
    Path("apples.vtt").write_text(edited := Path("apples.vtt").read_text() + "\nNOTE mine\n")
    assert "apples.vtt was edited" in lexdiar("name", "bees", "1", "Nora").stderr
    assert Path("apples.vtt").read_text() == edited
