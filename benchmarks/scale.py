"""Latency of everything except Whisper on large shows: CLI, Python API and review page."""

import shutil
import statistics
import sys
import threading
import time
import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from playwright.sync_api import Page, sync_playwright

from benchmarks.commands import FAST_COMMAND_RUN_COUNT, time_commands
from benchmarks.corpora import load_show_episodes
from benchmarks.large_shows import ShowGenerator, multiply_episodes
from benchmarks.processes import run_process
from benchmarks.search import time_searches
from benchmarks.shows import create_unlabelled_show, open_show
from lexdiar import Show
from lexdiar.asr.models import DEFAULT_MODEL
from lexdiar.diarization.voices import find_voices
from lexdiar.review.server import start_server

RETRAIN_SCRIPT = """
import sys, lexdiar
from lexdiar.store.derived.training import ClassifierTrainer
trainer = ClassifierTrainer(lexdiar.Show(sys.argv[1]).take_snapshot())
for head in trainer.manifest.episodes_by_head:
    trainer.get_classifier(head)
"""
RESOLVE_SCRIPT = """
import sys, lexdiar
from lexdiar.store.derived.cast import CastResolver
CastResolver(lexdiar.Show(sys.argv[1]).take_snapshot()).resolve()
"""
SCROLL_SCRIPT = """async () => {
    const intervals = [];
    for (let last = await new Promise(requestAnimationFrame); intervals.length < 200; ) {
        scrollBy(0, 120);
        intervals.push(-last + (last = await new Promise(requestAnimationFrame)));
    }
    return intervals;
}"""
ANSWER_SCRIPT = """async () => {
    const start = performance.now(), player = document.querySelector("audio");
    const key = {key: "1", code: "Digit1", bubbles: true};
    document.body.dispatchEvent(new KeyboardEvent("keydown", key));
    await new Promise((resolve) => (player.onplaying = resolve));
    return performance.now() - start;
}"""


def print_time(title: str, seconds: float) -> None:
    click.echo(f"{title:<46}{seconds:7.2f} s")


def time_python(title: str, *command: object, run_count: int = 1) -> None:
    seconds = (run_process(sys.executable, *command, quiet=True).seconds for _ in range(run_count))
    print_time(title, statistics.median(seconds))


def time_command(show: Show, title: str, *arguments: object, run_count: int = 1) -> None:
    time_python(title, "-m", "lexdiar", *arguments, "--show", show.folder, run_count=run_count)


@contextmanager
def open_browser(show: Show) -> Iterator[tuple[Page, str]]:
    with start_server(show) as server, sync_playwright() as playwright:
        threading.Thread(target=server.http.serve_forever, daemon=True).start()
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.request.get(server.url)  # sets the cookie
        yield page, server.url.partition("?")[0]
        server.http.shutdown()


def time_page_load(page: Page, title: str, url: str, selector: str) -> None:
    start = time.perf_counter()
    page.goto(url)
    page.wait_for_function("(selector) => document.querySelector(selector)", arg=selector)
    page.evaluate("new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))")
    print_time(title, time.perf_counter() - start)


def time_page(show: Show) -> None:
    title_prefix, episode_hash = f"{len(show.episodes)} hours: the page", show.episodes[7].hash
    for episode in show.episodes:
        (show.folder / episode.path).touch()  # episodes without audio get no questions
    with open_browser(show) as (page, url):
        time_page_load(page, f"{title_prefix} lists them", url, "td a")
        time_page_load(page, f"{title_prefix} opens one", f"{url}#/episode/{episode_hash}", ".line")
        start = time.perf_counter()
        questions = page.request.post(f"{url}api/questions", data={"passed": []}).json()
        print_time(f"{title_prefix} picks {len(questions)} questions", time.perf_counter() - start)


def time_small_show(generator: ShowGenerator, path: Path) -> None:
    show = generator.make_show(path, 10, 1, 50)
    time_command(show, "Find the voices of 10 hours, and name them", "train")
    time_page(show)


def time_large_show(generator: ShowGenerator, path: Path) -> None:
    show = generator.make_show(path, 100, 1, 50)
    time_python("Train on 5,000 labels, first time", "-c", RETRAIN_SCRIPT, path)
    time_command(show, "Find the voices of 100 hours, and name them", "train")
    show.export(output=path / "out")
    time_page(show)
    label_path = min(path.glob("labels/episode-*"))
    label_path.write_bytes(label_path.read_bytes().rsplit(b"\n", 5)[0])
    time_python("Train again after an edit", "-c", RETRAIN_SCRIPT, path)
    time_command(show, "Name 100 hours again, and refresh their VTT", "train")
    shutil.rmtree(path / "out")
    for label_path in sorted(path.glob("labels/episode-*"))[5:]:
        label_path.unlink()
    show.train()
    multiply_episodes(show, 5)
    show.train()
    with open_browser(show) as (page, url):
        time_page_load(page, "The page lists 500 episodes", url, "td a")
    multiply_episodes(show, 2)
    show.train()
    time_command(show, "status of 1,000 hours", "status")
    time_command(show, "talk of 1,000 hours", "talk")
    time_searches(1000)


