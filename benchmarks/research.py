"""Time each research command on a corpus and on one ten times as large, with an empty cache.

The model is small, so that frame extraction is a minor part of each time.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.processes import run_process
from lexdiar.progress import Progress
from lexdiar.research.alignment.english import EnglishAligner
from lexdiar.research.alignment.grids import align_corpus
from lexdiar.research.study import Study
from lexdiar.research.tone.probing import probe_tone
from lexdiar.research.words.discovery import discover_words
from lexdiar.research.words.probing import probe_speakers, probe_words

MODEL, LAYER, CODEBOOK_SIZE = "tiny.en", 3, 200
# Each experiment's command options, and the equivalent Python call.
EXPERIMENTS: dict[str, tuple[list[object], Callable[[Study], object]]] = {
    "words": (["--layers", LAYER], partial(probe_words, layers=[LAYER])),
    "speakers": (["--layers", LAYER], partial(probe_speakers, layers=[LAYER])),
    "discover": (["--layer", LAYER], partial(discover_words, layer=LAYER)),
    "tone": (
        ["--layer", LAYER, "--size", CODEBOOK_SIZE, "--runs", 1],
        partial(probe_tone, layer=LAYER, sizes=[CODEBOOK_SIZE], runs=1),
    ),
}


def measure_command(
    name: str, corpus: Path, alignments: Path | None, minutes: float, seed: int
) -> str:
    with TemporaryDirectory() as cache:
        options: list[object] = ["-o", alignments]
        if name in EXPERIMENTS:
            options = ["--model", MODEL, "--cache", cache, "-o", cache, *EXPERIMENTS[name][0]]
            options += ["--alignments", alignments] if alignments else []
        command = ["research", name, corpus, "--minutes", minutes, "--seed", seed, *options]
        cost = run_process(sys.executable, "-m", "lexdiar", *command, quiet=True)
    # `align` runs in several processes, so the peak memory of one would mislead.
    return f"{cost.seconds:8.1f} s" + f"{cost.megabytes:7.0f} MB" * (name in EXPERIMENTS)


def measure_python_call(
    name: str, corpus: Path, alignments: Path | None, minutes: float, seed: int
) -> str:
    with TemporaryDirectory() as cache:
        start = time.perf_counter()
        if name in EXPERIMENTS:
            EXPERIMENTS[name][1](Study(corpus, MODEL, alignments, minutes, seed, cache))
        else:
            assert alignments
            align_corpus(corpus, alignments, EnglishAligner(), Progress(), minutes, seed)
        return f"{time.perf_counter() - start:8.1f} s"


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--seed", default=1, show_default=True, help="Seeds the utterance sample.")
@click.option("--python", is_flag=True, help="Time the calls from Python, not the commands.")
def main(data: Path, seed: int, python: bool) -> None:
    english, mandarin = data / "librispeech" / "dev-clean", data / "tone" / "mandarin"
    measure_experiment = measure_python_call if python else measure_command
    for scale in (1, 10):
        with TemporaryDirectory() as alignments:
            for name in ("align", "words", "speakers", "discover"):
                cost = measure_experiment(name, english, Path(alignments), 30 * scale, seed)
                click.echo(f"{name:<9}{30 * scale:4} min{cost}")
        cost = measure_experiment("tone", mandarin, None, 7 * scale, seed)
        click.echo(f"{'tone':<9}{7 * scale:4} min{cost}")


if __name__ == "__main__":
    main()
