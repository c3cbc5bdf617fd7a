"""Each model's speed and accuracy, on the first episodes of the show's reporting half."""

import time
from pathlib import Path

import click

from benchmarks.corpora import load_show_episodes
from benchmarks.metrics import ErrorCounts, count_speaker_errors, count_word_errors
from benchmarks.shows import open_show, register_episode
from lexdiar.asr.models import MODELS
from lexdiar.diarization.voices import find_voices
from lexdiar.store.records import RecordDirectory
from lexdiar.transcript import join_words


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--model", "models", multiple=True, default=list(MODELS))
@click.option("--episodes", default=5, show_default=True)
def main(data: Path, models: list[str], episodes: int) -> None:
    for model in models:
        show, words, speakers = open_show(model), ErrorCounts(), ErrorCounts()
        audio_seconds = processor_seconds = 0.0
        timings = RecordDirectory(show.folder / "processor-seconds")
        for episode in load_show_episodes(data)["reporting"][:episodes]:
            if not (seconds := timings.read_record(episode.audio.stem)):
                start = time.process_time()
                show.caption(episode.audio, None, again=True)
                timings.write_record(episode.audio.stem, seconds := time.process_time() - start)
            snapshot, listed = register_episode(show, episode.audio)
            transcript = (stored := snapshot.transcripts.load(listed)).transcript
            words += count_word_errors(episode.text, join_words(transcript.words))
            speakers += count_speaker_errors(
                episode.speakers(transcript.words), find_voices(transcript).numbers.tolist()
            )
            audio_seconds += stored.duration
            processor_seconds += seconds
        rate = 60 * processor_seconds / audio_seconds
        click.echo(
            f"{model}: {rate:.0f} processor seconds a minute, {words.percent:.1f}%"
            f" word error, {speakers.percent:.1f}% of {speakers.total} words to the wrong voice"
        )


if __name__ == "__main__":
    main()
