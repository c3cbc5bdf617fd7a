import re


def test_status_reports_progress_and_unnamed_voices(show, lexdiar):
    show.name("bees", "1", "Nora")
    output = lexdiar("status").stdout
    assert re.search(r"0:46 +4\d% +0% +(5\d|60)% +bees", output)
    assert "2 voices to name" in output
    assert "holds no show" in lexdiar("status", "--show", "elsewhere").stderr
