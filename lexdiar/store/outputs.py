"""Which files lexdiar wrote, and the guard that keeps other files from being overwritten."""

import csv
import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from lexdiar.errors import LexdiarError
from lexdiar.formats import FORMATS
from lexdiar.formats.layout import Layout, Variant
from lexdiar.store import user_files
from lexdiar.store.atomic import read_optional
from lexdiar.store.directory import ShowDirectory
from lexdiar.store.keys import compute_digest
from lexdiar.store.records import decode_record, encode_record
from lexdiar.store.transaction import FileWrites
from lexdiar.text.locations import SITE_MANIFEST_NAME
from lexdiar.text.tables import unescape_cell, write_table

REGISTRY_NAME = "outputs.json"
SHARED_COLUMNS = ("sha256", "hash", "model", "line length", "cue length", "words", "path")
OPTION_COLUMNS = ("clean", "names", "times", "title", "show names")  # absent from older files
SITE_MANIFEST_FORMAT = "site 1"
# The suffixes that clips had in the versions that stored no `OutputKind`.
LEGACY_CLIP_SUFFIXES = (".wav", ".flac", ".mp3", ".m4a", ".opus", ".ogg", ".mp4")
SIDECAR_SUFFIXES = (".vtt", ".srt", ".txt")  # of the files beside a clip


class OutputKind(StrEnum):
    """An output replaces one of another kind only with `force`. The values are stored."""

    CAPTIONS = "captions"
    CLIP = "clip"
    LABELS = "labels"
    TALK = "talk"
    PACK = "pack"
    SITE = "site"
    UNKNOWN = ""  # stored by an earlier version; after `_infer_kinds`, `LABELS` or `TALK`


KIND_DESCRIPTIONS = {
    OutputKind.CAPTIONS: "holds the captions of a whole episode",
    OutputKind.CLIP: "is part of a clip",
    OutputKind.LABELS: "holds an exported table of labels",
    OutputKind.TALK: "holds talk times",
    OutputKind.PACK: "is a pack of a show",
    OutputKind.SITE: "is part of a site",
    OutputKind.UNKNOWN: "holds talk times or an exported table of labels",
}
CONFLICT_ADVICE = "choose another name with -o, or --force overwrites it"


@dataclass(frozen=True, slots=True)
class OutputRecord:
    path: str = ""  # from `ShowDirectory.format_path`
    digest: str = ""  # of the content that was written
    episode_hash: str = ""  # empty for a file that holds no captions
    audio_path: str = ""
    model_key: str = ""  # whose transcript the captions have; empty for the show's model
    layout: Layout = field(default_factory=Layout)
    writer_identity: int = 0  # `ShowDirectory.identity`
    content_key: str = ""  # of the version in `ExportHistory`; empty if another copy wrote the file
    is_refreshed: bool = False  # last written by a refresh, and not on request
    kind: OutputKind = OutputKind.UNKNOWN
    clip_path: str = ""  # for a clip's sidecar file, the `path` of its audio or video
    clip_source: tuple[str, float, float] | None = None  # episode hash, start and end of a clip

    @property
    def extension(self) -> str:
        return get_format(Path(self.path)) or "vtt"

    @property
    def variant(self) -> Variant:
        return Variant.from_layout(self.layout, self.extension)


