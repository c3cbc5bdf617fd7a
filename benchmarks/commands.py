"""The time of each command on a large show, and of its call from Python."""

import os
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.large_shows import UNIQUE_QUOTE, copy_show
from benchmarks.processes import run_process
from lexdiar import Show

FAST_COMMAND_RUN_COUNT = 5  # for sub-second commands; the median is reported
HOST, GUEST = "Anna", "Guy"
SPAN = "0:31-0:35"
AUDIO_URL = "https://example.org/audio/"


class Operation(NamedTuple):
    title: str
    arguments: tuple[str, ...]  # paths are relative to the show
    call: Callable[[Show], object]
    run_count: int = 1


def time_commands(source: Show, title: str, from_python: bool) -> None:
    """Run the operations in order on a copy of `source`, so that every run starts alike."""
    click.echo(f"{title:<46}{'wall':>9}{'processor':>11}  files written")
    with copy_show(source) as show, chdir(show.folder):
        for operation in _iter_operations(show):
            before = _list_output_versions()
            timings = [_time_operation(operation, from_python) for _ in range(operation.run_count)]
            wall, processor = map(statistics.median, zip(*timings, strict=True))
            file_count = len(_list_output_versions() - before)
            click.echo(f"  {operation.title:<44}{wall:7.2f} s{processor:9.2f} s{file_count:6}")


def _time_operation(operation: Operation, from_python: bool) -> tuple[float, float]:
    """Return the wall time and the processor time, in seconds."""
    wall, processor = time.perf_counter(), sum(os.times()[:4])
    if from_python:
        operation.call(Show("."))
    else:
        run_process(sys.executable, "-m", "lexdiar", *operation.arguments, "--show=.", quiet=True)
    return time.perf_counter() - wall, sum(os.times()[:4]) - processor


def _list_output_versions() -> set[tuple[Path, int]]:
    paths = (path for name in ("out", "site", "srt") for path in Path(name).rglob("*.*"))
    return {(path, path.stat().st_mtime_ns) for path in paths}


def _iter_operations(show: Show) -> Iterator[Operation]:
    """Each operation runs before the next is yielded."""
    for operation in _list_queries():
        yield operation._replace(run_count=FAST_COMMAND_RUN_COUNT)
    yield Operation("export of all", ("export", "-o", "out"), lambda each: each.export((), "out"))
    yield from _iter_changes(show)
    yield Operation("history", ("history",), Show.history, FAST_COMMAND_RUN_COUNT)
    yield Operation(
        "labels export",
        ("labels", "export", "-o", "a.csv"),
        lambda each: each.export_labels("a.csv"),
    )
    for title in ("clip of a quote, the first", "  the next"):
        yield Operation(title, ("clip", UNIQUE_QUOTE), lambda each: each.clip(UNIQUE_QUOTE))
    yield Operation("evaluate", ("evaluate",), Show.evaluate)
    yield Operation("pack", ("pack", "-o", "a.zip"), lambda each: each.pack("a.zip"))
    for title in ("site, the first", "  the next"):
        yield Operation(
            title, ("site", "--audio-url", AUDIO_URL), lambda each: each.site(audio_url=AUDIO_URL)
        )
    yield _make_naming("with a site: name a span as the host", "Episode 1", SPAN, HOST)
    yield _make_naming("with a site: name a span as a guest", "Episode 2", SPAN, GUEST)
    yield Operation("forget, with a site", ("forget", GUEST, "-y"), lambda each: each.forget(GUEST))
    yield Operation(
        "export of all in a new format",
        ("export", "-o", "srt", "-f", "srt"),
        lambda each: each.export((), "srt", formats="srt"),
    )


def _list_queries() -> list[Operation]:
    return [
        Operation("status", ("status",), Show.status),
        Operation("cast", ("cast",), Show.cast),
        Operation("talk", ("talk",), Show.talk),
        Operation("speakers", ("speakers", "Episode 7"), lambda each: each.speakers("Episode 7")),
        Operation(
            "search", ("search", "apartment", "--all"), lambda each: list(each.search("apartment"))
        ),
        Operation(
            "export of one episode",
            ("export", "Episode 7", "-o", "out"),
            lambda each: each.export("Episode 7", "out"),
        ),
    ]


def _iter_changes(show: Show) -> Iterator[Operation]:
    undo, redo = (
        Operation("  undo", ("undo",), Show.undo),
        Operation("  redo", ("redo",), Show.redo),
    )
    # Beyond 1,500 labels, few of the host's train the classifier. All of a guest's do.
    yield _make_naming("name a span as the host", "Episode 7", SPAN, HOST)
    yield _make_naming("name a span as a guest", "Episode 8", SPAN, GUEST)
    yield from (undo, redo)
    for operation in _list_queries():
        if operation.title in ("status", "cast", "search"):
            yield operation._replace(title=f"  the next {operation.title}")
    text = show.text("Episode 5", "txt")
    Path("edited.txt").write_text(re.sub(rf"(?m)^{HOST}\b", GUEST, text, count=1), "utf-8")
    yield Operation(
        "labels import of an edited export",
        ("labels", "import", "edited.txt", "--episode", "Episode 5"),
        lambda each: each.import_labels("edited.txt", "Episode 5"),
    )
    voice = next(each for each in show.cast() if not (each.name or each.is_remainder)).voices[0]
    yield _make_naming("name a voice", voice.episode.hash, voice.speaker, "Quentin")
    yield Operation(
        "rename of the host", ("rename", HOST, "Hannah"), lambda each: each.rename(HOST, "Hannah")
    )
    yield from (undo, redo, undo)
    yield _make_respelling("respell in one episode", UNIQUE_QUOTE.split()[0], "Zebras")
    yield undo
    yield _make_respelling("respell in most episodes", "Ana", HOST)
    yield Operation("remove", ("remove", "Episode 9", "-y"), lambda each: each.remove("Episode 9"))
    yield Operation("train", ("train",), Show.train)


def _make_naming(title: str, episode: str, voice: str, name: str) -> Operation:
    return Operation(
        title, ("name", episode, voice, name), lambda each: each.name(episode, voice, name)
    )


def _make_respelling(title: str, wrong: str, right: str) -> Operation:
    return Operation(title, ("respell", wrong, right), lambda each: each.respell(wrong, right))
