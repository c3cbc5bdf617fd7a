import webvtt
from hypothesis import given
from hypothesis import strategies as st

from lexdiar.formats.cues import Cue
from lexdiar.formats.subtitles import read_subtitles, write_vtt


@given(st.lists(st.sampled_from(["-->", "<b>", "&amp;", "\n\n", "\r", "Zoë", ">", " "])))
def test_vtt_escapes_markup_in_speaker_and_text(fragments):
    text = f"a{''.join(fragments)}z"
    [cue] = webvtt.from_string(write_vtt([Cue(text, (text,), 3_723_004, 3_724_000)]))
    assert cue.voice == cue.text == " ".join(text.split())
    assert (cue.start, cue.end) == ("01:02:03.004", "01:02:04.000")


def test_speaker_persists_across_cues_and_can_change_within_a_cue():
    vtt = (
        "WEBVTT\n\n00:00.000 --> 00:04.000\n<v A>one</v><v B>two\n\n00:04.000 --> 00:05.000\nthree"
    )
    assert [(passage.speaker, passage.span) for passage in read_subtitles(vtt, "a")] == [
        ("A", (0, 2)),
        ("B", (2, 4)),
        ("B", (4, 5)),
    ]
    srt = (
        "1\n0:0:0,0 --> 0:0:1,0\nAnna: here is\nthe thing: it\n\n2\n0:0:1,0 -->"
        " 0:0:2,0\nworks.\nTom: Yes."
    )
    assert [passage.speaker for passage in read_subtitles(srt, "a")] == ["Anna", "Anna", "Tom"]
