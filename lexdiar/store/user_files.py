"""`show.toml` and `labels/` as they were at one moment: all that the user gave, as bytes."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from lexdiar.errors import LexdiarError, NewerFormatError
from lexdiar.labels import rows
from lexdiar.labels.episodes import Episode, normalize_text
from lexdiar.store.atomic import read_optional
from lexdiar.store.directory import ShowDirectory
from lexdiar.text.tables import MAX_FILE_BYTES, decode_text

LABELS_FORMAT = 2
SETTINGS = "show.toml"
FORMAT = "labels/format.txt"
MODEL = "labels/model.txt"
EPISODES = "labels/episodes.csv"
SPELLINGS = "labels/spellings.csv"
WAITING = "labels/waiting.csv"
IMPORTS = "labels/imports.csv"
RENAMES = "labels/renames.csv"
REMOVED = "labels/removed.csv"
OUTPUTS = "labels/outputs.csv"  # `OutputRegistry` reads and writes it; it is in no snapshot
SHARED_TABLES: dict[str, rows.Table[Any]] = {
    EPISODES: rows.EPISODES,
    SPELLINGS: rows.SPELLINGS,
    WAITING: rows.WAITING,
    IMPORTS: rows.IMPORTS,
    RENAMES: rows.RENAMES,
    REMOVED: rows.EPISODES,
}
# An episode's files are `<title>.<hash><suffix>.csv`. Only the hash and the suffix count.
LABELS_SUFFIX, CORRECTIONS_SUFFIX, CUES_SUFFIX = "", ".text", ".captions"
EPISODE_TABLES: dict[str, rows.Table[Any]] = {
    LABELS_SUFFIX: rows.LABELS,
    CORRECTIONS_SUFFIX: rows.CORRECTIONS,
    CUES_SUFFIX: rows.USER_CUES,
}
_EPISODE_FILE = re.compile(
    r"labels/(?:[^/]*\.)?([0-9a-f]{16})(\.text|\.captions)?\.csv", re.IGNORECASE
)

FileEdits = dict[str, bytes | None]  # by name relative to the show; None deletes the file


@dataclass(frozen=True)
class UserFiles:
    """Immutable. The `encode_` methods return edits, which `apply_change` writes."""

    show_path: Path
    contents: Mapping[str, bytes]
    other_names: tuple[str, ...] = ()  # files in labels/ that lexdiar does not read
    # Shared with the copies that `with_edits` makes, so that each file is parsed once.
    _parsed: dict[tuple[str, bytes], list[Any]] = field(
        default_factory=dict, compare=False, repr=False
    )

    def with_edits(self, edits: FileEdits) -> Self:
        merged = {**self.contents, **edits}
        return replace(self, contents={k: v for k, v in merged.items() if v is not None})

    @cached_property
    def episode_files(self) -> dict[tuple[str, str], str]:
        """Maps an episode's hash and a suffix to the file's name."""
        names: dict[tuple[str, str], str] = {}
        for name in sorted(self.contents):
            if (key := parse_episode_file_name(name)) and names.setdefault(key, name) != name:
                raise LexdiarError(
                    f"{self.show_path / names[key]} and {Path(name).name} are for one episode;"
                    " join them"
                )
        return names

    def get_episode_file_name(self, episode: Episode, suffix: str) -> str:
        if name := self.episode_files.get((episode.hash, suffix)):
            return name
        slug = normalize_text(episode.title).replace(" ", "-")[:40] or "episode"
        return f"labels/{slug}.{episode.hash}{suffix}.csv"

    def get_episode_content(self, episode: Episode, suffix: str) -> bytes | None:
        return self.contents.get(self.episode_files.get((episode.hash, suffix), ""))

    def read_text(self, name: str) -> str:
        return decode_text(self.contents.get(name, b""), self.show_path / name)

    def read_table(self, name: str) -> list[Any]:
        table, content = find_table(name), self.contents.get(name)
        if not table or not content:
            return []
        if (name, content) not in self._parsed:
            self._parsed[name, content] = table.decode(content, self.show_path / name)
        return list(self._parsed[name, content])

    def encode_table(self, name: str, records: Iterable[Any]) -> FileEdits:
        """Return no edit if the file has these records, so that the user's layout is kept."""
        table, records = find_table(name), list(records)
        assert table, name
        if set(records) == set(self.read_table(name)):
            return {}
        content, source = table.encode(records), f"{self.show_path / name} could not be read back"
        if len(content) > MAX_FILE_BYTES:
            raise LexdiarError(
                f"nothing was changed: {self.show_path / name} would be over the limit of"
                f" {MAX_FILE_BYTES // 10**6} MB"
            )
        self._parsed[name, content] = table.decode(content, f"nothing was changed: {source}")
        return {name: content}

    @property
    def format_version(self) -> int:
        return max(map(int, re.findall(r"\d{1,9}", self.read_text(FORMAT))), default=0)


def parse_episode_file_name(name: str) -> tuple[str, str] | None:
    """Return the episode's hash and the file's suffix."""
    match = _EPISODE_FILE.fullmatch(name)
    return (match[1].lower(), (match[2] or LABELS_SUFFIX).lower()) if match else None


def find_table(name: str) -> rows.Table[Any] | None:
    key = parse_episode_file_name(name)
    return EPISODE_TABLES[key[1]] if key else SHARED_TABLES.get(name)


def is_user_file(name: str) -> bool:
    return name in (SETTINGS, FORMAT, MODEL) or find_table(name) is not None


def holds_names(name: str) -> bool:
    """Whether the file is a table that lists speakers or an episode's people."""
    return find_table(name) in (rows.LABELS, rows.WAITING, rows.EPISODES)


def encode_format_version() -> FileEdits:
    return {FORMAT: b"lexdiar labels, format %d\n" % LABELS_FORMAT}


def read_user_files(directory: ShowDirectory) -> UserFiles:
    names = []
    with suppress(FileNotFoundError):
        names = sorted(os.listdir(directory.labels_path))  # noqa: PTH208 (five times as fast)
    # Editors and spreadsheets keep lock files beside the ones that they have open.
    names = [SETTINGS, *(f"labels/{name}" for name in names if not name.startswith((".", "~$")))]
    contents, other_names = {}, []
    for name in names:
        if not is_user_file(name):
            other_names += [name] * (name != OUTPUTS)
        elif (content := _read_limited(f"{directory.path}/{name}")) is not None:
            contents[name] = content
    files = UserFiles(directory.path, contents, tuple(other_names))
    if files.format_version > LABELS_FORMAT:
        raise NewerFormatError(directory.labels_path)
    return files


def _read_limited(path: str) -> bytes | None:
    try:
        if os.path.getsize(path) > MAX_FILE_BYTES:  # noqa: PTH202
            raise LexdiarError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB")
        return read_optional(path)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise LexdiarError(f"cannot read {path}: {error.strerror}") from error
