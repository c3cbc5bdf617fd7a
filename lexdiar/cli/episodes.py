"""`lexdiar remove` and `lexdiar pack`."""

from pathlib import Path

import click

from lexdiar.cli.options import PATH, force, with_show, yes
from lexdiar.cli.terminal import confirm
from lexdiar.pipeline.episodes import resolve_episode
from lexdiar.progress import format_count
from lexdiar.show import Show


@click.command()
@click.argument("query", metavar="EPISODE")
@yes
@with_show
def remove(show: Show, query: str, yes: bool) -> None:
    """Take an episode and its labels out of the show. Its audio and caption files stay."""
    episode = resolve_episode(snapshot := show.take_snapshot(), query)
    if not yes:
        labels = format_count(len(snapshot.labels.get_labels(episode)), "label")
        corrections = format_count(len(snapshot.labels.get_corrections(episode)), "correction")
        confirm(f"Remove {episode.title}, with its {labels} and {corrections}?")
    show.remove(episode)


@click.command()
@click.option("-o", "--output", type=PATH, help="A zip file. Default: the show's name, here.")
@click.option("--audio", is_flag=True, help="Include the episodes' audio.")
@force
@with_show
def pack(show: Show, output: Path | None, audio: bool, force: bool) -> None:
    """Write the show and its transcripts as one zip file, to keep or to send."""
    show.pack(output, audio=audio, force=force)
