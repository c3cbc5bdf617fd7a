"""`lexdiar research`. Its dependencies are optional, so each command imports them lazily."""

import io
from collections.abc import Callable
from contextlib import closing
from functools import wraps
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lexdiar.asr.models import DEFAULT_MODEL
from lexdiar.cli.options import PATH
from lexdiar.cli.terminal import Terminal, print_result
from lexdiar.errors import LexdiarError
from lexdiar.research import (
    CODEBOOK_SIZES,
    DEFAULT_CACHE_DIRECTORY,
    FOLD_COUNT,
    PAPER_LAYER,
    TONE_MODELS,
    WORD_MODEL,
)
from lexdiar.store.atomic import write_atomically
from lexdiar.text.tables import write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from lexdiar.research.study import Study

ExperimentResult = tuple["DataFrame", "DataFrame", "Figure"]  # (tidy table, summary, plot)

_corpus_argument = click.argument(
    "corpus", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
_minutes_option = click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    metavar="N",
    help="Use a random sample of N minutes.",
)
_seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="Default: 0."
)
_device_option = click.option(
    "--device", metavar="NAME", help="cpu, cuda, cuda:N or mps. Default: the fastest."
)
_layers_option = click.option(
    "--layers",
    default="all",
    metavar="LIST",
    help="Such as 0,4-6, where 0 is the convolutions. Default: all.",
)
_layer_option = click.option("--layer", default=PAPER_LAYER, show_default=True)


@click.group()
def research() -> None:
    """Probe what a speech model's hidden states encode about words, tone and speakers."""
    if not all(
        map(find_spec, ("pocketsphinx", "praatio", "transformers", "vector_quantize_pytorch"))
    ):
        raise LexdiarError("install lexdiar with the [research] extra; see docs/installing.md")


def register_experiment(
    default_model: str | dict[str, str],
) -> Callable[[Callable[..., ExperimentResult]], click.Command]:
    """Register a command that takes a `Study`, and write its table and figure to `--output`.

    `default_model` is a model name, or a mapping from `--language` to one.
    """

    def decorate_command(command: Callable[..., ExperimentResult]) -> click.Command:
        @research.command()
        @_corpus_argument
        @click.option(
            "--model",
            metavar="NAME",
            help="A HuBERT, wav2vec 2.0, WavLM or Whisper, by name or directory.",
        )
        @click.option(
            "--alignments",
            type=PATH,
            help="A directory of TextGrids, or a table of phones. Default: read from CORPUS.",
        )
        @_minutes_option
        @_seed_option
        @_device_option
        @click.option(
            "--cache",
            type=PATH,
            default=DEFAULT_CACHE_DIRECTORY,
            show_default=True,
            help="The directory for cached frames and results.",
        )
        @click.option(
            "-o",
            "--output",
            type=PATH,
            default="results",
            show_default=True,
            help="The directory for the CSV and the figure.",
        )
        @wraps(command)
        def run_experiment(corpus: Path, model: str | None, output: Path, **options: Any) -> None:
            from lexdiar.research.study import Study

            fallback_model = (
                default_model
                if isinstance(default_model, str)
                else default_model[options.pop("language")]
            )
            study_options = {
                key: options.pop(key)
                for key in ("alignments", "minutes", "seed", "cache", "device")
            }
            with closing(Terminal()) as terminal:
                table, summary, figure = command(
                    Study(corpus, model or fallback_model, progress=terminal, **study_options),
                    **options,
                )
                path, image = output / f"{command.__name__}.csv", io.BytesIO()
                rows = table.astype(object).where(table.notna(), "").to_dict("records")
                write_atomically(path, write_table(list(table), rows).encode())  # type: ignore[arg-type]
                figure.savefig(image, format="png")
                write_atomically(path.with_suffix(".png"), image.getvalue())
                print_result(summary.to_string(na_rep="") + "\n")
                terminal.say(f"Wrote {path} and {path.with_suffix('.png')}")

        return run_experiment

    return decorate_command


