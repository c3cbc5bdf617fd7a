"""Hidden-state extractors for the probed models. Layer 0 is the convolutions' output."""

from collections.abc import Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lexdiar.asr import FRAMES_PER_SECOND
from lexdiar.asr.backend import choose_backend
from lexdiar.asr.checkpoint import open_checkpoint
from lexdiar.asr.encoder import Encoder
from lexdiar.asr.models import MODELS
from lexdiar.audio import SAMPLE_RATE, Samples
from lexdiar.errors import LexdiarError

HOP_SAMPLES = SAMPLE_RATE // FRAMES_PER_SECOND
WINDOW_SAMPLES = 30 * SAMPLE_RATE  # Longer audio is encoded one window at a time.
LOOKAHEAD_SAMPLES = 80  # A wav2vec frame's receptive field exceeds its hop by this much.
TRANSFORMERS_MODEL_TYPES = ("hubert", "wav2vec2", "wavlm")


class WhisperExtractor:
    # Whisper pads every window to 30 s, so short utterances are packed into one.
    max_pack_seconds = 29.0

    def __init__(self, name: str, device: str | None) -> None:
        self._checkpoint, self._backend = open_checkpoint(name), choose_backend(device)
        self.name, self.depth = name, self._checkpoint.model.encoder_blocks

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self._checkpoint, self._backend)

    def encode_window(self, samples: Samples, layers: Collection[int]) -> dict[int, Tensor]:
        return self._encoder.compute_hidden_states(samples[:WINDOW_SAMPLES], layers)


class TransformersExtractor:
    max_pack_seconds = 0.0

    def __init__(self, name: str, config: Any, device: str | None) -> None:
        self.name, self.depth = name, config.num_hidden_layers
        self.device = choose_backend(device).device

    @cached_property
    def _preprocessor(self) -> Any:
        return load_pretrained("AutoFeatureExtractor", self.name)

    @cached_property
    def _model(self) -> Any:
        return load_pretrained("AutoModel", self.name).to(self.device)

    @torch.inference_mode()
    def encode_window(self, samples: Samples, layers: Collection[int]) -> dict[int, Tensor]:
        inputs = self._preprocessor(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        model, hidden_states = self._model, {}
        # Skip the blocks after the last of `layers`.
        blocks, model.encoder.layers = model.encoder.layers, model.encoder.layers[: max(layers)]

        def register_hook(layer: int) -> Any:
            def store_output(_module: object, _inputs: object, output: Any) -> None:
                frames = (output[0] if isinstance(output, tuple) else output)[0]
                hidden_states[layer] = frames if layer else frames.T

            module = blocks[layer - 1] if layer else model.feature_extractor
            return module.register_forward_hook(store_output)

        handles = [register_hook(layer) for layer in layers]
        try:
            model(inputs.input_values.to(self.device))
        finally:
            model.encoder.layers = blocks
            for handle in handles:
                handle.remove()
        return hidden_states


Extractor = WhisperExtractor | TransformersExtractor


def create_extractor(name: str, device: str | None = None) -> Extractor:
    """`name` is a Whisper model, or a HuBERT, wav2vec 2.0 or WavLM's repository or directory."""
    if (short_name := name.removeprefix("openai/whisper-")) in MODELS or Path(name).is_file():
        return WhisperExtractor(short_name, device)
    config = load_pretrained("AutoConfig", name)
    if config.model_type == "whisper":
        return WhisperExtractor(name, device)
    if config.model_type not in TRANSFORMERS_MODEL_TYPES:
        raise LexdiarError(
            f"{name} has model type {config.model_type}; expected one of whisper,"
            f" {', '.join(TRANSFORMERS_MODEL_TYPES)}"
        )
    return TransformersExtractor(name, config, device)


def load_pretrained(class_name: str, model_name: str) -> Any:
    """Call `transformers.<class_name>.from_pretrained(model_name)`, with logging off."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, class_name).from_pretrained(model_name)
    except (OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise LexdiarError(
            f"could not load {model_name}; choose another with --model: {cause}"
        ) from error


def extract_frames(
    model: Extractor, clips: Sequence[Samples], layers: Collection[int]
) -> dict[int, list[Tensor]]:
    """Return, for each layer, each clip's (frame_count, width) frames: one per HOP_SAMPLES."""
    frame_counts = [-(-len(clip) // HOP_SAMPLES) for clip in clips]
    total_frames = sum(frame_counts)
    padded_clips = [np.pad(clip, (0, -len(clip) % HOP_SAMPLES)) for clip in clips]
    samples = np.concatenate([*padded_clips, np.zeros(LOOKAHEAD_SAMPLES, np.float32)])
    windows: dict[int, list[Tensor]] = {layer: [] for layer in layers}
    for start in range(0, HOP_SAMPLES * total_frames, WINDOW_SAMPLES):
        window = samples[start : start + WINDOW_SAMPLES + LOOKAHEAD_SAMPLES]
        for layer, frames in model.encode_window(window, layers).items():
            windows[layer].append(frames.half().cpu())
    return {
        layer: list(torch.cat(windows[layer])[:total_frames].split(frame_counts))
        for layer in layers
    }