class OverwriteError(LexdiarError):
    """A file is not lexdiar's to overwrite, or cannot be written."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(f"{cause}; {advice}" if advice else cause)
        self.cause = cause


class OutputRegistry:
    """A working copy of the records. `encode` returns the writes that store its changes.

    The records of caption files inside the show are repeated in `labels/outputs.csv`, so that a git
    clone recognizes those files. A digest from either source counts as lexdiar's.
    """

    def __init__(self, directory: ShowDirectory) -> None:
        self._directory, self._path = directory, directory.store_path / REGISTRY_NAME
        rows = decode_record(read_optional(self._path)) or ()
        self._records = {record.path: record for record in map(_parse_record, rows)}
        self._changed_paths: set[str] = set()
        self._shared_content = read_optional(directory.path / user_files.OUTPUTS)
        self._shared_digests = set()
        for record in _parse_shared_records(self._shared_content):
            self._records.setdefault(record.path, record)
            self._shared_digests.add((record.path, record.digest))
        self._records |= {record.path: record for record in _infer_kinds(self._records)}

    def get(self, path: Path) -> OutputRecord | None:
        return self._records.get(self._directory.format_path(path))

    def put(self, record: OutputRecord) -> None:
        if self._records.get(record.path) != record:
            self._records[record.path] = record
            self._changed_paths.add(record.path)

    def delete(self, stored_path: str) -> None:
        del self._records[stored_path]
        self._changed_paths.add(stored_path)

    def is_pending(self, record: OutputRecord) -> bool:
        """Whether the file is about to be written, in the same transaction."""
        return record.path in self._changed_paths

    def list_paths(self) -> list[str]:
        return list(self._records)

    def iter_files(self, only_captions: bool = False) -> Iterator[tuple[Path, OutputRecord]]:
        """Yield those that still exist, and that this copy of the show may write."""
        for record in list(self._records.values()):
            if record.episode_hash or not only_captions:
                path = self._directory.resolve_stored_path(record.path, record.writer_identity)
                if path and path.is_file() and (get_format(path) or not only_captions):
                    yield path, record

    def is_unedited(self, record: OutputRecord, digests: Collection[str]) -> bool:
        """`digests` come from `compute_output_digests`."""
        return any(
            each == record.digest or (record.path, each) in self._shared_digests for each in digests
        )

    def check_owner(self, path: Path, force: bool, new_record: OutputRecord) -> None:
        """Raise `OverwriteError` if `path` is reserved, or belongs to another output."""
        check_unreserved(self._directory, path)
        if not force and path.is_file() and (cause := self.describe_conflict(path, new_record)):
            raise OverwriteError(cause, CONFLICT_ADVICE)

    def describe_conflict(self, path: Path, new_record: OutputRecord) -> str | None:
        """Return None unless the file `path` belongs to another output than `new_record`."""
        if not (record := self.get(path)):
            is_conflict = new_record.kind is not OutputKind.SITE and _is_site_file(path.resolve())
            return f"{path} {KIND_DESCRIPTIONS[OutputKind.SITE]}" if is_conflict else None
        is_unknown = record.kind is OutputKind.UNKNOWN
        kinds = (OutputKind.LABELS, OutputKind.TALK) if is_unknown else (record.kind,)
        if new_record.kind not in kinds:
            return f"{path} {KIND_DESCRIPTIONS[record.kind]}"
        clip_path = self._directory.path / record.clip_path
        if record.clip_path != new_record.clip_path and clip_path.is_file():
            return f"{path} belongs to the clip {clip_path.name}"
        return None

    def check_writable(self, path: Path, force: bool, new_record: OutputRecord) -> None:
        """Raise `OverwriteError` unless the output of `new_record` may be written to `path`."""
        self.check_owner(path, force, new_record)
        if path.is_dir():
            raise OverwriteError(f"cannot write {path}: it is a directory")
        parent = next(each for each in path.absolute().parents if each.exists())
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise OverwriteError(f"cannot write {path}: {parent} is not a writable directory")
        if force:
            return
        record = self.get(path)
        if path.is_symlink() and not (
            record and record.writer_identity == self._directory.identity
        ):
            raise OverwriteError(f"{path} is a link", f"--force writes to {path.resolve()}")
        if not path.exists():
            return
        if not record:
            raise OverwriteError(f"{path} was not written by lexdiar", "--force overwrites it")
        if not self.is_unedited(record, compute_output_digests(path)):
            raise OverwriteError(
                f"{path} was edited since lexdiar wrote it", "--force overwrites it"
            )

    def encode(self) -> FileWrites:
        """A read-only show keeps no record of what is exported from it."""
        if not self._changed_paths or not self._directory.is_writable:
            return {}
        records = list(self._records.values())
        writes: FileWrites = {self._path: encode_record(list(map(astuple, records)))}
        shared = [
            record
            for record in records
            if record.episode_hash
            and not Path(record.path).is_absolute()
            and (self.is_pending(record) or (self._directory.path / record.path).exists())
        ]
        content = _format_shared_records(shared)
        if (shared or self._shared_content) and content != self._shared_content:
            writes[self._directory.path / user_files.OUTPUTS] = content
        return writes


def check_unreserved(directory: ShowDirectory, path: Path) -> None:
    if name := directory.find_reserved_name(path):
        raise OverwriteError(
            f"{path} is inside the show's own files ({name}), where no output is written",
            "choose another path",
        )


def decode_site_manifest(site_path: Path) -> Any:
    """Return `[options, records by file name]`, or None if the manifest is missing or damaged."""
    return decode_record(read_optional(site_path / SITE_MANIFEST_NAME), SITE_MANIFEST_FORMAT)


def get_format(path: Path) -> str | None:
    extension = path.suffix.lower().removeprefix(".")
    return extension if extension in FORMATS else None


def compute_output_digests(path: Path) -> set[str]:
    """Return the file's digest, and that of its content before git converted its line endings."""
    content = path.read_bytes()
    converted = [content.replace(b"\r\n", b"\n")] if b"\r" in content else []
    return set(map(compute_digest, [content, *converted]))


