"""Time the whole `lexdiar caption` process against its peers, on LibriSpeech readers."""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import click
import torch

from benchmarks.corpora import build_reading_episode
from benchmarks.metrics import ErrorCounts, count_word_errors
from benchmarks.peer import PEER_LOADERS
from benchmarks.processes import ResourceUsage, run_busy_process, run_lexdiar, run_peer
from lexdiar import Show
from lexdiar.asr.models import DEFAULT_MODEL, MODELS, Model
from lexdiar.audio.recording import Recording
from lexdiar.diarization.voices import find_voices
from lexdiar.embedding.features import extract_embeddings
from lexdiar.embedding.head import load_head
from lexdiar.pipeline.loaded_model import assign_words_to_windows
from lexdiar.transcript import Transcript, join_words

Result = tuple[str, ResourceUsage, list[str]]  # a name, and the text of each episode
# Limits each library's instruction set to AVX2.
AVX2_ENVIRONMENT = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "CT2_FORCE_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "NUMBA_CPU_NAME": "haswell",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}


def time_diarization(audio: Path, transcript: Transcript, model: Model) -> float:
    """Return the seconds for pooling, the head and clustering. Random frames cost the same."""
    windows = list(assign_words_to_windows(Recording(audio), transcript.words))
    frames, start = torch.randn(1500, model.width), time.perf_counter()
    head = load_head(model)
    for window, words in windows:
        extract_embeddings(window, words, frames, head)
    find_voices(transcript)
    return time.perf_counter() - start


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option("--model", default=DEFAULT_MODEL, show_default=True)
@click.option("--minutes", default=10.0, show_default=True)
@click.option("--seed", default=0, show_default=True, help="Selects the readers.")
@click.option(
    "--peer",
    "peers",
    multiple=True,
    type=click.Choice(list(PEER_LOADERS)),
    default=["faster-whisper"],
    show_default=True,
)
@click.option(
    "--episodes", "episode_count", default=1, show_default=True, help="Each of --minutes."
)
@click.option("--avx2", is_flag=True, help="Limit lexdiar and faster-whisper to AVX2.")
@click.option("--speaker-model", type=click.Path(exists=True), help="Also time lexdiar with it.")
@click.option("--busy", is_flag=True, help="Also time lexdiar beside a busy process.")
@click.option("--shares", "breakdown", is_flag=True, help="Also time diarization and --captions.")
def main(
    data: Path,
    model: str,
    minutes: float,
    seed: int,
    peers: list[str],
    episode_count: int,
    avx2: bool,
    speaker_model: str | None,
    busy: bool,
    breakdown: bool,
) -> None:
    os.environ.update(AVX2_ENVIRONMENT if avx2 else {}, LEXDIAR_SPEAKER_MODEL="none")
    processor = torch.cpu.get_capabilities()["cpu_name"]
    click.echo(f"{model}, {episode_count} x {minutes:g} min, {processor}")
    with TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        episodes = [
            build_reading_episode(data, minutes, directory / f"{index}.mp3", seed + index)
            for index in range(episode_count)
        ]
        paths = [episode.audio for episode in episodes]
        # An untimed run puts the weights in the page cache and compiles the kernels.
        warm_up = build_reading_episode(data, 0.01, directory / "warm-up.mp3", seed)
        run_lexdiar(model, [warm_up.audio], directory / "warm-up")

        def time_lexdiar(name: str) -> Result:
            usage, show = run_lexdiar(model, paths, directory / name), Show(directory / name)
            return name, usage, [join_words(show.transcript(path).words) for path in paths]

        def print_result(name: str, usage: ResourceUsage, texts: list[str]) -> None:
            counts = map(count_word_errors, (each.text for each in episodes), texts, strict=True)
            error_percent = sum(counts, ErrorCounts()).percent
            click.echo(
                f"{name:<15}{usage.seconds:7.1f} s{usage.seconds / baseline.seconds:6.2f} times as"
                f" long{usage.megabytes:7.0f} MB{error_percent:7.2f}% word error"
            )

        _, baseline, _ = result = time_lexdiar("lexdiar")
        print_result(*result)
        for niceness in (0, 19) if busy else ():
            with run_busy_process(niceness):
                result = time_lexdiar(f"busy, nice {niceness}")
            print_result(*result)
        if speaker_model:
            with patch.dict(os.environ, LEXDIAR_SPEAKER_MODEL=speaker_model):
                print_result(*time_lexdiar("speaker model"))
        for peer in peers:
            run_peer(model, [], directory, word_timestamps=True, peer=peer)  # warm-up
            usage = run_peer(model, paths, directory, word_timestamps=True, peer=peer)
            print_result(
                peer, usage, [each.with_suffix(".txt").read_text("utf-8") for each in paths]
            )
        if breakdown:
            transcript = Show(directory / "lexdiar").transcript(paths[0])
            seconds = time_diarization(paths[0], transcript, MODELS[model]) * episode_count
            click.echo(f"Diarization takes {seconds / baseline.seconds:.1%} of lexdiar's time")
            options = "--captions", directory / "lexdiar" / "0.vtt"
            usage = run_lexdiar(model, paths[:1], directory / "from-captions", *options)
            share = usage.seconds * episode_count / baseline.seconds
            click.echo(f"With --captions it takes {share:.0%} of it")


if __name__ == "__main__":
    main()
