"""The derived cache: one SQLite file, which can be deleted at any time.

A damaged, busy or read-only file only costs time: its values are computed again.
"""

import json
import math
import secrets
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from enum import StrEnum, auto
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lexdiar.store.keys import compute_cache_key

ALGORITHM_VERSION = 9  # raise it when any cached result or its encoding changes
VERSIONS_KEPT = 2  # of each value, so that undo finds the previous one
BUSY_TIMEOUT_SECONDS = 2.0
# These leave the file intact. Any other SQLite error means that it is damaged.
TRANSIENT_ERRORS = ("BUSY", "LOCKED", "READONLY", "CANTOPEN", "IOERR", "FULL", "PERM", "NOMEM")
# No WAL, which fails on network drives. Checksums stand in for synchronous writes.
SETUP = """
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS entries (
    kind TEXT, subject TEXT, inputs TEXT, checksum INTEGER, value BLOB,
    UNIQUE (kind, subject, inputs)
);
"""


class CacheKind(StrEnum):
    AUDIO_IDENTITY = auto()
    AUDIO_INDEX = auto()
    QUOTE_INDEX = auto()
    WEIGHTS_HASH = auto()
    PROVENANCE = auto()
    VOICES = auto()
    PROFILE = auto()
    DOUBTFUL_LINES = auto()
    LINKS = auto()
    BLOCK_FEATURES = auto()
    LABEL_NAMES = auto()
    LABELLED_LINES = auto()
    EXAMPLES = auto()
    EXAMPLE_COUNTS = auto()
    MANIFEST = auto()
    CLASSIFIER = auto()
    EVIDENCE = auto()
    CAST = auto()
    TEXTS_DIGEST = auto()
    WORD_SPEAKERS = auto()
    CONTENT = auto()
    SEGMENT_EMBEDDINGS = auto()
    INTRODUCTIONS = auto()
    SUMMARY = auto()
    SEARCH_TEXT = auto()
    SEARCH_LINES = auto()
    SEARCH_INDEX = auto()
    SEARCH_VOCABULARY = auto()
    CUE_DRAFTS = auto()
    CAPTION_DIGEST = auto()
    SITE_FILE = auto()
    SITE_POSTINGS = auto()
    SITE_INFLECTIONS = auto()


# These hold no name and nothing learned from one, and are slow to compute.
ANONYMOUS_KINDS = (
    CacheKind.AUDIO_IDENTITY,
    CacheKind.AUDIO_INDEX,
    CacheKind.WEIGHTS_HASH,
    CacheKind.PROVENANCE,
    CacheKind.VOICES,
    CacheKind.PROFILE,
    CacheKind.DOUBTFUL_LINES,
    CacheKind.SEGMENT_EMBEDDINGS,
    CacheKind.LINKS,
    CacheKind.BLOCK_FEATURES,
)


class CacheKey(NamedTuple):
    kind: CacheKind
    subject: str  # what the value is about, such as an episode; older versions of it are evicted
    inputs: str  # the hash of all that the value is computed from


def make_key(kind: CacheKind, subject: str, *inputs: object) -> CacheKey:
    return CacheKey(kind, subject, compute_cache_key(ALGORITHM_VERSION, *inputs))


