import json
from pathlib import Path
from xml.etree import ElementTree

import webvtt

from lexdiar.formats.subtitles import read_cues


def test_layout_options_persist_after_naming_a_voice(show, lexdiar):
    lexdiar("export", "bees", "-o", "a.vtt", "--line-length", "20", "--cue-length", "2")
    show.name("bees", "1", "Nora")
    cues = webvtt.read("a.vtt")
    assert (cues[0].voice, max(len(line) for cue in cues for line in cue.text.split("\n"))) == (
        "Nora",
        20,
    )
    assert (
        max(
            end - start
            for start, end in (cue.span for cue in read_cues(Path("a.vtt").read_text(), "a"))
        )
        <= 2.001
    )


def test_stdout_contains_only_the_captions(show, lexdiar):
    result = lexdiar("export", "ponds", "-o", "-", "-f", "json", "--words")
    assert [segment["body"] for segment in json.loads(result.stdout)["segments"]][:3] == [
        "A",
        "small",
        "pond",
    ]
    assert "still unnamed" in result.stderr
    assert lexdiar("caption", "ponds.mp3", "-o", "-").stdout == Path("ponds.vtt").read_text()
    assert lexdiar("export", "-o", "-").exit_code == 1


def test_feed_tags_are_printed(show, lexdiar):
    output = lexdiar(
        "export", "bees", "-f", "srt,json,rttm", "--tags", "https://example.org/a&b/"
    ).stdout
    assert [
        tag.attrib for tag in ElementTree.fromstring(f'<item xmlns:podcast="p">{output}</item>')
    ] == [
        {
            "url": "https://example.org/a&b/bees.srt",
            "type": "application/x-subrip",
            "rel": "captions",
        },
        {"url": "https://example.org/a&b/bees.json", "type": "application/json"},
    ]