def _create_folds_option(*units: str) -> Callable[[Any], Any]:
    choice = click.Choice(units, False)
    return click.option(
        "--folds",
        type=choice,
        multiple=True,
        default=units[:1],
        show_default=True,
        help="The unit that no two folds share. Can be repeated.",
    )


@research.command()
@_corpus_argument
@click.option(
    "-o", "--output", type=PATH, help="A directory for the TextGrids. Default: beside the audio."
)
@click.option(
    "--language",
    type=click.Choice(["english", "yoruba"], False),
    default="english",
    show_default=True,
)
@click.option(
    "--pronunciations",
    type=click.Path(exists=True, path_type=Path),
    help="A table of word and phones, for English words that CMUdict lacks.",
)
@_minutes_option
@_seed_option
@_device_option
def align(
    corpus: Path,
    output: Path | None,
    language: str,
    pronunciations: Path | None,
    minutes: float | None,
    seed: int,
    device: str | None,
) -> None:
    """Align the words and phones of each transcript to its audio."""
    from lexdiar.research.alignment.english import EnglishAligner
    from lexdiar.research.alignment.grids import Aligner, align_corpus

    aligner: Aligner
    if language == "english":
        aligner = EnglishAligner(pronunciations)
    else:
        from lexdiar.research.alignment.yoruba import YorubaAligner

        aligner = YorubaAligner(device)
    with closing(Terminal()) as terminal:
        align_corpus(corpus, output or corpus, aligner, terminal, minutes, seed)


@register_experiment(WORD_MODEL)
@_layers_option
@_create_folds_option("frame", "utterance", "speaker")
@click.option(
    "--ablations",
    is_flag=True,
    help="Also without standardising, and without the rule on whole words.",
)
def words(study: Study, **options: Any) -> ExperimentResult:
    """Probe for words once phones are residualized out."""
    from lexdiar.research import figures, summaries
    from lexdiar.research.words.probing import probe_words

    table = probe_words(study, **options)
    return table, summaries.probe_summary(table), figures.word_figure(table)


@register_experiment(WORD_MODEL)
@_layer_option
@click.option(
    "--clusters",
    type=click.IntRange(1),
    metavar="K",
    help="Default: 1.7 for each word in the corpus's vocabulary.",
)
@click.option(
    "--search/--no-search",
    default=True,
    help="Whether to search for the best window and prominence.",
)
def discover(study: Study, **options: Any) -> ExperimentResult:
    """Discover words without labels, in raw frames and in each residual."""
    from lexdiar.research import figures, summaries
    from lexdiar.research.words.discovery import discover_words

    table = discover_words(study, **options)
    return table, summaries.discovery_summary(table), figures.discovery_figure(table)


@register_experiment(DEFAULT_MODEL)
@_layers_option
def speakers(study: Study, **options: Any) -> ExperimentResult:
    """Probe for the speaker once the words are residualized out."""
    from lexdiar.research import figures, summaries
    from lexdiar.research.words.probing import probe_speakers

    table = probe_speakers(study, **options)
    return table, summaries.probe_summary(table), figures.speaker_figure(table)


@register_experiment(TONE_MODELS)
@click.option(
    "--language",
    type=click.Choice(list(TONE_MODELS), False),
    default="mandarin",
    show_default=True,
    help="Chooses the default model.",
)
@_layer_option
@click.option(
    "--size",
    "sizes",
    type=int,
    multiple=True,
    default=CODEBOOK_SIZES,
    show_default=True,
    help="The total size of a method's codebooks. Can be repeated.",
)
@click.option(
    "--method",
    "methods",
    metavar="NAME",
    multiple=True,
    help="Only this quantizer. Can be repeated.",
)
@_create_folds_option("utterance", "speaker")
@click.option(
    "--runs",
    type=click.IntRange(1, FOLD_COUNT),
    default=FOLD_COUNT,
    show_default=True,
    help="How many folds to score.",
)
def tone(study: Study, **options: Any) -> ExperimentResult:
    """Probe for phone and tone, before and after quantization."""
    from lexdiar.research import figures, summaries
    from lexdiar.research.tone.probing import probe_tone

    table = probe_tone(study, **options)
    return table, summaries.tone_summary(table), figures.tone_figure(table)
