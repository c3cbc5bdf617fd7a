"""Time the loaded engine on a CUDA GPU against transformers' batched float16, on an hour of AUDIO.

AUDIO is an MP3, which is repeated. Needs only the engine, so it runs on a GPU image too.
"""

import time
from collections.abc import Callable
from contextlib import ExitStack
from itertools import batched, count
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import click
import numpy as np
import torch
import transformers
from whisper.tokenizer import get_tokenizer

from benchmarks.peer import read_audio
from lexdiar.asr import HEAD_DIM, batches, recognition, search
from lexdiar.asr.hub import download_model
from lexdiar.asr.models import DEFAULT_MODEL, MODELS, Model
from lexdiar.audio import SAMPLE_RATE
from lexdiar.audio.recording import Recording
from lexdiar.audio.windows import WINDOW_SECONDS
from lexdiar.pipeline.engine import TranscriptionEngine
from lexdiar.pipeline.request import TranscriptionRequest
from lexdiar.progress import Progress

PEER_BATCH_SIZE = 64
FORCED_TOKEN_COUNT = 100  # a window of conversation
FORCED_TEXT = " The bees are in the garden, and they make honey."
_TRANSFORMERS: Any = transformers


def save_random_model(model: Model, directory: Path) -> None:
    sizes = {"d_model": model.width, "vocab_size": 51864}
    for part, block_count in ("encoder", model.encoder_blocks), ("decoder", model.decoder_blocks):
        sizes[f"{part}_layers"], sizes[f"{part}_ffn_dim"] = block_count, 4 * model.width
        sizes[f"{part}_attention_heads"] = model.width // HEAD_DIM
    with torch.device("cuda"):
        network = _TRANSFORMERS.WhisperForConditionalGeneration(
            _TRANSFORMERS.WhisperConfig(**sizes)
        )
    network.half().save_pretrained(directory)


def force_tokens(stack: ExitStack) -> None:
    """Decode `FORCED_TOKEN_COUNT` tokens for each window, and decode nothing a second time."""
    tokenizer = get_tokenizer(multilingual=False)
    text = np.resize(tokenizer.encode(FORCED_TEXT), FORCED_TOKEN_COUNT).tolist()
    tokens, steps, select_tokens = [*text, tokenizer.eot], count(), search._select_tokens

    def select_forced_tokens(*arguments: Any) -> list[tuple[int, float]]:
        return [(tokens[next(steps) % len(tokens)], 0.0)] * len(select_tokens(*arguments))

    stack.enter_context(patch.object(search, "_select_tokens", select_forced_tokens))
    stack.enter_context(patch.object(search, "find_loop", lambda *_: None))
    stack.enter_context(patch.object(batches, "recover_omissions", lambda _, words, __: words))
    stack.enter_context(patch.object(batches, "find_foreign_passages", lambda *_: ()))
    stack.enter_context(patch.object(recognition._DecodingTask, "retry_unpunctuated"))


def load_transformers(directory: Path, is_forced: bool) -> Callable[[Path], object]:
    """Return its transcriber, which gives no word times and detects no speech."""
    network = _TRANSFORMERS.WhisperForConditionalGeneration.from_pretrained(directory)
    network, extractor = network.to("cuda", torch.float16), _TRANSFORMERS.WhisperFeatureExtractor()
    tokenizer = get_tokenizer(multilingual=False)
    limits = dict.fromkeys(["min_new_tokens", "max_new_tokens"], FORCED_TOKEN_COUNT + 1)
    options = {"eos_token_id": tokenizer.eot, "pad_token_id": tokenizer.eot, "max_new_tokens": 224}

    def transcribe(path: Path) -> None:
        samples, size = read_audio(path), WINDOW_SECONDS * SAMPLE_RATE
        for batch in batched(np.split(samples, range(size, len(samples), size)), PEER_BATCH_SIZE):
            mels = extractor(batch, sampling_rate=SAMPLE_RATE, return_tensors="pt", device="cuda")
            prompt = [tokenizer.sot_sequence_including_notimestamps] * len(batch)
            _TRANSFORMERS.GenerationMixin.generate(
                network,
                mels.input_features.to("cuda", torch.float16),
                decoder_input_ids=torch.tensor(prompt, device="cuda"),
                **options | (limits if is_forced else {}),
            ).tolist()

    return transcribe


@click.command(help=__doc__)
@click.argument("audio", type=click.Path(exists=True, path_type=Path))
@click.option("--model", default=DEFAULT_MODEL, show_default=True, help="An English-only model.")
@click.option("--random-weights", is_flag=True, help="Download nothing, and force the tokens.")
def main(audio: Path, model: str, random_weights: bool) -> None:
    with TemporaryDirectory() as directory, ExitStack() as stack:
        hour = Path(directory, "hour.mp3")
        hour.write_bytes(audio.read_bytes() * ceil(3600 / Recording(audio).duration))
        if random_weights:
            save_random_model(MODELS[model], Path(directory))
            force_tokens(stack)
        weights = Path(directory if random_weights else model)
        if not weights.is_dir():
            weights = download_model(MODELS[model].repository, click.echo)
        engine, request = (
            TranscriptionEngine("cuda", Progress()),
            TranscriptionRequest(str(weights), ("en",)),
        )
        recording = Recording(hour)
        transcribers: dict[str, Callable[[Path], object]] = {
            "lexdiar": lambda path: engine.transcribe_recording(Recording(path), request),
            "transformers": load_transformers(weights, random_weights),
        }
        click.echo(f"{model}, {recording.duration:.0f} s, {torch.cuda.get_device_name()}")
        for name, transcribe in transcribers.items():
            transcribe(audio)  # warm-up
            start = time.perf_counter()
            transcribe(hour)
            seconds = time.perf_counter() - start
            click.echo(
                f"{name:<15}{seconds:6.1f} s{recording.duration / seconds:7.0f} times real time"
            )


if __name__ == "__main__":
    main()
