"""A transcript with its speakers and corrections: an episode as its captions have it."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from lexdiar.diarization.voices import Voices
from lexdiar.formats.layout import Layout
from lexdiar.identification.accuracy import AccuracyCounts, count_accuracy
from lexdiar.identification.assignment import SpeakerAssignment
from lexdiar.identification.speakers import EpisodeSpeakers
from lexdiar.labels.episodes import Episode
from lexdiar.labels.records import LabelSource
from lexdiar.labels.word_labels import WordLabels
from lexdiar.store.derived.turns import TurnSequence
from lexdiar.store.keys import compute_cache_key, compute_digest
from lexdiar.store.transcript_file import StoredTranscript
from lexdiar.text.sentences import split_corrected_word
from lexdiar.text.unicode import (
    clean_caption_line,
    has_unsafe_characters,
    make_self_contained,
    make_title,
)
from lexdiar.transcript import (
    Indices,
    Mask,
    Matrix,
    Transcript,
    Word,
    find_run_bounds,
    find_runs,
    sum_ranges,
)

if TYPE_CHECKING:
    from lexdiar.formats.cues import Cue
    from lexdiar.formats.document import Document

type TurnCueBuilder = Callable[[TurnSequence, Layout, bool], Sequence[Cue]]

DOUBTFUL_CONFIDENCE = 0.95  # a line with less is worth checking
MIN_AUDIBLE_SECONDS = 0.4  # nobody can tell a voice from less


@dataclass(frozen=True)
class AttributedTranscript:
    episode: Episode
    stored: StoredTranscript  # without its embeddings
    voices: Voices
    speakers: EpisodeSpeakers
    word_labels: WordLabels
    predicted: SpeakerAssignment  # before the episode's labels override it
    assignment: SpeakerAssignment
    texts: list[str]  # with the corrections; empty for a word that is removed

    @property
    def transcript(self) -> Transcript:
        return self.stored.transcript

    @property
    def language(self) -> str:
        """Empty if there are several."""
        languages = self.stored.provenance.languages
        return languages[0] if len(languages) == 1 else ""

    def get_speaker(self, word_index: int) -> str:
        return self.assignment.names[int(self.assignment.speakers[word_index])]

    @cached_property
    def turns(self) -> TurnSequence:
        kept = np.flatnonzero(self._is_kept)
        texts = list(filter(None, self.texts))
        if has_unsafe_characters("".join(texts)):
            runs = find_runs(self._get_caption_line_indices()[kept], self.assignment.speakers[kept])
            texts = [text for first, stop in runs for text in _close_directions(texts[first:stop])]
        times = self.transcript.times[kept]
        if self.texts != self.transcript.texts:
            texts, times, rows = _split_corrected_words(texts, times)
            kept = kept[rows]
        word_ranges = find_runs(speakers := self.assignment.speakers[kept])
        names = self._list_names(speakers[[first for first, _ in word_ranges]])
        return TurnSequence(names, word_ranges, texts, times, self.assignment.confidences[kept])

    @cached_property
    def lines(self) -> Indices:
        """(line_count, 2): the word range of each segment, or of each speaker's part of one."""
        ranges = find_run_bounds(self.transcript.segment_indices, self.assignment.speakers)
        return ranges[sum_ranges(self._is_kept, ranges) > 0]

    @cached_property
    def line_seconds(self) -> Matrix:
        return sum_ranges(self.transcript.seconds, self.lines)

    @cached_property
    def talk(self) -> dict[str, float]:
        """Seconds of speech for each speaker, in descending order."""
        return self._sum_talk(self._is_kept)

    @cached_property
    def confirmed_talk(self) -> dict[str, float]:
        return self._sum_talk(
            self._is_kept & self.assignment.is_labelled & self.assignment.is_named
        )

    @cached_property
    def doubt_seconds(self) -> Matrix:
        """For each of `lines`, the seconds that are expected to be wrong. 0 once it is checked."""
        first_words, seconds = self.lines[:, 0], self.line_seconds
        is_unchecked = self.word_labels.origins[first_words] < LabelSource.IMPORTED
        errors = is_unchecked * (1 - self.assignment.average_confidences(self.lines))
        is_doubtful = (errors > 1 - DOUBTFUL_CONFIDENCE) & (seconds >= MIN_AUDIBLE_SECONDS)
        return np.asarray(is_doubtful * errors * seconds)

    def count_accuracy(self) -> AccuracyCounts:
        return count_accuracy(
            self.predicted,
            self.assignment,
            self.word_labels.verified,
            self._is_kept,
            self.transcript.segment_indices,
        )

    def compute_content_key(self) -> str:
        """Return a key that is equal for equal captions."""
        content = json.dumps([self._list_offsets(self.assignment.speakers), self.texts]).encode()
        digest = compute_digest(content + self.transcript.times.tobytes())
        return compute_cache_key(self.episode.title, digest, self.stored.cues)

    def list_turn_offsets(self) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
        """Return each turn's first word and speaker: by the words, and by the user's own cues."""
        speakers, first = self.assignment.speakers.copy(), 0
        for cue in self.stored.cues:
            words = slice(first, first := first + sum(cue.lines))
            speakers[words] = [each for each, _ in Counter(speakers[words].tolist()).most_common(1)]
        by_words = self._list_offsets(self.assignment.speakers)
        return by_words, self._list_offsets(speakers) if self.stored.cues else by_words

    def make_document(self, layout: Layout, build_cues: TurnCueBuilder | None = None) -> Document:
        """`build_cues` replaces the function of that name in `formats.cues`."""
        from lexdiar.formats.document import Document
        from lexdiar.formats.user_captions import fill_user_cues

        source = replace(self, texts=self.clean_texts) if layout.clean else self
        speakers = self._list_speakers() if self.stored.cues else []
        user_cues = [
            replace(cue, lines=tuple(map(clean_caption_line, cue.lines)))
            for cue in fill_user_cues(self.stored.cues, source.texts, speakers)
        ]
        title, cue_builder = (
            make_title(self.episode.title),
            build_cues and partial(build_cues, source.turns),
        )
        return Document(title, source.turns, layout, user_cues, self.language, cue_builder)

    @cached_property
    def clean_texts(self) -> list[str]:
        """`texts` without disfluencies."""
        from lexdiar.text.disfluencies import remove_disfluencies

        languages = self.stored.provenance.languages
        return remove_disfluencies(self.texts, self._list_speakers(), languages)

    def _list_speakers(self) -> list[str]:
        return self._list_names(self.assignment.speakers)

    def _list_names(self, speakers: Indices) -> list[str]:
        return list(map(self.assignment.names.__getitem__, speakers.tolist()))

    def _list_offsets(self, speakers: Indices) -> list[tuple[int, str]]:
        """Return the first word and the name of each run of `speakers`."""
        first_words = find_run_bounds(speakers)[:, 0]
        return list(zip(first_words.tolist(), self._list_names(speakers[first_words]), strict=True))

    def _get_caption_line_indices(self) -> Indices:
        """Without user cues, a line may break after any word, so each word has its own index."""
        sizes = [size for cue in self.stored.cues for size in cue.lines] or [1] * len(self.texts)
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def _is_kept(self) -> Mask:
        return np.fromiter(map(bool, self.texts), bool, len(self.texts))

    def _sum_talk(self, is_counted: Mask) -> dict[str, float]:
        totals = np.bincount(self.assignment.speakers, self.transcript.seconds * is_counted)
        order, names = np.argsort(-totals), self.assignment.names
        return {names[index]: float(totals[index]) for index in order if totals[index]}


def _split_corrected_words(texts: list[str], times: Matrix) -> tuple[list[str], Matrix, Indices]:
    """Return the texts and the times of single words, and the index in `texts` of each."""
    parts = {
        index: split_corrected_word(Word(text, *times[index].tolist()))
        for index, text in enumerate(texts)
        if " " in text[1:]
    }
    counts = np.ones(len(texts), np.intp)
    counts[list(parts)] = list(map(len, parts.values()))
    rows = np.repeat(np.arange(len(texts)), counts)
    texts, times = [texts[row] for row in rows.tolist()], times[rows]
    for index, words in parts.items():
        for row, word in enumerate(words, int(np.searchsorted(rows, index))):
            texts[row], times[row] = word.text, (word.start, word.end)
    return texts, times, rows


def _close_directions(texts: list[str]) -> list[str]:
    """Terminate, after the last of one line's `texts`, each change of direction left open."""
    if clean_caption_line(line := "".join(texts)) != line:  # a control or an open override
        return list(map(make_self_contained, texts))
    return [*texts[:-1], texts[-1] + make_self_contained(line).removeprefix(line)]
