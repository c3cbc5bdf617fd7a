"""Whisper's weights under openai-whisper's tensor names, from either checkpoint format."""

import json
import pickle
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor
from whisper.model import ModelDimensions
from whisper.tokenizer import LANGUAGES, Tokenizer, get_tokenizer

from lexdiar.asr.hub import download_model
from lexdiar.asr.models import MODELS, Model, resolve_model
from lexdiar.errors import LexdiarError

# Substitutions from transformers' tensor names to openai-whisper's, applied in order.
TENSOR_NAME_SUBSTITUTIONS = [
    (r"^model\.", ""),
    (r"\.layers\.", ".blocks."),
    (r"final_layer_norm", "mlp_ln"),
    (r"attn_layer_norm", "attn_ln"),
    (r"self_attn", "attn"),
    (r"encoder_attn", "cross_attn"),
    (r"q_proj", "query"),
    (r"k_proj", "key"),
    (r"v_proj", "value"),
    (r"out_proj", "out"),
    (r"fc1", "mlp.0"),
    (r"fc2", "mlp.2"),
    (r"encoder\.layer_norm", "encoder.ln_post"),
    (r"decoder\.layer_norm", "decoder.ln"),
    (r"embed_positions\.weight", "positional_embedding"),
    (r"embed_tokens", "token_embedding"),
]
WEIGHTS_FILE = "model.safetensors"
MULTILINGUAL_VOCAB_SIZE = 51865  # with 99 languages; each further language adds one

CheckpointContents = tuple[ModelDimensions, Collection[str], Callable[[str], Tensor]]


@dataclass(frozen=True, slots=True)
class Checkpoint:
    model: Model
    path: Path  # of the file that holds the weights
    dimensions: ModelDimensions
    names: Collection[str]
    read: Callable[[str], Tensor]  # one tensor at a time, to limit peak memory while loading

    @property
    def languages(self) -> list[str]:
        return list(LANGUAGES)[: self._language_count if self.model.multilingual else 1]

    @property
    def _language_count(self) -> int:
        return int(max(self.dimensions.n_vocab - MULTILINGUAL_VOCAB_SIZE, 0) + 99)

    def get_tokenizer(self, language: str = "en") -> Tokenizer:
        return get_tokenizer(
            self.model.multilingual, num_languages=self._language_count, language=language
        )


def open_checkpoint(source: str, log: Callable[[str], None] = lambda _: None) -> Checkpoint:
    """Open `source`: a model name, a transformers directory or an openai-whisper `.pt` file."""
    source = resolve_model(source, Path())
    path = download_model(MODELS[source].repository, log) if source in MODELS else Path(source)
    try:
        dimensions, names, read = _open_directory(path) if path.is_dir() else _open_file(path)
    except FileNotFoundError as error:
        raise LexdiarError(f"{path} needs both config.json and model.safetensors") from error
    except (
        EOFError,
        KeyError,
        TypeError,
        ValueError,
        RuntimeError,
        SafetensorError,
        pickle.UnpicklingError,
    ) as error:
        raise LexdiarError(f"{path} is corrupt or is not a Whisper checkpoint") from error
    shape = (dimensions.n_audio_state, dimensions.n_audio_layer, dimensions.n_text_layer)
    for model in MODELS.values():
        same_shape = shape == (model.width, model.encoder_blocks, model.decoder_blocks)
        if same_shape and model.multilingual == (dimensions.n_vocab >= MULTILINGUAL_VOCAB_SIZE):
            file_path = path / WEIGHTS_FILE if path.is_dir() else path
            return Checkpoint(model, file_path.resolve(), dimensions, names, read)
    raise LexdiarError(
        f"lexdiar has no voice head for {path}; the supported models are {', '.join(MODELS)}"
    )


def _open_directory(directory: Path) -> CheckpointContents:
    config = json.loads((directory / "config.json").read_bytes())
    dimensions = ModelDimensions(
        n_mels=config["num_mel_bins"],
        n_audio_ctx=config["max_source_positions"],
        n_audio_state=config["d_model"],
        n_audio_head=config["encoder_attention_heads"],
        n_audio_layer=config["encoder_layers"],
        n_vocab=config["vocab_size"],
        n_text_ctx=config["max_target_positions"],
        n_text_state=config["d_model"],
        n_text_head=config["decoder_attention_heads"],
        n_text_layer=config["decoder_layers"],
    )
    path = directory / WEIGHTS_FILE
    with safe_open(path, "pt") as file:
        stored_names = {_convert_name(key): key for key in file.keys()}  # noqa: SIM118 (not a mapping)

    # Remap the file for each block: a single mapping would keep every page read resident.
    map_file = lru_cache(1)(lambda _: safe_open(path, "pt"))

    def read_tensor(name: str) -> Tensor:
        tensor: Tensor = map_file(tuple(name.split(".")[:3])).get_tensor(stored_names[name])
        return tensor

    return dimensions, stored_names.keys(), read_tensor


def _open_file(path: Path) -> CheckpointContents:
    contents = torch.load(path, "cpu", weights_only=True, mmap=True)
    tensors = contents["model_state_dict"]
    return ModelDimensions(**contents["dims"]), tensors.keys(), tensors.__getitem__


def _convert_name(key: str) -> str:
    for pattern, replacement in TENSOR_NAME_SUBSTITUTIONS:
        key = re.sub(pattern, replacement, key)
    return key
