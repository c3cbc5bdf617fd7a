"""Score the transcripts in the show directory AFTER against those in BEFORE.

Missing ones are made, so fill BEFORE by running this at the earlier commit, with BEFORE twice.
"""

from difflib import SequenceMatcher
from pathlib import Path

import click
import numpy as np

from benchmarks.corpora import (
    ScriptedEpisode,
    build_reading_episode,
    load_show_episodes,
    read_script,
)
from benchmarks.metrics import ErrorCounts, count_speaker_errors, count_word_errors
from benchmarks.processes import WORK_DIRECTORY
from lexdiar import Show
from lexdiar.asr.loops import fold_text
from lexdiar.asr.models import DEFAULT_MODEL
from lexdiar.diarization.voices import find_voices
from lexdiar.transcript import Transcript, join_words

TOLERANCE_SECONDS = 0.05


def count_moved_times(before: Transcript, after: Transcript) -> ErrorCounts:
    """Count the starts and ends, of the words that both have, that differ by over the tolerance."""
    old, new = (list(map(fold_text, each.words)) for each in (before, after))
    blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    left, right = np.array([(a + n, b + n) for a, b, size in blocks for n in range(size)]).T
    is_moved = np.abs(before.times[left] - after.times[right]).round(3) > TOLERANCE_SECONDS
    return ErrorCounts(int(is_moved.sum()), is_moved.size)


def format_errors(episodes: list[ScriptedEpisode], transcripts: list[Transcript]) -> str:
    words = speakers = ErrorCounts()
    for episode, transcript in zip(episodes, transcripts, strict=True):
        words += count_word_errors(episode.text, join_words(transcript.words))
        voices = find_voices(transcript).numbers.tolist()
        speakers += count_speaker_errors(episode.speakers(transcript.words), voices)
    return (
        f"word error {words.percent:.2f}% of {words.total}, speaker error {speakers.percent:.2f}%"
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("before", type=click.Path(path_type=Path))
@click.argument("after", type=click.Path(path_type=Path))
@click.option("--model", default=DEFAULT_MODEL, show_default=True)
def main(data: Path, before: Path, after: Path, model: str) -> None:
    WORK_DIRECTORY.mkdir(parents=True, exist_ok=True)
    sets = {
        "read speech": [build_reading_episode(data, 10, WORK_DIRECTORY / "reading.mp3", seed=2)],
        "interview": list(map(read_script, (data / "interview").glob("*.mp3"))),
        "show": load_show_episodes(data)["reporting"],
    }
    shows = [Show(directory, model=model, language="en") for directory in (before, after)]
    for name, episodes in sets.items():
        old, new = ([show.transcript(each.audio) for each in episodes] for show in shows)
        moved = sum(map(count_moved_times, old, new, strict=True), ErrorCounts())
        click.echo(f"{name}: {100 - moved.percent:.1f}% of word times within {TOLERANCE_SECONDS} s")
        click.echo(f"  before: {format_errors(episodes, old)}")
        click.echo(f"  after:  {format_errors(episodes, new)}")


if __name__ == "__main__":
    main()
