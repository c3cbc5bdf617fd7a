"""WebVTT and SRT."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby

from lexdiar.errors import LexdiarError
from lexdiar.formats.cues import DEFAULT_LINE_COLUMNS, Cue, prefix_speaker
from lexdiar.formats.document import Document, Passage, SpeechMatcher
from lexdiar.formats.reflow import reflow_cues
from lexdiar.formats.turns import read_turns
from lexdiar.text.people import fold_name
from lexdiar.text.sentences import collapse_spaces
from lexdiar.text.tables import parse_span
from lexdiar.text.times import format_timestamp

SRT_LINE_COLUMNS = 32  # From the Podcasting 2.0 profile.

_TIMING = re.compile(r"\s*(\S+?)\s*-->\s*(\S+)")
_MALFORMED_TIMING = re.compile(r"\s*+[\d:.,]{9,}+[-–—>\s]++[\d:.,]{9,}+\s*$")
_VTT_TAG = re.compile(r"<[^>]*>?")
_VOICE_TAG = re.compile(r"<v(?:\.[^\s<>]*+)?(?:\s++([^<>]*+))?>")
_SRT_TAG = re.compile(r"</?(?:[bius]|font)\b[^>]{0,200}+>|\{\\[^}]{0,200}+\}", re.IGNORECASE)
_SPEAKER_PREFIX = re.compile(r"(?:- ?|>> ?)?((?:[^\s:]+ ){0,3}[^\s:]+?)(?::(?: |$)|：)")

type Utterance = tuple[str | None, str]  # speaker (None if unchanged) and text


def write_vtt(cues: Iterable[Cue], has_names: bool = True) -> str:
    """Write a voice tag on every cue, because players do not carry it over to the next cue."""
    blocks = ["WEBVTT\n"]
    format_voice_tag = cache(lambda name: f"<v {_escape_vtt(collapse_spaces(name))}>" * has_names)
    for cue in cues:
        text = "\n".join([collapse_spaces(line) for line in cue.lines if line.strip()])
        blocks.append(
            f"{_format_timing(cue)}\n{format_voice_tag(cue.speaker)}{_escape_vtt(text)}\n"
        )
    return "\n".join(blocks)


def write_vtt_document(document: Document) -> str:
    layout = document.layout
    if not layout.show_names:
        return write_vtt(document.get_cues(), layout.names)
    return write_vtt(_list_plain_cues(document, layout.line_length or DEFAULT_LINE_COLUMNS))


def write_srt(document: Document) -> str:
    blocks = []
    cues = _list_plain_cues(document, document.layout.line_length or SRT_LINE_COLUMNS)
    for cue_number, cue in enumerate(cues, 1):
        text = "\n".join(cue.lines)
        # SRT has no escape syntax. A word joiner (U+2060) stops players from parsing markup.
        text = _SRT_TAG.sub(lambda tag: f"{tag[0][0]}\u2060{tag[0][1:]}", text)
        text = text.replace("-->", "--\u2060>")
        blocks.append(f"{cue_number}\n{_format_timing(cue).replace('.', ',')}\n{text}\n")
    return "\n".join(blocks)


def _list_plain_cues(document: Document, line_length: int) -> list[Cue]:
    """Return cues with `Name: ` in their lines at each change, if the layout has names."""
    layout, result = replace(document.layout, line_length=line_length), list[Cue]()
    cues: Iterable[Cue] = document.get_cues(layout, speaker_prefix=layout.names)
    if document.user_cues:
        cues = reflow_cues(document.user_cues, line_length)
    for cue in cues:
        lines = [collapse_spaces(line) for line in cue.lines if line.strip()]
        if layout.names and (not result or cue.speaker != result[-1].speaker):
            lines = prefix_speaker(cue.speaker, lines, line_length)
        result.append(Cue(cue.speaker, tuple(lines), cue.start, cue.end))
    return result


def read_cues(text: str, source: object) -> list[Passage]:
    """Return one passage per cue, with markup removed and no speaker."""
    strip_markup = _strip_vtt_markup if _is_vtt(text) else _strip_srt_markup
    return [replace(cue, text=strip_markup(cue.text)) for cue in _parse_raw_cues(text, source)]


def read_subtitles(text: str, source: object) -> list[Passage]:
    """Return one passage per speaker per cue. A speaker name applies until the next name."""
    utterances_by_cue: Iterable[list[Utterance]]
    if _is_vtt(text) and _VOICE_TAG.search(text):
        cues = list(_parse_raw_cues(text, source))
        utterances_by_cue = (_split_at_voice_tags(cue.text) for cue in cues)
    else:
        cues = read_cues(text, source)
        utterances_by_cue = _split_at_speaker_prefixes(cues)
    return _divide_cues(cues, utterances_by_cue)


def read_subtitle_turns(text: str, source: object, match_speech: SpeechMatcher) -> list[Passage]:
    """Like `read_subtitles`, but names in the cues' text are found with the audio's words."""
    if _is_vtt(text) and _VOICE_TAG.search(text):
        return read_subtitles(text, source)
    cues = read_cues(text, source)
    lines = (replace(cue, text=line) for cue in cues for line in cue.text.split("\n"))
    utterances: dict[str, list[Utterance]] = {cue.location: [] for cue in cues}
    turns = read_turns(lines, match_speech)
    for (location, speaker), group in groupby(turns, lambda line: (line.location, line.speaker)):
        utterances[location].append((speaker or "", "\n".join(line.text for line in group)))
    return _divide_cues(cues, utterances.values())


def _divide_cues(
    cues: Sequence[Passage], utterances_by_cue: Iterable[list[Utterance]]
) -> list[Passage]:
    """Share each cue's span among its utterances, in proportion to their length."""
    passages, speaker = [], None
    for cue, utterances in zip(cues, utterances_by_cue, strict=True):
        assert cue.span
        cue_start, cue_end = cue.span
        character_count = sum(len(content) for _, content in utterances)
        end = cue_start
        for name, content in utterances:
            speaker = speaker if name is None else name
            start = end
            end += (cue_end - cue_start) * len(content) / max(character_count, 1)
            if content.strip():
                span = round(start, 3), round(end, 3)
                passages.append(Passage(cue.location, speaker or None, content.strip(), span))
    return passages


