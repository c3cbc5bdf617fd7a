import json
import shlex

import pytest

from lexdiar.text.times import format_span, parse_span
from tests.synthetic_shows import list_line_speakers, make_show


@pytest.fixture
def radio():
    return make_show(one=["Ann", "Ann", "Bob"] * 5, two=["Cy", "Ann"] * 5)


def test_cast_prints_the_command_that_names_each_voice(radio, lexdiar):
    output = lexdiar("cast").stdout
    assert "2 episodes: one; two" in output.split("\n\n")[0]
    command = next(line for line in output.splitlines() if "lexdiar name" in line)
    result = lexdiar(*shlex.split(command.replace("NAME", "Ann"))[1:])
    assert "60 words in one; 5 lines in 1 other episode" in result.stderr
    assert lexdiar("cast").stdout.startswith("Ann  0:45  (0:30 confirmed, 0:15 inferred)")


def test_json_separates_confirmed_inferred_and_unnamed_talk(radio, lexdiar):
    radio.name("one", "1", "Ann")

    def get_talk(record):
        return [record[f"{kind}_seconds"] for kind in ("confirmed", "inferred", "unnamed")]

    members = json.loads(lexdiar("cast", "--json").stdout)
    assert [(each["name"], each["seconds"]) for each in members] == [
        ("Ann", 45),
        (None, 15),
        (None, 15),
    ]
    assert [(each["episode"], each["speaker"]) for each in members[0]["voices"]] == [
        ("one", "Ann"),
        ("two", "Ann"),
    ]
    status = json.loads(lexdiar("status", "--json").stdout)
    assert list(map(get_talk, [status, *status["episodes"]])) == [
        [30, 15, 30],
        [30, 0, 15],
        [0, 15, 15],
    ]
    speakers = json.loads(lexdiar("speakers", "two", "--json").stdout)
    assert {each["speaker"]: get_talk(each) for each in speakers} == {
        "Speaker 1": [0, 0, 15],
        "Ann": [0, 15, 0],
    }


@pytest.mark.parametrize(
    "span", ["0:03-0:04.5", "3–4,5", "0:03 to 0:04.5", "00:00:03 --> 00:00:04.500"]
)
def test_span_labels_only_its_words(radio, lexdiar, span):
    assert "3 words in one; none elsewhere" in lexdiar("name", "one", span, "Zed").stderr
    assert list_line_speakers(radio, "one")[:4] == ["Speaker 1", "Zed", "Speaker 2", "Speaker 1"]


@pytest.mark.parametrize(
    ("span", "cause"),
    [
        ("0:35-0:31", "must end after it starts"),
        ("9:00-9:05", "0:45 long, has no word in 9:00"),
        ("0:31", "a span such as"),
    ],
)
def test_bad_span_is_refused(radio, lexdiar, span, cause):
    assert cause in lexdiar("name", "one", span, "Zed").stderr
    assert radio.labels("one") == []


@pytest.mark.parametrize("name", ["NAME", "0:03-0:06"])
def test_placeholder_or_span_is_no_name(radio, lexdiar, name):
    assert lexdiar("name", "one", "1", name).exit_code == 1
    assert radio.labels("one") == []


def test_reach_says_who_lost_lines(lexdiar):
    make_show(**{title: ["Ann", "Bob"] * 4 for title in ("one", "two")}).name("one", "1", "Ann")
    assert (
        "4 lines in 1 other episode, 4 of them from Ann"
        in lexdiar("name", "one", "Ann", "Anne").stderr
    )


def test_printed_span_reads_back():
    assert parse_span(format_span(59.996, 3725.25)) == (60, 3725.25)
    assert parse_span("Jean-Luc") is None
