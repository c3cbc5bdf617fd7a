"""A change renders and writes only what it alters, and the result equals a rebuild."""

from pathlib import Path
from unittest.mock import Mock

import pytest

from lexdiar import Layout
from lexdiar.formats.cues import draft_cues
from lexdiar.publish.captions import render_captions
from lexdiar.store.derived.attribution import SpeakerIdentifier
from lexdiar.store.derived.search_index import IndexShard
from lexdiar.store.transcript_file import decode_transcript
from tests.show_files import assert_outputs_equal_rebuild
from tests.synthetic_shows import make_scripted_show

DIALOGUE = ["Ann: The bees are back in the garden.", "Tom: They were away for a week."] * 5


@pytest.fixture
def show():
    show = make_scripted_show(zoo=[*DIALOGUE, "Ann: A quagga eats grass."], farm=DIALOGUE)
    show.name("zoo", "1", "Ann")
    show.export(output=".")
    return show


@pytest.fixture
def spy(monkeypatch):
    def patch(module_name, function):
        mock = Mock(wraps=function)
        monkeypatch.setattr(f"lexdiar.{module_name}.{function.__name__}", mock)
        return mock

    return patch


@pytest.mark.parametrize(
    ("method", "arguments"), [("name", ("zoo", "30-33", "Zed")), ("respell", ("quagga", "big cow"))]
)
def test_change_renders_one_file_and_lays_out_only_new_words(show, spy, method, arguments):
    show.name("zoo", "27-30", "Tom")
    rendering = spy("publish.captions", render_captions)
    drafting = spy("store.derived.cues", draft_cues)
    inodes = [Path(name).stat().st_ino for name in ("zoo.vtt", "farm.vtt")]
    getattr(show, method)(*arguments)
    assert Path("zoo.vtt").stat().st_ino != inodes[0]
    assert Path("farm.vtt").stat().st_ino == inodes[1]
    assert [call.args[1].episode.title for call in rendering.call_args_list] == ["zoo"]
    assert drafting.call_count == (method == "respell")  # a new name leaves the turn's words
    assert_outputs_equal_rebuild()


def test_rename_reads_no_embeddings_and_keeps_the_layout_and_the_index(show, spy, monkeypatch):
    decoding = spy("store.transcripts", decode_transcript)
    drafting = spy("store.derived.cues", draft_cues)
    monkeypatch.setattr(IndexShard, "_build", building := Mock())
    assert len(show.rename("Ann", "Hannah")) == 2
    assert {call.kwargs["with_embeddings"] for call in decoding.call_args_list} == {False}
    assert drafting.call_count == building.call_count == 0
    assert_outputs_equal_rebuild()


def test_longer_name_is_laid_out_again_where_it_takes_columns(show):
    before = show.text("zoo", "srt", Layout(line_length=20))
    show.rename("Ann", "Annabelle Lee")
    cached = show.text("zoo", "srt", Layout(line_length=20))
    Path(".lexdiar/derived.sqlite").unlink()
    assert cached == show.text("zoo", "srt", Layout(line_length=20))
    assert cached != before.replace("Ann", "Annabelle Lee")


def test_export_of_current_files_reads_no_transcript(show, monkeypatch):
    monkeypatch.setattr(SpeakerIdentifier, "attribute", attributing := Mock())
    assert len(show.export(output=".")) == 2
    assert attributing.call_count == 0
