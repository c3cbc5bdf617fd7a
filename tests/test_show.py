"""The Python API keeps every name that a released manual shows."""

from datetime import date
from pathlib import Path

import pytest

from lexdiar import Captions, Hearing, Layout, LexdiarError, Progress, Selection, Show
from tests.scripts import format_script


class RecordingProgress(Progress):
    def __init__(self):
        self.messages = []

    def say(self, message):
        self.messages.append(message)


@pytest.mark.usefixtures("show")
def test_program_for_the_first_release_runs_unchanged():
    progress = RecordingProgress()
    show = Show(folder=".", model="tiny.en", language="en", device="cpu", progress=progress)
    layout = Layout(line_length=30, cue_length=5, words=True)
    captions = show.caption(
        audio="bees.mp3",
        output="one",
        formats=["vtt", "json"],
        layout=layout,
        speakers=3,
        captions=None,
        again=False,
        force=True,
    )
    assert isinstance(captions, Captions)
    assert (captions.path, captions.paths[1]) == (Path("one/bees.vtt"), Path("one/bees.json"))
    turn = captions.turns[0]
    assert (turn.speaker, turn.text[:7], len(captions.talk)) == ("Speaker 1", "Welcome", 3)
    assert len(turn.words) == len(turn.confidences)
    report = show.caption_all(
        sources=["."],
        output="all",
        selection=Selection(latest=2, since=date(2020, 1, 1), match="s$", min_duration=1),
        hearing=Hearing(speakers=None, again=False, captions=None, published=False),
        yt_dlp=[],
        jobs=1,
        cluster=None,
        dry_run=False,
    )
    assert (len(report.due), report.skipped, len(report.written), report.failures) == (2, 0, 2, [])
    transcript = show.transcript(audio="bees.mp3")
    assert len(transcript.voiceprints) == len(transcript.words) > len(transcript.segments)
    assert len(transcript.features) == len(transcript.segments)

    assert Path("bees.vtt").resolve() in show.name(episode="bees", voice="Speaker 1", name="Nor")
    assert show.rename(old="Nor", new="Nora")
    assert progress.messages[-1].startswith("Refreshed")
    assert show.speakers(episode=show.episodes[0])[0].name == "Nora"
    assert [each.episode.title for each in show.status()] == ["bees", "apples", "ponds"]
    assert {hit.speaker for hit in show.search(text="garden", speaker="Nora")} == {"Nora"}
    assert show.text(episode="bees", format="txt", layout=layout).startswith("Nora")
    written = show.export(episodes=["ponds"], output="out", formats="srt", layout=None, force=False)
    assert written == [Path("out/ponds.srt")]
    for title in ("apples", "ponds"):
        Path("script.txt").write_text(format_script(title))
        imported = show.import_labels(sources=["script.txt"], episode=title, host=None)
        assert (imported.labels, imported.waiting) == (len(show.labels(episode=title)), 0)
        assert min(imported.shares.values()) > 0.9
    assert show.export_labels(path="labels.csv") == Path("labels.csv").read_text("utf-8")
    assert all(path.is_file() for path in show.export_clips(folder="clips"))
    assert [each.recipe for each in show.evaluate(recipes=["text"], layers=None)] == ["text"]
    assert show.train() == []
    assert show.forget(name="Nora")
    with pytest.raises(LexdiarError, match="no episode"):
        show.text("wasps")


def test_captioning_and_naming_open_no_socket(show, clip, monkeypatch):
    monkeypatch.setattr("socket.socket.connect", None)
    monkeypatch.setattr("socket.getaddrinfo", None)
    assert show.caption(clip).talk
    assert show.name("bees", "1", "Nora")
