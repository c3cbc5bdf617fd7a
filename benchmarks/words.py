"""Word error rates of lexdiar and faster-whisper on the show. An interrupted run resumes."""

from pathlib import Path

import click

from benchmarks.corpora import load_show_episodes
from benchmarks.metrics import ErrorCounts, count_word_errors
from benchmarks.processes import WORK_DIRECTORY, run_lexdiar, run_peer
from lexdiar import Show
from lexdiar.asr.models import DEFAULT_MODEL
from lexdiar.transcript import join_words


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--model", default=DEFAULT_MODEL, show_default=True)
def main(data: Path, model: str) -> None:
    show_directory = WORK_DIRECTORY / f"show-{model}"
    peer_directory = show_directory / "peer"
    for split, episodes in load_show_episodes(data).items():
        peer_paths = {
            episode.audio: peer_directory / f"{episode.audio.stem}.txt" for episode in episodes
        }
        if pending := [audio for audio, path in peer_paths.items() if not path.exists()]:
            # Word timestamps do not affect the peer's text.
            run_peer(model, pending, peer_directory, word_timestamps=False)
        run_lexdiar(model, list(peer_paths), show_directory)
        peer_errors = lexdiar_errors = ErrorCounts()
        for episode in episodes:
            peer_text = peer_paths[episode.audio].read_text(encoding="utf-8")
            lexdiar_text = join_words(Show(show_directory).transcript(episode.audio).words)
            peer_errors += count_word_errors(episode.text, peer_text)
            lexdiar_errors += count_word_errors(episode.text, lexdiar_text)
        click.echo(
            f"{split} split, {lexdiar_errors.total} words:"
            f" faster-whisper {peer_errors.percent:.2f}%, lexdiar {lexdiar_errors.percent:.2f}%"
        )


if __name__ == "__main__":
    main()
