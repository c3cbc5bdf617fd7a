"""A model's quantized weights on disk. They are memory-mapped, and shared between processes."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from os import fsync
from pathlib import Path
from zipfile import ZipFile

import torch
from filelock import FileLock
from torch import Tensor

from lexdiar.asr import kernels
from lexdiar.asr.checkpoint import Checkpoint
from lexdiar.asr.hub import get_assets_directory
from lexdiar.asr.kernels.instructions import HAS_INT32_DOT_PRODUCT, PANEL_WIDTH


class WeightCache:
    def __init__(self, tensors: dict[str, list[Tensor]]) -> None:
        self.tensors = tensors

    def get_or_compute(self, name: str, compute: Callable[[], list[Tensor]]) -> list[Tensor]:
        if name not in self.tensors:
            self.tensors[name] = compute()
        return self.tensors[name]


@contextmanager
def open_weight_cache(checkpoint: Checkpoint, part: str) -> Iterator[WeightCache]:
    """Save the cache on exit if it was missing, outdated or damaged. A failure only costs time.

    There is one file for each model, `part` and kind of processor, so none is ever left over.
    """
    layout = f"int{32 if HAS_INT32_DOT_PRODUCT else 16}x{PANEL_WIDTH}"
    path = get_assets_directory() / f"{checkpoint.model.name}-{part}-{layout}.pt"
    key = _compute_key(checkpoint)
    tensors = _load_tensors(path, key)
    is_current = bool(tensors)
    yield WeightCache(tensors)
    if not is_current:
        with suppress(OSError, RuntimeError):
            _save_atomically({key: tensors}, path)


def _load_tensors(path: Path, key: str) -> dict[str, list[Tensor]]:
    """Return none unless the file has `key`, and right checksums, which torch does not verify."""
    with suppress(Exception), ZipFile(path) as archive:  # damage can raise nearly any type
        tensors: dict[str, list[Tensor]] = torch.load(path, weights_only=True, mmap=True)[key]
        if archive.testzip() is None:
            return tensors
    return {}


def _compute_key(checkpoint: Checkpoint) -> str:
    """Identify the weights' file, and the source code that decides how they are packed."""
    status = checkpoint.path.stat()
    digest = hashlib.sha256(repr((checkpoint.path, status.st_size, status.st_ctime_ns)).encode())
    directory = Path(kernels.__file__).parent
    for source in sorted([*directory.glob("*.py"), directory.parent / "layers.py"]):
        digest.update(source.read_bytes())
    return digest.hexdigest()


def _save_atomically(contents: object, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial_path = path.with_suffix(".partial")
    with FileLock(path.with_suffix(".lock"), timeout=0):  # its Timeout is an OSError
        try:
            with partial_path.open("wb") as file:
                torch.save(contents, file)
                file.flush()
                fsync(file.fileno())
            partial_path.replace(path)
        finally:
            partial_path.unlink(missing_ok=True)
