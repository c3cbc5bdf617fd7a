"""How far a change reached: the words and lines that have another speaker after it."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lexdiar.errors import MissingTranscriptError
from lexdiar.progress import format_count
from lexdiar.store.derived.attribution import SpeakerIdentifier
from lexdiar.text.people import is_unnamed


@dataclass(frozen=True, slots=True)
class Reach:
    word_count: int | None  # in the one episode whose labels changed; None if there is no such one
    line_count: int  # in the other episodes
    episode_count: int
    lost_lines: Counter[str]  # how many of those lines each person had
    title: str  # of the episode that `word_count` is for

    @property
    def has_changes(self) -> bool:
        return bool(self.word_count or self.line_count)

    def describe(self) -> str:
        if not self.has_changes:
            return "No word has another speaker than before."
        lines = format_count(self.line_count, "line")
        if self.word_count is None:
            return f"New speaker for {lines} in {format_count(self.episode_count, 'episode')}."
        elsewhere = f"{lines} in {format_count(self.episode_count, 'other episode')}"
        for name, count in self.lost_lines.most_common(1):
            elsewhere += f", {count:,} of them from {name}"
        words = format_count(self.word_count, "word")
        elsewhere = elsewhere if self.line_count else "none elsewhere"
        return f"New speaker for {words} in {self.title}; {elsewhere}."


def measure_reach(before: SpeakerIdentifier, after: SpeakerIdentifier) -> Reach:
    """Compare the episodes that have the same transcript in both snapshots."""
    old, new = before.snapshot, after.snapshot
    pairs = [
        (earlier, episode)
        for episode in new.transcribed_episodes
        if (earlier := old.catalog.by_hash.get(episode.hash))
        and old.transcripts.get_version(earlier) == new.transcripts.get_version(episode)
    ]
    edited = [
        each for _, each in pairs if old.labels.get_digest(each) != new.labels.get_digest(each)
    ]
    word_count, line_counts = 0 if len(edited) == 1 else None, []
    lost_lines = Counter[str]()
    for earlier, episode in pairs:
        with suppress(MissingTranscriptError):
            if before.list_speaker_inputs(earlier) == after.list_speaker_inputs(episode):
                continue
            first, second = before.get_word_speakers(earlier), after.get_word_speakers(episode)
            names = np.array([*first.names, *second.names], str)
            name_indices = np.unique(names, return_inverse=True)[1]
            differs = (
                name_indices[first.speakers] != name_indices[len(first.names) :][second.speakers]
            )
            if edited == [episode]:
                word_count = int(differs.sum())
            else:
                first_words = np.unique(second.segment_indices[differs], return_index=True)[1]
                line_counts.append(len(first_words))
                old_names = names[first.speakers[differs][first_words]].tolist()
                lost_lines.update(name for name in old_names if not is_unnamed(name))
    episode_count, title = int(np.count_nonzero(line_counts)), edited[0].title if edited else ""
    return Reach(word_count, sum(line_counts), episode_count, lost_lines, title)
