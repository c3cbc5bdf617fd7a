"""Word and phone alignments, in Praat TextGrids and in phone tables."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from praatio import textgrid
from praatio.utilities.errors import PraatioException
from praatio.utilities.textgrid_io import parseTextgridStr

from lexdiar.errors import LexdiarError
from lexdiar.store.atomic import write_atomically
from lexdiar.text.tables import read_table, read_text

SILENCE, NOISE = "SIL", "SPN"  # NOISE is speech whose phones are unknown.
TIME_TOLERANCE_SECONDS = 0.001  # Smaller gaps and overlaps are rounding errors.
_NON_SPEECH_LABELS = {
    **dict.fromkeys(("", "sil", "sp", "pau", "<eps>", "<sil>"), SILENCE),
    **dict.fromkeys(("spn", "oov", "<unk>"), NOISE),
}
_PHONE_PATTERN = re.compile(r"(.+?)([\d˥-˩]*)", re.DOTALL)


class Interval(NamedTuple):
    """Its `repr` is hashed into result cache keys, so a rename invalidates them."""

    start: float
    end: float
    label: str
    tone: str = ""


Tiers = Mapping[str, Sequence[Interval]]  # The keys are "phones" and "words".


def read_textgrid(path: Path) -> Tiers:
    try:
        tiers = {
            tier["name"].strip().lower().removesuffix("s") + "s": [
                (float(start), float(end), label) for start, end, label in tier["entries"]
            ]
            for tier in parseTextgridStr(read_text(path), True)["tiers"]
            if tier["class"] == "IntervalTier"
        }
    except (PraatioException, LookupError, ValueError) as error:
        raise LexdiarError(f"{path} is not a TextGrid, or is malformed") from error
    return {
        name: _build_intervals(name, rows, path)
        for name, rows in tiers.items()
        if name in _LABEL_PARSERS
    }


def read_phone_table(path: Path) -> dict[str, Tiers]:
    """Return each utterance's tiers. Rows with equal `word` and `word_start` form one word."""
    phones: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
    words: dict[str, dict[tuple[str, str], tuple[float, float, str]]] = defaultdict(dict)
    for row in read_table(path, ("utterance", "start", "end", "phone")):
        start, end = row.parse_span()
        phones[row["utterance"]].append((start, end, row["phone"] + row["tone"]))
        if row["word"]:
            if not row["word start"]:
                raise row.make_error(
                    "word_start is empty; it is required to separate repeated words"
                )
            spans, key = words[row["utterance"]], (row["word"], row["word start"])
            word_start, word_end, _ = spans.get(key, (start, end, ""))
            spans[key] = min(word_start, start), max(word_end, end), row["word"]
    return {
        name: {"phones": _build_intervals("phones", rows, f"{path}, {name}")}
        | ({"words": _build_intervals("words", words[name].values(), path)} if words else {})
        for name, rows in phones.items()
    }


def write_textgrid(path: Path, tiers: Tiers, duration: float) -> None:
    grid = textgrid.Textgrid(0, duration)
    for name, intervals in tiers.items():
        entries = [
            (round(start, 3), min(round(end, 3), duration), label + tone)
            for start, end, label, tone in intervals
            if round(start, 3) < min(round(end, 3), duration)
        ]
        grid.addTier(textgrid.IntervalTier(name, entries, 0, duration))
    with TemporaryDirectory() as directory:
        temporary_path = f"{directory}/output.TextGrid"
        grid.save(temporary_path, "long_textgrid", includeBlankSpaces=True)
        write_atomically(path, Path(temporary_path).read_bytes(), durable=False)


def _split_tone(label: str) -> tuple[str, str]:
    """Return (phone, tone). Trailing digits or tone letters are the tone, or English stress."""
    match = _PHONE_PATTERN.fullmatch(label)
    assert match
    return match[1], match[2]


_LABEL_PARSERS: dict[str, Callable[[str], tuple[str, str]]] = {
    "phones": _split_tone,
    "words": lambda label: (label.casefold(), ""),
}


def _build_intervals(
    tier: str, rows: Iterable[tuple[float, float, str]], source: object
) -> list[Interval]:
    """Sort `rows` by time, parse their labels, and fill every gap with SILENCE."""
    intervals: list[Interval] = []
    for start, end, label in sorted(rows):
        previous_end = intervals[-1].end if intervals else 0.0
        if start < previous_end - TIME_TOLERANCE_SECONDS:
            raise LexdiarError(f"{source}: two {tier} overlap at {start:g} s")
        if start > previous_end + TIME_TOLERANCE_SECONDS:
            intervals.append(Interval(previous_end, start, SILENCE))
        if non_speech_label := _NON_SPEECH_LABELS.get(label.strip().lower()):
            intervals.append(Interval(start, end, non_speech_label))
        else:
            intervals.append(Interval(start, end, *_LABEL_PARSERS[tier](label.strip())))
    return intervals
