"""Shows of any size, made by concatenating the scripted show's stored transcripts."""

import os
import random
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.corpora import ScriptedEpisode
from benchmarks.processes import WORK_DIRECTORY
from benchmarks.shows import register_episode
from lexdiar import Show
from lexdiar.labels.episodes import Episode
from lexdiar.labels.records import Label
from lexdiar.pipeline.episodes import apply_if_needed, resolve_episode
from lexdiar.store.journal import Change
from lexdiar.store.keys import compute_cache_key
from lexdiar.store.migration import encode_model_choice
from lexdiar.store.transcript_file import StoredTranscript
from lexdiar.store.user_files import FileEdits
from lexdiar.text.sentences import split_words
from lexdiar.transcript import Transcript, concatenate_transcripts

WORDS_PER_HOUR = 10_000
UNIQUE_QUOTE = "Quaggas graze by the observatory."


class ShowGenerator:
    def __init__(self, source: Show, episodes: Sequence[ScriptedEpisode]) -> None:
        snapshot = source.take_snapshot()
        self._first_audio = episodes[0].audio
        self._model = str(snapshot.model)
        self._stored = [
            snapshot.transcripts.load(resolve_episode(snapshot, each.audio)) for each in episodes
        ]
        self._true_speakers = [
            each.speakers(stored.transcript.words)
            for each, stored in zip(episodes, self._stored, strict=True)
        ]

    def make_episode(self, hours: float, seed: int) -> tuple[StoredTranscript, list[str | None]]:
        """Return a transcript and each word's true speaker. Noise makes every repeat differ."""
        rng, noise_rng = random.Random(seed), np.random.default_rng(seed)
        source_indices, offset = rng.sample(range(len(self._stored)), 3), 0.0
        parts: list[Transcript] = []
        speakers: list[str | None] = []
        while len(speakers) < hours * WORDS_PER_HOUR:
            part = self._stored[index := rng.choice(source_indices)].transcript
            noise = noise_rng.standard_normal(part.voiceprints.shape, np.float32)
            embeddings = (part.voiceprints * (1 + 0.5 * noise)).astype(np.float16)
            parts.append(
                replace(part, times=(part.times + offset).round(3), voiceprints=embeddings)
            )
            offset += self._stored[index].duration
            speakers += self._true_speakers[index]
        provenance = self._stored[0].provenance
        return StoredTranscript(concatenate_transcripts(parts), provenance, offset), speakers

    def make_show(self, path: Path, episode_count: int, hours: float, label_count: int) -> Show:
        """Each episode gets `label_count` labelled lines."""
        (show := Show(path, model=self._model)).directory.create_store()
        edits = encode_model_choice(show.directory, self._model)
        apply_if_needed(show.take_snapshot(), lambda _: Change(edits))
        self.add_episodes(show, range(episode_count), hours, label_count)
        return show

    def open_published_show(self, hours: int) -> Show:
        """Return a show of one-hour episodes with caption files. It is kept between runs.

        One more episode is short and has its audio, and it alone has `UNIQUE_QUOTE`.
        """
        if not (path := WORK_DIRECTORY.absolute() / f"scale-{hours}-{self._model}").exists():
            shutil.rmtree(draft_path := path.with_name(f"{path.name}.tmp"), ignore_errors=True)
            show = self.make_show(draft_path, hours, 1, 50)
            snapshot, episode = register_episode(show, self._first_audio)
            stored, quote = self._stored[0], split_words(UNIQUE_QUOTE)
            texts = [*quote, *stored.transcript.texts[len(quote) :]]
            snapshot.transcripts.save(
                episode, replace(stored, transcript=replace(stored.transcript, texts=texts))
            )
            draft_path.rename(path)
        (show := Show(path)).train()
        show.export(output=path / "out")
        return show

    def add_episodes(
        self, show: Show, seeds: Iterable[int], hours: float, label_count: int
    ) -> None:
        snapshot, edits = show.take_snapshot(), FileEdits()
        episodes = {n: Episode(f"a{n:015x}", f"Episode {n}", f"{n}.mp3") for n in seeds}
        for seed, episode in episodes.items():
            stored, speakers = self.make_episode(hours, seed)
            snapshot.transcripts.save(episode, stored)
            transcript = stored.transcript
            segments = zip(transcript.segment_offsets, transcript.sizes, strict=True)
            lines = [(first, size) for first, size in segments if speakers[first]]
            labels = [
                Label(*transcript.get_span(first, first + size), str(speakers[first]))
                for first, size in random.Random(seed).sample(lines, label_count)
            ]
            edits |= snapshot.labels.encode_labels(episode, labels)
        edits |= snapshot.catalog.encode_episodes(*episodes.values())
        apply_if_needed(snapshot, lambda _: Change(edits))


@contextmanager
def copy_show(show: Show) -> Iterator[Show]:
    """Yield a temporary copy, whose transcripts are hard links."""

    def copy_file(source: str, target: str) -> None:
        (os.link if source.endswith(".npz") else shutil.copy2)(source, target)

    with TemporaryDirectory(dir=show.folder.parent) as path:
        shutil.copytree(show.folder, path, copy_function=copy_file, dirs_exist_ok=True)
        yield Show(path)


def multiply_episodes(show: Show, factor: int) -> None:
    """List each episode `factor` times. The copies have hard-linked transcripts and no labels."""
    snapshot, copies = show.take_snapshot(), []
    for number in range(1, factor):
        for original in snapshot.catalog.episodes:
            copies.append(replace(original, hash=compute_cache_key(number, factor, original.hash)))
            (path := snapshot.transcripts.get_path(copies[-1])).parent.mkdir(parents=True)
            path.hardlink_to(snapshot.transcripts.get_path(original))
    edits = snapshot.catalog.encode_episodes(*copies)
    apply_if_needed(snapshot, lambda _: Change(edits))
