"""The Whisper models that lexdiar supports."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from lexdiar.errors import LexdiarError


@dataclass(frozen=True, slots=True)
class Model:
    name: str
    width: int
    encoder_blocks: int
    decoder_blocks: int
    voice_block: int  # counted from 1; docs/benchmarks.md says how each was chosen
    # The decoder's (block, head) pairs whose cross-attention tracks time, counted from 0. Copied
    # from `alignment_heads` in the repository's generation_config.json, which local weights lack.
    alignment_heads: tuple[tuple[int, int], ...]
    # After each of these encoder blocks, frames are merged until this share of them is left.
    # docs/benchmarks.md says how they were chosen.
    merge_schedule: tuple[tuple[int, float], ...] = ()

    @property
    def repository(self) -> str:
        return f"openai/whisper-{self.name}"

    @property
    def multilingual(self) -> bool:
        return not self.name.endswith(".en")


# The models that have an embedding head.
# fmt: off
MODELS = {
    model.name: model
    for model in [
        Model("tiny.en", 384, 4, 4, voice_block=2, alignment_heads=(
            (1, 0), (2, 0), (2, 5), (3, 0), (3, 1), (3, 2), (3, 3), (3, 4),
        )),
        Model("small.en", 768, 12, 12, voice_block=6, alignment_heads=(
            (6, 6), (7, 0), (7, 3), (7, 8), (8, 2), (8, 5), (8, 7), (9, 0), (9, 4), (9, 8),
            (9, 10), (10, 0), (10, 1), (10, 2), (10, 3), (10, 6), (10, 11), (11, 2), (11, 4),
        ), merge_schedule=((2, 0.66), (6, 0.5))),
        Model("medium.en", 1024, 24, 24, voice_block=14, alignment_heads=(
            (11, 4), (14, 1), (14, 12), (14, 14), (15, 4), (16, 0), (16, 4), (16, 9), (17, 12),
            (17, 14), (18, 7), (18, 10), (18, 15), (20, 0), (20, 3), (20, 9), (20, 14), (21, 12),
        ), merge_schedule=((4, 0.66), (14, 0.5))),
        Model("tiny", 384, 4, 4, voice_block=2, alignment_heads=(
            (2, 2), (3, 0), (3, 2), (3, 3), (3, 4), (3, 5),
        )),
        Model("small", 768, 12, 12, voice_block=4, alignment_heads=(
            (5, 3), (5, 9), (8, 0), (8, 4), (8, 7), (8, 8), (9, 0), (9, 7), (9, 9), (10, 5),
        )),
        Model("large-v3-turbo", 1280, 32, 4, voice_block=16, alignment_heads=(
            (2, 4), (2, 11), (3, 3), (3, 6), (3, 11), (3, 14),
        ), merge_schedule=((5, 0.66),)),
    ]
}
# fmt: on
DEFAULT_MODEL = "medium.en"
MULTILINGUAL_MODEL = "large-v3-turbo"
LANGUAGE_DETECTOR = "tiny"


def resolve_model(source: str | os.PathLike[str], base_directory: Path) -> str:
    """Return a key of `MODELS`, or the absolute path of local weights.

    A relative `source` is resolved against `base_directory`.
    """
    if isinstance(source, str) and source.lower() in MODELS:
        return source.lower()
    path = base_directory / Path(source).expanduser()
    if not path.exists():
        raise LexdiarError(
            f"no model {str(source)!r}: use {', '.join(MODELS)},"
            " or the path of a directory or a .pt file"
        )
    return str(path.resolve())


def parse_layers(text: str, first: int, last: int) -> list[int]:
    """Parse `2,14,24`, `10-16` or `all` into sorted layer numbers from `first` to `last`."""
    layers: set[int] = set()
    for part in text.lower().replace("all", f"{first}-{last}").replace(",", " ").split():
        match = re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part)
        if not match or not first <= int(match[1]) <= int(match[2] or match[1]) <= last:
            raise LexdiarError(
                f"invalid layer {part!r}: expected numbers from {first} to {last},"
                " as a list (1,3) or a range (2-4)"
            )
        layers.update(range(int(match[1]), int(match[2] or match[1]) + 1))
    return sorted(layers or range(first, last + 1))