def _parse_raw_cues(text: str, source: object) -> Iterator[Passage]:
    lines, in_note = text.split("\n"), False
    for index, line in enumerate(lines):
        location = f"{source}, line {index + 1}"
        if "-->" not in line:
            in_note = bool(line) and (in_note or line.startswith(("NOTE", "STYLE")))
            if not in_note and _MALFORMED_TIMING.match(line):
                raise LexdiarError(f"{location}: cue timestamps must be separated by -->")
            continue
        if not (timing := _TIMING.match(line)):
            raise LexdiarError(f"{location}: expected a timestamp on each side of -->")
        stop = index + 1
        while stop < len(lines) and lines[stop].strip() and "-->" not in lines[stop]:
            stop += 1
        # Without a blank line between two cues, the next cue's number would be parsed as text.
        if stop < len(lines) and "-->" in lines[stop] and lines[stop - 1].strip().isdigit():
            stop -= 1
        span = parse_span(timing[1], timing[2], location)
        yield Passage(location, None, "\n".join(lines[index + 1 : stop]), span)


def _split_at_voice_tags(text: str) -> list[Utterance]:
    untagged, *tagged = _VOICE_TAG.split(text)
    utterances: list[Utterance] = [(None, _strip_vtt_markup(untagged))]
    for name, content in zip(tagged[::2], tagged[1::2], strict=True):
        utterances.append((html.unescape(name or "").strip(), _strip_vtt_markup(content)))
    return utterances


def _split_at_speaker_prefixes(cues: Sequence[Passage]) -> Iterator[list[Utterance]]:
    """Split cues at `Name: ` prefixes, but not at ordinary text such as `the point is: `.

    A prefix is a name if it is capitalised and starts a cue, or if two of these hold:
    it is capitalised, it recurs in the file, it follows punctuation.
    """
    lines_by_cue = [cue.text.split("\n") for cue in cues]
    prefix_counts = Counter(
        fold_name(match[1])
        for lines in lines_by_cue
        for line in lines
        if (match := _SPEAKER_PREFIX.match(line))
    )
    previous_line = "."
    for lines in lines_by_cue:
        utterances: list[tuple[str | None, list[str]]] = [(None, [])]
        for index, line in enumerate(lines):
            name = match[1] if (match := _SPEAKER_PREFIX.match(line)) else ""
            is_capitalised = not any(word[0].islower() for word in name.split())
            is_recurring = prefix_counts[fold_name(name)] > 1
            follows_punctuation = not previous_line[-1].isalnum()
            score = is_capitalised + is_recurring + follows_punctuation
            if match and not name.isdigit() and (score >= 2 or (is_capitalised and index == 0)):
                utterances.append((name, [line[match.end() :]]))
            else:
                utterances[-1][1].append(line)
            previous_line = line.strip() or previous_line
        yield [(speaker, "\n".join(parts).strip()) for speaker, parts in utterances]


def _is_vtt(text: str) -> bool:
    return text.lstrip()[:6].upper() == "WEBVTT"


def _strip_vtt_markup(text: str) -> str:
    return html.unescape(_VTT_TAG.sub("", text))


def _strip_srt_markup(text: str) -> str:
    return _SRT_TAG.sub("", text).replace("\u2060", "")


def _escape_vtt(text: str) -> str:
    return html.escape(text, quote=False)


def _format_timing(cue: Cue) -> str:
    return f"{format_timestamp(cue.start)} --> {format_timestamp(cue.end)}"
