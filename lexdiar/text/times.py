"""Parsing and formatting of times."""

import re
import unicodedata
from functools import cache

MAX_SECONDS = 1e12
_FRACTIONS = [f".{milliseconds:03}" for milliseconds in range(1000)]
_NUMBER = r"\d+(?:[.,]\d*)?(?:e[+-]?\d{1,2})?|[.,]\d+"
_THOUSANDS_SEPARATOR = re.compile(r"^(\d{1,2})(?:,(?=\d{3}\.)|\.(?=\d{3},))")
_COLON_FORMAT = re.compile(r"(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d*)?)")
_UNIT_FORMAT = re.compile(
    rf"(?:({_NUMBER})h)?(?:({_NUMBER})m(?:in)?)?(?:({_NUMBER})(?:s|secs?|seconds)?)?"
)


def parse_seconds(text: str) -> float:
    """Parse `62.5`, `62,5`, `1:02.5`, `0:01:02,500` or `1m2.5s`. Raises ValueError."""
    normalized = "".join(unicodedata.normalize("NFKC", text).lower().split())
    normalized = _THOUSANDS_SEPARATOR.sub(r"\1", normalized)
    match = _COLON_FORMAT.fullmatch(normalized) or _UNIT_FORMAT.fullmatch(normalized)
    if not normalized or not match:
        raise ValueError(f"{text[:100]!r} is not a time; use seconds or a format such as 1:02:03.5")
    hours, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups())
    if (total := 3600 * hours + 60 * minutes + seconds) > MAX_SECONDS:
        raise ValueError(f"the time {text[:20]!r} is over the limit of {MAX_SECONDS:g} s")
    return round(total, 3)


def parse_span(text: str) -> tuple[float, float] | None:
    """Parse `0:31-0:35`, with any dash or `to` between the times. Return None for other text."""
    try:
        start, end = map(parse_seconds, re.split(r"-+>?|[‐-―−]|\.\.|to", text.lower(), maxsplit=1))
    except ValueError:
        return None
    return start, end


def format_time(seconds: float) -> str:
    """Format as `0:07`, `12:07` or `1:12:07`."""
    minutes, seconds = divmod(int(seconds), 60)
    if minutes < 60:
        return f"{minutes}:{seconds:02}"
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def format_span(start: float, end: float) -> str:
    """Format as `0:31.25-0:35.50`, which `parse_span` reads."""
    parts = (divmod(round(100 * time), 100) for time in (start, end))
    return "-".join(f"{format_time(seconds)}.{hundredths:02}" for seconds, hundredths in parts)


def format_timestamp(milliseconds: int) -> str:
    """Format as `01:12:07.250`."""
    return _format_clock(milliseconds // 1000) + _FRACTIONS[milliseconds % 1000]


@cache  # it is called twice for each cue, and episodes share their seconds
def _format_clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
