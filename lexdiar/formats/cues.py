"""Cue layout: line breaks and cue breaks."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise, repeat
from textwrap import wrap

from rich.cells import cell_len, chop_cells

from lexdiar.formats.cue_times import MIN_CUE_MILLISECONDS, compute_display_times
from lexdiar.formats.layout import Layout
from lexdiar.text.sentences import UNSPACED, ends_clause, ends_sentence
from lexdiar.transcript import Turn, Word, join_words

DEFAULT_LINE_COLUMNS = 42

# Layout costs, tuned by reading captions. A cue costs 1, and a break at a sentence end costs 0.
CLAUSE_BREAK_COST = 2.0
WORD_BREAK_COST = 6.0
FUNCTION_WORD_BREAK_COST = 9.0
BOUND_BREAK_COST = 30.0  # inside a name, or after a title or an article
ORPHAN_COST = 12.0
SHORT_CUE_COST = 8.0  # for one that the next word cuts short of `MIN_CUE_MILLISECONDS`
PAUSE_THRESHOLD_SECONDS = 0.8  # A cue with a longer pause displays its later words too early.
PAUSE_COST_PER_SECOND = 4.0
# English words that belong on the same line as the next word.
FUNCTION_WORDS = frozenset(
    "my your his her our their its to of in on at for with by from and or but i very".split()  # noqa: SIM905
)
ARTICLES = frozenset(["a", "an", "the"])
NAME_PARTICLES = frozenset("van von der den de del della di da la le du bin al".split())  # noqa: SIM905
CLAUSE_INITIAL_WORDS = frozenset(
    "and but or because so that which who when where while if".split()  # noqa: SIM905
)
_PRONOUN_I = re.compile(r"I\b")
_UNSPACED_LINE_BREAK = re.compile(f"\n(?=[{UNSPACED}])")

type CueDraft = tuple[Sequence[str], int, int]  # lines; start and end of speech in milliseconds


@dataclass(frozen=True, slots=True)
class Cue:
    speaker: str
    lines: tuple[str, ...]
    start: int  # milliseconds
    end: int

    @property
    def text(self) -> str:
        return _UNSPACED_LINE_BREAK.sub("", "\n".join(self.lines)).replace("\n", " ")


def build_cues(
    turns: Sequence[Turn], layout: Layout | None = None, speaker_prefix: bool = False
) -> list[Cue]:
    """With `speaker_prefix`, the first line of each turn reserves columns for `Name: `."""
    layout = layout or Layout()
    drafts = [draft_cues(turn, layout, speaker_prefix) for turn in turns]
    return time_cues([turn.speaker for turn in turns], drafts, layout)


def draft_cues(turn: Turn, layout: Layout, speaker_prefix: bool) -> list[CueDraft]:
    """The result depends on no other turn, and on the speaker only with `speaker_prefix`."""
    max_width = layout.line_length or DEFAULT_LINE_COLUMNS
    speaker = turn.speaker if speaker_prefix else None
    return list(_split_turn(turn, max_width, layout.cue_length, speaker))


def time_cues(
    speakers: Sequence[str], drafts_by_turn: Sequence[Sequence[CueDraft]], layout: Layout
) -> list[Cue]:
    """`speakers` has the name for each turn."""
    drafts = list(chain.from_iterable(drafts_by_turn))
    names = chain.from_iterable(map(repeat, speakers, map(len, drafts_by_turn), strict=True))
    spans = [(start, end, len(" ".join(lines))) for lines, start, end in drafts]
    starts, ends = compute_display_times(spans, layout.cue_length)
    return list(map(Cue, names, [tuple(each[0]) for each in drafts], starts, ends, strict=True))


def prefix_speaker(speaker: str, lines: Sequence[str], max_width: int) -> list[str]:
    """Put `Name: ` before `lines`. A name that leaves no room for the first one goes above it."""
    *name_lines, last = _wrap_name(speaker, max_width)
    if not lines or cell_len(f"{last} {lines[0]}") > max_width:
        return [*name_lines, last, *lines]
    return [*name_lines, f"{last} {lines[0]}", *lines[1:]]


def _wrap_name(speaker: str, max_width: int) -> list[str]:
    if cell_len(prefix := f"{speaker}:") <= max_width:
        return [prefix]
    return [piece for line in wrap(prefix, max_width) for piece in chop_cells(line, max_width)]


def _split_turn(
    turn: Turn, max_width: int, max_seconds: float, speaker: str | None
) -> Iterator[CueDraft]:
    """The first cue has room for `speaker`."""
    words = list(turn.words)
    widths = _measure_widths(words)
    if max(widths) > max_width:
        words = [piece for word in words for piece in _split_wide_word(word, max_width)]
        widths = _measure_widths(words)
    # break_costs[i] is the cost of a break before word i, and offsets[i] is that word's column.
    break_costs = [0.0, *map(_compute_break_cost, words, words[1:], strict=False), 0.0]
    offsets = [0, *accumulate(widths)]
    has_name_line = False
    if speaker is not None:
        *name_lines, last = _wrap_name(speaker, max_width)
        first_stop = next(i for i, cost in enumerate(break_costs) if i and cost < BOUND_BREAK_COST)
        fits = cell_len(f"{last} {join_words(words[:first_stop])}") <= max_width
        has_name_line = bool(name_lines) or not fits
        offsets[0] -= (cell_len(last) + 1) * fits
    # line_stops[i] is the exclusive stop index of the longest line that starts at word i.
    line_stops = [
        max(i + 1, bisect_right(offsets, offsets[i] + word.text.startswith(" ") + max_width) - 1)
        for i, word in enumerate(words)
    ] + [len(words)]
    for first, stop in enumerate(line_stops):
        if break_costs[stop] >= BOUND_BREAK_COST:
            unbound = (i for i in range(stop, first, -1) if break_costs[i] < BOUND_BREAK_COST)
            line_stops[first] = next(unbound, stop)
    cue_stops = [line_stops[stop] for stop in line_stops]
    if has_name_line:
        cue_stops[0] = line_stops[0]

    def compute_line_break_cost(first: int, split: int, stop: int) -> float:
        imbalance = abs(2 * offsets[split] - offsets[first] - offsets[stop]) / max_width
        has_orphan = (split - first == 1 or stop - split == 1) and break_costs[split] > 0
        return break_costs[split] + 5 * imbalance + ORPHAN_COST * has_orphan

    cue_boundaries = _find_cue_boundaries(words, break_costs, line_stops, cue_stops, max_seconds)
    for first, stop in pairwise(cue_boundaries):
        boundaries = [first, stop]
        if stop > line_stops[first]:
            splits = [i for i in range(first + 1, line_stops[first] + 1) if line_stops[i] >= stop]
            boundaries.insert(1, min(splits, key=lambda i: compute_line_break_cost(first, i, stop)))
        lines = tuple(join_words(words[left:right]) for left, right in pairwise(boundaries))
        yield lines, round(words[first].start * 1000), round(words[stop - 1].end * 1000)


def _measure_widths(words: Iterable[Word]) -> list[int]:
    return [len(word.text) if word.text.isascii() else cell_len(word.text) for word in words]


def _find_cue_boundaries(
    words: Sequence[Word],
    break_costs: Sequence[float],
    line_stops: Sequence[int],
    cue_stops: Sequence[int],
    max_seconds: float,
) -> list[int]:
    """Partition `words` into cues of at most two lines at minimum cost, by dynamic programming."""
    excess_pauses = [
        max(0, next_word.start - word.end - PAUSE_THRESHOLD_SECONDS)
        for word, next_word in pairwise(words)
    ]
    # Prefix sums: words[first:stop] costs pause_costs[stop - 1] - pause_costs[first].
    pause_costs = [0.0, *accumulate(PAUSE_COST_PER_SECOND * pause for pause in excess_pauses)]
    # The cost of ending a cue before word i, and that end time in units of `max_seconds`.
    end_costs = [0.0] + [
        1 + break_cost + pause_cost
        for break_cost, pause_cost in zip(break_costs[1:], pause_costs, strict=True)
    ]
    end_times = [0.0, *(word.end / max_seconds for word in words)]
    # A cue that ends before word i can stay until this time. The next turn may follow at once.
    next_starts = [*(word.start for word in words), words[-1].end]
    # Pruning: a sentence that fits in one cue and has no long pause is never split.
    candidates = [0]
    for first, stop in pairwise(i for i, cost in enumerate(break_costs) if not cost):
        is_atomic = (
            stop <= cue_stops[first]
            and end_times[stop] - words[first].start / max_seconds <= 1
            and pause_costs[stop - 1] == pause_costs[first]
        )
        candidates += [stop] if is_atomic else range(first + 1, stop + 1)
    best_costs, backpointers = [0.0] + [math.inf] * len(words), [0] * (len(words) + 1)
    for index, first in enumerate(candidates[:-1], 1):
        start_time = words[first].start / max_seconds
        base_cost = best_costs[first] - pause_costs[first]
        line_stop, min_end = line_stops[first], words[first].start + MIN_CUE_MILLISECONDS / 1000
        orphan_cost = ORPHAN_COST if break_costs[first] + break_costs[first + 1] > 0 else 0.0
        for stop in candidates[index : bisect_right(candidates, cue_stops[first], index)]:
            if (duration := end_times[stop] - start_time) > 1 and stop > first + 1:
                break
            # The squared term favours cues of equal duration. A second line has a small cost.
            cost = base_cost + end_costs[stop] + duration * duration + 0.8 * (stop > line_stop)
            cost += orphan_cost * (stop == first + 1)
            cost += SHORT_CUE_COST * (next_starts[stop] < min_end)
            if cost < best_costs[stop]:
                best_costs[stop], backpointers[stop] = cost, first
    boundaries = [len(words)]
    while boundaries[-1]:
        boundaries.append(backpointers[boundaries[-1]])
    return boundaries[::-1]


def _compute_break_cost(word: Word, next_word: Word) -> float:
    text, next_text = word.text.strip(), next_word.text.strip()
    if not word.text[-1].isalnum():
        if ends_sentence(word, next_word):
            return 0.0
        if ends_clause(word):
            return CLAUSE_BREAK_COST
    if _is_bound(text, next_text):
        return BOUND_BREAK_COST
    cost = FUNCTION_WORD_BREAK_COST if text.lower() in FUNCTION_WORDS else WORD_BREAK_COST
    cost -= 1.5 * (next_text in CLAUSE_INITIAL_WORDS)
    pause = next_word.start - word.end
    return cost - 3 * min(pause, 0.6) if pause > 0 else cost


def _is_bound(text: str, next_text: str) -> bool:
    """Whether `text` is an article, or both words are parts of a name, such as "Dr. van Berg"."""
    if text.lower() in ARTICLES:
        return True
    return _is_name_part(text) and _is_name_part(next_text)


def _is_name_part(text: str) -> bool:
    return text in NAME_PARTICLES or (text[:1].isupper() and not _PRONOUN_I.match(text))


def _split_wide_word(word: Word, max_width: int) -> list[Word]:
    """Split a word wider than `max_width` columns into pieces of equal duration."""
    if cell_len(word.text.strip()) <= max_width:
        return [word]
    subsegments = chop_cells(word.text, max_width)
    duration = (word.end - word.start) / len(subsegments)
    return [
        Word(piece, word.start + index * duration, word.start + (index + 1) * duration)
        for index, piece in enumerate(subsegments)
    ]
