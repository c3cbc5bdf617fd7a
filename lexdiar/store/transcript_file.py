"""The .npz file of a transcript, and the checkpoints of a transcription in progress."""

from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import BinaryIO

import numpy as np

from lexdiar.store.atomic import read_optional, write_atomically
from lexdiar.store.records import decode_arrays, encode_arrays
from lexdiar.transcript import Transcript, UserCue

FILE_FORMAT = 2  # format 1 has no speaker embeddings
EMBEDDING_NAMES = ("voiceprints", "features", "speaker_embeddings")  # nearly all of a file


@dataclass(frozen=True, slots=True)
class ModelProvenance:
    model: str
    head: str  # the hash of the embedding head's weights
    languages: tuple[str, ...]
    speaker_model: str = ""  # the hash of its ONNX file; "" if there are no speaker embeddings
    # Whether some segments have a zero row, because they were made while the model was unavailable.
    is_partially_embedded: bool = False


@dataclass(frozen=True, slots=True)
class StoredTranscript:
    transcript: Transcript
    provenance: ModelProvenance
    duration: float = 0.0  # seconds of decoded audio
    losses: tuple[str, ...] = ()  # warnings about audio that could not be decoded
    cues: tuple[UserCue, ...] = ()  # if the words are those of the user's own captions


def encode_transcript(stored: StoredTranscript, key: str = "") -> bytes:
    arrays = {each.name: getattr(stored.transcript, each.name) for each in fields(Transcript)}
    record = {
        "format": FILE_FORMAT,
        "texts": arrays.pop("texts"),
        "origin": astuple(stored.provenance),
        "duration": stored.duration,
        "losses": stored.losses,
        "cues": [astuple(cue) for cue in stored.cues],
    }
    return encode_arrays(record, arrays, key)


def decode_transcript(
    content: BinaryIO | bytes | None, key: str = "", with_embeddings: bool = True
) -> StoredTranscript | None:
    """Return None if `content` is missing, is damaged or was stored under another `key`.

    Without `with_embeddings`, the arrays of `EMBEDDING_NAMES` have no columns.
    """
    if not (decoded := decode_arrays(content, key, () if with_embeddings else EMBEDDING_NAMES)):
        return None
    record, arrays = decoded
    model, head, languages, *speaker_model_fields = record["origin"]
    for name in EMBEDDING_NAMES:
        row_count = len(arrays["times" if name == "voiceprints" else "sizes"])
        arrays.setdefault(name, np.zeros((row_count, 0), np.float16))
    return StoredTranscript(
        Transcript(record["texts"], **arrays),
        ModelProvenance(model, head, tuple(languages), *speaker_model_fields),
        record["duration"],
        tuple(record["losses"]),
        tuple(UserCue(start, end, tuple(lines)) for start, end, lines in record["cues"]),
    )


@dataclass(frozen=True, slots=True)
class WindowCheckpoints:
    """The windows that an unfinished run has transcribed. With no `directory`, none is kept."""

    directory: Path | None = None

    def load_window(self, name: str, key: str) -> Transcript | None:
        content = read_optional(self.directory / f"{name}.npz") if self.directory else None
        return stored.transcript if (stored := decode_transcript(content, key)) else None

    def save_window(self, name: str, key: str, stored: StoredTranscript) -> None:
        if self.directory:
            write_atomically(self.directory / f"{name}.npz", encode_transcript(stored, key))