class DerivedCache:
    """One snapshot's connection. After `purge_names`, older connections can no longer write."""

    def __init__(self, path: Path) -> None:
        self._path, self._mutex = path, threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self.generation = 0
        with self._tolerating_errors():
            connection = sqlite3.connect(
                path, timeout=BUSY_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
            )
            weakref.finalize(self, connection.close)
            connection.executescript(SETUP)
            self.generation = _read_generation(connection) or _start_generation(connection)
            self._connection = connection

    def get_or_compute[T](self, key: CacheKey, compute: Callable[[], T], *record_types: type) -> T:
        """Return the value stored under `key`, or else store and return `compute()`.

        A value is JSON data, bytes, NumPy arrays, and dataclasses that are among `record_types`. A
        list reads back as a tuple if it is a field of a dataclass.
        """
        condition = "kind = ? AND subject = ? AND inputs = ?"
        stored: list[T] = self._select(condition, key, record_types)
        if stored:
            return stored[0]
        self._insert(key, _encode(value := compute()))
        return value

    def get_latest(self, key: CacheKey, *record_types: type) -> Any:
        """Return the value for `key`, or else its subject's newest value, or else None."""
        condition = "kind = ? AND subject = ? ORDER BY inputs = ? DESC, rowid DESC"
        return next(iter(self._select(condition, key, record_types)), None)

    def purge_names(self, owners: Sequence[str] | None = None) -> None:
        """Overwrite every value that was derived from labels, which includes the spoken words.

        `owners` limits that to the subjects that are one of them, a slash and a model key.
        """
        is_purged = False
        with self._tolerating_errors():
            if self._connection:
                with self._connection as connection:
                    connection.execute("BEGIN IMMEDIATE")
                    connection.execute(
                        "DELETE FROM entries"
                        " WHERE kind NOT IN (SELECT value FROM json_each(:kinds))"
                        " AND (:owners = 'null' OR substr(subject, 1, instr(subject, '/') - 1)"
                        " IN (SELECT value FROM json_each(:owners)))",
                        {"kinds": json.dumps(ANONYMOUS_KINDS), "owners": json.dumps(owners)},
                    )
                    self.generation = _start_generation(connection)
                is_purged = True
        if not is_purged:
            self._delete_file()

    def _select(self, condition: str, key: CacheKey, record_types: Sequence[type]) -> list[Any]:
        """Return a list of one value, or of none."""
        rows = []
        with self._tolerating_errors():
            if self._connection:
                query = f"SELECT inputs, checksum, value FROM entries WHERE {condition} LIMIT 1"
                rows = self._connection.execute(query, key).fetchall()
        return [
            _decode(content, record_types)
            for inputs, checksum, content in rows
            if isinstance(content, bytes)
            and checksum == _compute_checksum(key._replace(inputs=inputs), content)
        ]

    def _insert(self, key: CacheKey, content: bytes) -> None:
        with self._tolerating_errors():
            if not self._connection:
                return
            with self._connection as connection:
                connection.execute("BEGIN IMMEDIATE")
                if _read_generation(connection) != self.generation:
                    return
                row = (*key, _compute_checksum(key, content), content)
                connection.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", row)
                connection.execute(
                    "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries"
                    " WHERE kind = ? AND subject = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                    (key.kind, key.subject, VERSIONS_KEPT),
                )

    @contextmanager
    def _tolerating_errors(self) -> Iterator[None]:
        with self._mutex:
            try:
                yield
            except (sqlite3.Error, UnicodeDecodeError) as error:
                name = getattr(error, "sqlite_errorname", None) or ""
                if "READONLY" not in name:
                    self._connection = None
                if not any(each in name for each in TRANSIENT_ERRORS):
                    with suppress(OSError):
                        self._delete_file()

    def _delete_file(self) -> None:
        for suffix in ("", "-journal"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)


def _read_generation(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _start_generation(connection: sqlite3.Connection) -> int:
    connection.execute(f"PRAGMA user_version = {(generation := 1 + secrets.randbits(30))}")
    return generation


def _compute_checksum(key: CacheKey, content: bytes) -> int:
    return zlib.crc32(content, zlib.crc32(ascii(tuple(map(str, key))).encode()))


def _encode(value: object) -> bytes:
    """Return a line of JSON, then the bytes and the arrays that it refers to, in order."""
    buffers = []

    def encode_object(item: Any) -> dict[str, Any]:
        if isinstance(item, np.ndarray):
            buffers.append(item.tobytes())
            return {"$": ["ndarray", item.dtype.str, item.shape]}
        if isinstance(item, bytes):
            buffers.append(item)
            return {"$": ["bytes", len(item)]}
        if not is_dataclass(item):
            raise TypeError(f"cannot cache a {type(item).__name__}")
        return {"$": [type(item).__name__, *(getattr(item, each.name) for each in fields(item))]}

    header = json.dumps(value, default=encode_object).encode()
    return b"".join([header, b"\n", *buffers])


def _decode(content: bytes, record_types: Sequence[type]) -> Any:
    offset = content.index(b"\n") + 1
    types_by_name = {each.__name__: each for each in record_types}

    def decode_object(item: dict[str, Any]) -> Any:
        nonlocal offset
        if not isinstance(tagged := item.get("$"), list):
            return item
        name, *values = tagged
        if name == "bytes":
            offset += values[0]
            return content[offset - values[0] : offset]
        if name != "ndarray":
            return types_by_name[name](*[tuple(v) if type(v) is list else v for v in values])
        dtype, shape = values
        # frombuffer refuses object arrays, whose bytes would be pointers.
        array = np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape).copy()
        offset += array.nbytes
        return array

    return json.loads(content[:offset], object_hook=decode_object)
