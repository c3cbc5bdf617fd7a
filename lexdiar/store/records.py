"""Checksummed files that hold a JSON record, alone or with NumPy arrays. None is a pickle.

An I/O error is raised, and is never taken for damage.
"""

import errno
import io
import json
import zlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from lexdiar.store.atomic import read_optional, write_atomically

Arrays = dict[str, NDArray[Any]]
CHECKSUM_PREFIX_BYTES = len(b'["00000000", ')


def encode_record(record: object, key: str = "") -> bytes:
    """Return the JSON list `[crc32, key, record]`."""
    return _prepend_checksum(json.dumps([key, record]).encode()[1:])


def decode_record(content: bytes | None, key: str = "") -> Any:
    """Return None if `content` is missing, is damaged or was stored under another `key`."""
    if content is None or content != _prepend_checksum(content[CHECKSUM_PREFIX_BYTES:]):
        return None
    _, stored_key, record = json.loads(content)
    return record if stored_key == key else None


def encode_arrays(record: object, arrays: Mapping[str, Any], key: str = "") -> bytes:
    """Return an .npz archive, whose members carry their own CRC-32."""
    buffer, text = io.BytesIO(), json.dumps([key, record]).encode()
    np.savez(buffer, record=np.frombuffer(text, np.uint8), **arrays)
    return buffer.getvalue()


def decode_arrays(
    content: BinaryIO | bytes | None, key: str = "", skipped_names: Collection[str] = ()
) -> tuple[Any, Arrays] | None:
    """Return None if `content` is missing, is damaged or was stored under another `key`.

    The arrays of `skipped_names` are not read, so damage to them is not detected.
    """
    if content is None:
        return None
    try:
        with np.load(io.BytesIO(content) if isinstance(content, bytes) else content) as archive:
            stored_key, record = json.loads(archive["record"].tobytes())
            names = (name for name in archive.files if name not in ("record", *skipped_names))
            arrays = {name: archive[name] for name in names}
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # zipfile and NumPy have a dozen exception types for damage
        # EINVAL comes from a seek to a damaged offset.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        return None
    return (record, arrays) if stored_key == key else None


class RecordDirectory:
    """A file for each key. A damaged file reads as None, so that its caller computes it again."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read_record(self, key: str) -> Any:
        return decode_record(read_optional(self.path / f"{key}.json"), key)

    def write_record(self, key: str, record: object) -> None:
        write_atomically(self.path / f"{key}.json", encode_record(record, key), durable=False)

    def read_arrays(self, name: str, key: str) -> Arrays | None:
        decoded = decode_arrays(read_optional(self.path / f"{name}.npz"), key)
        return decoded[1] if decoded else None

    def write_arrays(self, name: str, key: str, arrays: Mapping[str, Any]) -> None:
        content = encode_arrays(None, arrays, key)
        write_atomically(self.path / f"{name}.npz", content, durable=False)


def _prepend_checksum(rest: bytes) -> bytes:
    return b'["%08x", %b' % (zlib.crc32(rest), rest)
