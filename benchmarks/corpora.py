"""Loaders for the public corpora in the benchmarks' data directory."""

import csv
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.metrics import ScriptLine, align_true_speakers
from examples.sound import write_audio
from lexdiar.audio import SAMPLE_RATE, Samples
from lexdiar.audio.recording import Recording
from lexdiar.transcript import Word

SpeakerSpan = tuple[str, float, float]  # speaker, start, end


@dataclass(frozen=True, slots=True)
class ScriptedEpisode:
    audio: Path
    script: list[ScriptLine]

    @property
    def text(self) -> str:
        return " ".join(text for _, text in self.script)

    @property
    def speaker_count(self) -> int:
        return len({speaker for speaker, _ in self.script if "+" not in speaker})

    def speakers(self, words: Sequence[Word]) -> list[str | None]:
        return align_true_speakers(self.script, [word.text for word in words])


@dataclass(frozen=True, slots=True)
class TimedEpisode:
    audio: Path
    spans: list[SpeakerSpan]

    @property
    def speaker_count(self) -> int:
        return len({speaker for speaker, _, _ in self.spans})

    def speakers(self, words: Sequence[Word]) -> list[str | None]:
        """Return the speaker at each word's midpoint, or None unless exactly one is active."""
        midpoints = [(word.start + word.end) / 2 for word in words]
        active = [
            {name for name, start, end in self.spans if start <= time < end} for time in midpoints
        ]
        return [names.pop() if len(names) == 1 else None for names in active]


def load_meetings(data: Path) -> Iterator[TimedEpisode]:
    """Yield the clips of the AMI Meeting Corpus."""
    for path in sorted((data / "meetings").glob("*.rttm")):
        rows = [line.split() for line in path.read_text(encoding="utf-8").splitlines()]
        spans = [(row[7], float(row[3]), float(row[3]) + float(row[4])) for row in rows]
        yield TimedEpisode(path.with_suffix(".opus"), spans)


def load_show_episodes(data: Path) -> dict[str, list[ScriptedEpisode]]:
    """Return VOA's "Let's Learn English", as a "tuning" and a "reporting" split."""
    return {
        split: list(map(read_script, sorted((data / directory).glob("*.mp3"))))
        for split, directory in (("tuning", "show"), ("reporting", "show-2"))
    }


def read_script(audio: Path) -> ScriptedEpisode:
    rows = read_table(audio.with_suffix(".tsv"))
    return ScriptedEpisode(audio, [(row["speaker"], row["text"]) for row in rows])


def build_reading_episode(data: Path, minutes: float, path: Path, seed: int = 0) -> ScriptedEpisode:
    """Write an episode in which four LibriSpeech dev-clean readers take turns."""
    rng = random.Random(seed)
    readers = rng.sample(sorted((data / "librispeech" / "dev-clean").iterdir()), 4)
    utterances = [utterance for reader in readers for utterance in _list_utterances(reader)]
    script: list[ScriptLine] = []

    def generate_samples() -> Iterator[Samples]:
        seconds = 0.0
        while True:
            for audio, line in rng.sample(utterances, len(utterances)):
                if seconds >= 60 * minutes:
                    return
                samples = read_audio(audio)
                seconds += len(samples) / SAMPLE_RATE
                script.append(line)
                yield samples

    write_audio(path, generate_samples())
    return ScriptedEpisode(path, script)


def read_audio(path: Path) -> Samples:
    return np.concatenate(list(Recording(path).iter_blocks()))


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def _list_utterances(reader_directory: Path) -> Iterable[tuple[Path, ScriptLine]]:
    for transcript_path in sorted(reader_directory.glob("*/*.trans.txt")):
        for line in transcript_path.read_text(encoding="utf-8").splitlines():
            utterance_id, text = line.split(" ", 1)
            [audio] = transcript_path.parent.glob(f"{utterance_id}.*")
            yield audio, (reader_directory.name, text)
