"""Formats with one row per time span: CSV, RTTM and Audacity labels."""

import math
import re
from collections.abc import Iterator

from lexdiar.errors import LexdiarError
from lexdiar.formats.document import Document, Passage
from lexdiar.formats.podcasting import build_timed_rows
from lexdiar.text.tables import parse_span, write_table
from lexdiar.transcript import Span, Turn

RTTM_PAUSE_SECONDS = 0.5  # A pause of at least this duration ends a row.
AUDACITY_ROW = re.compile(r" *(\d[\d.,:]*) *\t *(\d[\d.,:]*) *(?:\t(.*))?")


def write_csv(document: Document) -> str:
    keys = ("speaker", "start", "end", "text")
    rows = (dict(zip(keys, row, strict=True)) for row in build_timed_rows(document))
    return write_table(("start", "end", "speaker", "text"), rows)


def write_rttm(document: Document) -> str:
    recording_id = "_".join(document.title.split())
    return "".join(
        f"SPEAKER {recording_id} 1 {start:.3f} {max(end - start, 0.001):.3f} <NA> <NA>"
        f" {'_'.join(turn.speaker.split())} <NA> <NA>\n"
        for turn in document.turns
        for start, end in _find_speech_spans(turn)
    )


def read_rttm(text: str, source: object) -> list[Passage]:
    passages, recording_ids = [], set()
    for line_number, line in enumerate(text.split("\n"), 1):
        if (fields := line.split()) and fields[0].upper() == "SPEAKER":
            location = f"{source}, line {line_number}"
            if not 8 <= len(fields) <= 10:
                raise LexdiarError(
                    f"{location}: expected 8 to 10 RTTM fields, not {len(fields)};"
                    " names must not contain spaces"
                )
            start, duration = (parse_span("0", field, location)[1] for field in fields[3:5])
            recording_ids.add(fields[1])
            if len(recording_ids) > 1:
                raise LexdiarError(
                    f"{location}: second recording ID {fields[1]!r}; use one file per episode"
                )
            span = start, round(start + duration, 3)
            passages.append(Passage(location, fields[7].replace("_", " "), span=span))
    return passages


def read_audacity(text: str, source: object) -> list[Passage]:
    """Read a label track. A point label (start == end) extends to the start of the next label."""
    rows = []
    for line_number, line in enumerate(text.split("\n"), 1):
        location = f"{source}, line {line_number}"
        if match := AUDACITY_ROW.fullmatch(line):
            span = parse_span(match[1], match[2], location)
            rows.append((span, (match[3] or "").strip(), location))
        elif rows and line.strip() and not line.startswith("\\"):  # `\` marks a frequency range.
            raise LexdiarError(f"{location}: expected start, end and name, separated by tabs")
    rows.sort()
    next_starts = [*(span[0] for span, _, _ in rows[1:]), math.inf]
    return [
        Passage(location, name or None, span=(start, end if end > start else next_start))
        for ((start, end), name, location), next_start in zip(rows, next_starts, strict=True)
    ]


def _find_speech_spans(turn: Turn) -> Iterator[Span]:
    start = end = turn.words[0].start
    for word in turn.words:
        if word.start - end >= RTTM_PAUSE_SECONDS:
            yield start, end
            start = word.start
        end = word.end
    yield start, end
