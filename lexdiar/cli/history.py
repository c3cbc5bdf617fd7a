"""`lexdiar history`, `undo` and `redo`."""

from datetime import datetime

import click

from lexdiar.cli.options import with_show
from lexdiar.cli.terminal import format_table, print_result
from lexdiar.show import Show


@click.command()
@with_show
def history(show: Show) -> None:
    """List the changes to the show, the newest first."""
    rows = [
        (
            item.id,
            f"{datetime.fromisoformat(item.time).astimezone():%Y-%m-%d %H:%M}",
            item.description + " (undone)" * item.is_undone,
        )
        for item in show.history()
    ]
    if rows:
        print_result(format_table([("ID", "Time", "Change"), *rows], "<<<") + "\n")
    else:
        show.progress.say("No change is recorded yet.")


@click.command()
@click.argument("change_id", metavar="[ID]", required=False)
@with_show
def undo(show: Show, change_id: str | None) -> None:
    """Take back the last change, or the one with this ID."""
    show.undo(change_id)


@click.command()
@click.argument("change_id", metavar="[ID]", required=False)
@with_show
def redo(show: Show, change_id: str | None) -> None:
    """Apply the last undone change again, or the one with this ID."""
    show.redo(change_id)
