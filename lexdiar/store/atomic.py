"""Writes of one file that happen whole or not at all."""

import os
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from lexdiar.errors import LexdiarError

TEMPORARY_PATTERN = ".lexdiar-*.tmp"
ABANDONED_SECONDS = 600  # an older temporary file was left by a killed process
# Windows refuses to replace a file while a player, an indexer or a virus scanner has it open.
REPLACE_RETRY_SECONDS = (0.01, 0.05, 0.2, 0.5, 1.0, 3.0) if sys.platform == "win32" else ()


def read_optional(path: str | Path) -> bytes | None:
    """Return None if the file does not exist. Any other error is raised."""
    try:
        with open(path, "rb") as file:  # noqa: PTH123 (`path` is a str in loops over all episodes)
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_atomically(path: Path, content: bytes, durable: bool = True) -> None:
    """`durable` waits for fsync, which a file that is cheap to compute again does not need."""
    with open_atomically(path, durable) as file:
        file.write(content)


@contextmanager
def open_atomically(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield a temporary file, which replaces `path` if the block succeeds."""
    temporary_path = make_temporary_path(path)
    with reporting_write_errors(path):
        try:
            with create_file(temporary_path, durable) as file:
                yield file
            replace_file(temporary_path, path)
        finally:
            temporary_path.unlink(missing_ok=True)


def make_temporary_path(path: Path) -> Path:
    return path.with_name(TEMPORARY_PATTERN.replace("*", secrets.token_hex(6)))


@contextmanager
def create_file(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as file:
        yield file
        file.flush()
        if durable:
            os.fsync(file.fileno())


def replace_file(source: Path, target: Path) -> None:
    for delay in REPLACE_RETRY_SECONDS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(delay)
    source.replace(target)


@contextmanager
def reporting_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LexdiarError(f"cannot write {path}: {error.strerror}") from error


def exclude_from_git(directory: Path) -> None:
    if not (directory / ".gitignore").exists():
        write_atomically(directory / ".gitignore", b"*\n")


def remove_abandoned_files(directory: Path) -> None:
    """Delete old temporary files. `directory` is listed once in `ABANDONED_SECONDS` at most."""
    _remove_abandoned_files(directory.absolute(), time.time() // ABANDONED_SECONDS)


@lru_cache
def _remove_abandoned_files(directory: Path, _period: float) -> None:
    for path in directory.glob(TEMPORARY_PATTERN):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > ABANDONED_SECONDS:
                path.unlink()
