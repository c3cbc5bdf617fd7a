"""Every output format, parsed by a third-party reader."""

import csv
import json
import re
from pathlib import Path

import pytest
import webvtt
from markdown_it import MarkdownIt
from pyannote.database.util import load_rttm

from lexdiar.labels.records import Correction
from tests.show_files import add_corrections

MARKUP_NAME = "R&D <Zoë> O'Neil"
MARKUP_TEXT = "=1 <b>&amp; *so* --> [it](x)"


@pytest.fixture
def exported_texts(show):
    show.name("bees", "1", MARKUP_NAME)
    add_corrections(show, "bees", Correction(0, 5.8, MARKUP_TEXT))
    for audio in Path().glob("*.mp3"):
        audio.unlink()
    paths = show.export("bees", "out", formats="vtt, SRT,json,html,text,md,rttm,csv")
    return {path.suffix[1:]: path.read_text("utf-8-sig") for path in paths}


def test_chromium_parses_vtt_html_and_markdown(exported_texts, browser):
    page = browser.new_page()
    cues = page.evaluate(
        """async (text) => {
            const video = document.body.appendChild(document.createElement("video"));
            const element = video.appendChild(document.createElement("track"));
            element.src = URL.createObjectURL(new Blob([text], {type: "text/vtt"}));
            element.track.mode = "hidden";
            await new Promise((resolve) => (element.onload = resolve));
            return [...element.track.cues].map((cue) => cue.getCueAsHTML().firstChild)
                .map((voice) => [voice.title, voice.textContent]);
        }""",
        exported_texts["vtt"],
    )
    assert cues[0] == [MARKUP_NAME, MARKUP_TEXT]
    assert (
        len(cues)
        == len(webvtt.from_string(exported_texts["vtt"]))
        == exported_texts["vtt"].count(" --> ")
    )
    for source in (exported_texts["html"], MarkdownIt().render(exported_texts["md"])):
        page.set_content(source)
        assert page.locator("cite, strong").first.inner_text().removesuffix(":") == MARKUP_NAME
        assert page.locator("p").first.inner_text().endswith(MARKUP_TEXT)
    page.close()


def test_rttm_json_csv_txt_and_srt_round_trip(exported_texts):
    assert load_rttm("out/bees.rttm")["bees"].labels() == [
        MARKUP_NAME.replace(" ", "_"),
        "Speaker_2",
        "Speaker_3",
    ]
    document = json.loads(exported_texts["json"])
    assert (
        document["version"],
        document["segments"][0]["speaker"],
        document["segments"][0]["body"],
    ) == ("1.0.0", MARKUP_NAME, MARKUP_TEXT)
    assert next(csv.DictReader(exported_texts["csv"].splitlines()))["text"] == f"'{MARKUP_TEXT}"
    assert exported_texts["txt"].startswith(
        f"{MARKUP_NAME} (0:00): {MARKUP_TEXT}\n\nSpeaker 2 (0:06): "
    )
    cues = webvtt.from_srt("out/bees.srt")
    assert len(cues) == exported_texts["srt"].count(" --> ")
    assert sum(bool(re.match(rf"(Speaker \d|{MARKUP_NAME}): ", cue.text)) for cue in cues) == 10
    assert all(
        len(line.replace("\u2060", "")) <= 32 for cue in cues for line in cue.text.splitlines()
    )
