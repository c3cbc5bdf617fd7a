import csv
import wave
from pathlib import Path

import pytest


def test_labels_export_as_csv_and_audio_clips(show, lexdiar):
    show.name("bees", "2", "../Tom")
    expected = show.labels("bees")
    lexdiar("labels", "export", "-o", "all.csv")
    table = list(csv.DictReader(Path("all.csv").read_text("utf-8-sig").splitlines()))
    assert "on my roof" in table[0]["text"]
    lexdiar("labels", "export", "--clips", "clips")
    with wave.open(str(min(Path("clips").glob("tom-*/*")))) as clip:
        assert clip.getnframes() / 16_000 == pytest.approx(
            expected[0].end - expected[0].start, abs=0.01
        )
    next(Path("labels").glob("bees.*")).unlink()
    show.import_labels("all.csv")
    assert show.labels("bees") == expected
