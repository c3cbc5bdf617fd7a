"""Time and peak memory of `lexdiar caption` on a 20-minute and a 200-minute episode."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.corpora import build_reading_episode
from benchmarks.processes import run_lexdiar


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--model", default="tiny.en", show_default=True)
def main(data: Path, model: str) -> None:
    for minutes in (20, 200):
        with TemporaryDirectory() as directory:
            episode = build_reading_episode(data, minutes, Path(directory, "episode.mp3"))
            usage = run_lexdiar(model, [episode.audio], Path(directory))
        click.echo(f"{model}, {minutes} min: {usage.seconds:.1f} s, {usage.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
