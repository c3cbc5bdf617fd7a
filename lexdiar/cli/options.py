"""Options that several commands share."""

from collections.abc import Callable
from contextlib import closing
from functools import wraps
from pathlib import Path
from typing import Any

import click

from lexdiar.cli.terminal import Terminal
from lexdiar.formats import FORMATS
from lexdiar.formats.layout import Layout
from lexdiar.pipeline.defaults import Default
from lexdiar.show import Show
from lexdiar.text.times import parse_seconds

Command = Callable[..., None]
PATH = click.Path(path_type=Path, readable=False)
SECONDS = parse_seconds
DATE = click.DateTime(["%Y-%m-%d", "%Y%m%d", "%Y/%m/%d"])

yes = click.option("-y", "--yes", is_flag=True, help="Do not ask first.")
quiet = click.option("-q", "--quiet", is_flag=True, help="Print only warnings and errors.")
force = click.option(
    "--force", is_flag=True, help="Overwrite a file that is edited or not lexdiar's."
)


def with_show(command: Command) -> Command:
    """Pass `command` a `Show`, built with its `model`, `language`, `device` and `quiet`."""

    @click.option(
        "--show", "show_path", metavar="DIR", help="The show's directory. Default: the nearest."
    )
    @wraps(command)
    def run_with_show(show_path: str | None, **options: Any) -> None:
        overrides = {
            key: options.pop(key) for key in ("model", "language", "device") if key in options
        }
        with closing(Terminal(options.pop("quiet", False))) as terminal:
            show = Show(show_path, progress=terminal, **overrides)
            try:
                command(show, **options)
            except KeyboardInterrupt:
                if show.directory.commit_count:
                    terminal.say("Interrupted. What had finished is saved: see `lexdiar status`.")
                raise

    return run_with_show


def with_output(command: Command) -> Command:
    """Pass `command` the arguments `output`, `formats`, `layout` and `force`."""

    @click.option(
        "-o",
        "--output",
        type=PATH,
        help="A caption file, a directory, or - for standard output. Default: from show.toml, or"
        " the current directory.",
    )
    @click.option(
        "-f",
        "--format",
        "formats",
        metavar="LIST",
        multiple=True,
        help=f"Any of {','.join(FORMATS)}. Default: from show.toml, or vtt.",
    )
    @click.option("--line-length", type=int, metavar="N", help="Default: 42, and 32 in SRT.")
    @click.option("--cue-length", type=SECONDS, metavar="SECONDS", default="7", help="Default: 7.")
    @click.option("--words", is_flag=True, help="A row for each word in JSON and CSV.")
    @click.option("--clean", is_flag=True, help="Drop fillers, stutters and bare backchannels.")
    @click.option("--no-names", is_flag=True, help="Leave out who speaks.")
    @click.option("--no-times", is_flag=True, help="Leave the times out of txt, md, html and docx.")
    @click.option("--title", metavar="TEXT", help="The heading. Default: the episode's title.")
    @click.option(
        "--show-names", is_flag=True, help="Also put names in WebVTT's text, for any player."
    )
    @force
    @wraps(command)
    def run_with_output(
        *show: Show,
        output: Path | None,
        formats: tuple[str, ...],
        line_length: int | None,
        cue_length: float,
        words: bool,
        clean: bool,
        no_names: bool,
        no_times: bool,
        title: str | None,
        show_names: bool,
        **options: Any,
    ) -> None:
        command(
            *show,
            output=output or Default.OUTPUT,
            formats=",".join(formats),
            layout=Layout(
                line_length, cue_length, words, clean, not no_names, not no_times, title, show_names
            ),
            **options,
        )

    return run_with_output