def _is_site_file(path: Path) -> bool:
    """A site's files are recorded in its manifest, and are at most one directory below it."""
    return any(
        path.relative_to(site_path).as_posix() in manifest[1]
        for site_path in path.parents[:2]
        if (manifest := decode_site_manifest(site_path))
    )


def _parse_record(row: list[Any]) -> OutputRecord:
    """A row from an earlier version lacks the last fields."""
    path, digest, episode_hash, audio_path, model_key, layout, *others = row
    record = OutputRecord(
        path, digest, episode_hash, audio_path, model_key, Layout(*layout), *others
    )
    clip_source = record.clip_source and (*record.clip_source,)  # a list in JSON
    return replace(record, kind=OutputKind(record.kind), clip_source=clip_source)


def _infer_kinds(records: dict[str, OutputRecord]) -> Iterator[OutputRecord]:
    """Yield each record that was stored with no kind, with the kind that its fields imply."""
    unknown = [each for each in records.values() if each.kind is OutputKind.UNKNOWN]
    clip_paths = {
        each.path.rpartition(".")[0]: each.path
        for each in unknown
        if each.path.lower().endswith(LEGACY_CLIP_SUFFIXES)
    }
    for record in unknown:
        clip_path = clip_paths.get(record.path.rpartition(".")[0])
        if record.episode_hash:
            yield replace(record, kind=OutputKind.CAPTIONS)
        elif not record.digest:
            is_site = record.path.endswith(SITE_MANIFEST_NAME)
            yield replace(record, kind=OutputKind.SITE if is_site else OutputKind.PACK)
        elif record.path.lower().endswith(LEGACY_CLIP_SUFFIXES):
            yield replace(record, kind=OutputKind.CLIP)
        elif clip_path and record.path.endswith(SIDECAR_SUFFIXES):
            yield replace(record, kind=OutputKind.CLIP, clip_path=clip_path)


def _format_shared_records(records: list[OutputRecord]) -> bytes:
    def format_row(record: OutputRecord) -> dict[str, object]:
        width, seconds, words, *options = astuple(record.layout)
        keys = record.digest, record.episode_hash, record.model_key
        cells = *keys, width, seconds, words, f"./{record.path}", *options
        return dict(zip(SHARED_COLUMNS + OPTION_COLUMNS, cells, strict=True))

    # Without these columns, an older lexdiar can read the file too.
    has_options = any(astuple(each.layout)[3:] != astuple(Layout())[3:] for each in records)
    rows = map(format_row, sorted(records, key=lambda each: each.path))
    text = write_table(SHARED_COLUMNS + OPTION_COLUMNS * has_options, rows)
    return text.encode(errors="surrogateescape")


def _parse_shared_records(content: bytes | None) -> Iterator[OutputRecord]:
    """Skip malformed rows. So after a merge conflict, the files of both sides are recognized."""
    for line in (content or b"").decode(errors="surrogateescape").split("\n"):
        with suppress(ValueError, csv.Error, LexdiarError):
            [[digest, episode_hash, model, width, seconds, words, path, *rest]] = csv.reader([line])
            layout = Layout(int(width) if width else None, float(seconds), words == "True")
            if rest:
                clean, names, times, title, show_names = rest
                layout = replace(
                    layout,
                    clean=clean.title() == "True",
                    names=names.title() != "False",
                    times=times.title() != "False",
                    title=unescape_cell(title) or None,
                    show_names=show_names.title() == "True",
                )
            yield OutputRecord(path.removeprefix("./"), digest, episode_hash, "", model, layout)