def time_cast(generator: ShowGenerator, path: Path) -> None:
    """Time the cast of 500 one-hour episodes from no cache, and then after each kind of change."""
    show = generator.make_show(path, 500, 1, 0)

    def time_resolution(title: str) -> None:
        time_python(f"500 hours: {title}", "-c", RESOLVE_SCRIPT, path)

    time_resolution("find the voices, and the cast")
    time_command(show, "500 hours: the first cast, which reads all", "cast")
    time_command(show, "500 hours: cast", "cast", run_count=FAST_COMMAND_RUN_COUNT)
    generator.add_episodes(show, [500], 1, 0)
    time_resolution("the cast after a new episode")
    for index, name in enumerate(["Anna", "Marsha"]):
        voice = show.cast()[index].voices[0]
        time_command(
            show, f"500 hours: name {name}", "name", voice.episode.hash, voice.speaker, name
        )
    time_command(show, "500 hours: name a span", "name", "Episode 7", "0:31-0:35", "Marsha")


def time_long_episode(generator: ShowGenerator, path: Path) -> None:
    for hours in (0.4, 4):
        transcript, start = generator.make_episode(hours, 0)[0].transcript, time.perf_counter()
        find_voices(transcript)
        seconds = time.perf_counter() - start
        tracemalloc.start()
        find_voices(transcript)
        click.echo(
            f"{f'Cluster {hours} hours':<46}{seconds:7.2f}"
            f" s{tracemalloc.get_traced_memory()[1] / 1e6:6.0f} MB"
        )
        tracemalloc.stop()
    (show := generator.make_show(path, 1, 4, 50)).train()
    with open_browser(show) as (page, url):
        time_page_load(
            page,
            "The page opens 40,000 words",
            f"{url}#/episode/{show.episodes[0].hash}",
            ".line",
        )
        frame_intervals_ms = sorted(page.evaluate(SCROLL_SCRIPT))
        click.echo(
            f"Scrolling: a frame every {statistics.median(frame_intervals_ms):.0f} ms,"
            f" and 95% within {frame_intervals_ms[190]:.0f} ms"
        )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--model", default=DEFAULT_MODEL, show_default=True)
@click.option("--cast-only", is_flag=True, help="Only time the cast of 500 hours.")
@click.option(
    "--commands-only", is_flag=True, help="Only time the commands, on shows that are kept."
)
@click.option(
    "--hours",
    "sizes",
    type=click.IntRange(10),
    multiple=True,
    default=(10, 100),
    help="Of those shows.",
)
@click.option("--python", "from_python", is_flag=True, help="Call Python in place of the commands.")
def main(
    data: Path,
    model: str,
    cast_only: bool,
    commands_only: bool,
    sizes: tuple[int, ...],
    from_python: bool,
) -> None:
    episodes = load_show_episodes(data)["reporting"]
    show = create_unlabelled_show("review", model, [episode.audio for episode in episodes])
    generator = ShowGenerator(open_show(model), episodes)
    if not cast_only:
        for hours in sizes:
            time_commands(generator.open_published_show(hours), f"{hours} hours", from_python)
        if commands_only:
            return
        time_answers(show)
    for benchmark in (time_long_episode, time_small_show, time_large_show, time_cast)[-cast_only:]:
        with TemporaryDirectory() as path:
            benchmark(generator, Path(path))


def time_answers(show: Show) -> None:
    time_python("--help", "-m", "lexdiar", "--help", run_count=FAST_COMMAND_RUN_COUNT)
    show.name(show.episodes[0], "1", "Anna")
    with open_browser(show) as (page, url):
        page.goto(url)
        page.click("#start")
        latencies_ms = []
        for _ in range(8):
            page.wait_for_timeout(1500)
            latencies_ms.append(page.evaluate(ANSWER_SCRIPT))
        click.echo(
            f"From an answer to the next clip: {statistics.median(latencies_ms):.0f} ms, at most"
            f" {max(latencies_ms):.0f}"
        )


if __name__ == "__main__":
    main()
