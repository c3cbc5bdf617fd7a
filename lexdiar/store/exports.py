"""`.lexdiar/exports/`: the words and the speakers of each version of an episode that was exported.

An edited file is compared with the version that it came from, so only its own changes count.
A label changes only the speakers, so versions share the file of their words.
"""

import json
from collections.abc import Collection, Iterator
from compression import zstd
from dataclasses import dataclass, field
from functools import cache
from itertools import compress, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from lexdiar.formats.layout import Variant
from lexdiar.store.directory import EXPORTS_NAME, ShowDirectory
from lexdiar.store.keys import compute_digest
from lexdiar.store.records import decode_record, encode_record
from lexdiar.store.transaction import FileWrites
from lexdiar.text.people import fold_name

if TYPE_CHECKING:
    from lexdiar.labels.revisions import ExportedWords

Turns = list[tuple[int, str]]  # the first word and the speaker of each


@dataclass(frozen=True, slots=True)
class ExportedVersion:
    words: ExportedWords
    turns: Turns
    cue_turns: Turns  # these differ where a cue of the user's own captions has two speakers
    sequence: int = 0  # of the journal's last entry, when it was first exported
    content_key: str = ""
    variant: Variant = field(default_factory=Variant)
    verbatim: ExportedWords | None = None  # the stored words, if `words` are clean

    def list_speakers(self) -> list[str]:
        """Return the name for each word."""
        turns = pairwise([*self.turns, (len(self.words.texts), "")])
        return [name for (first, name), (stop, _) in turns for _ in range(first, stop)]


class ExportHistory:
    def __init__(self, directory: ShowDirectory) -> None:
        self._path = directory.store_path / EXPORTS_NAME

    def has_version(self, episode_hash: str, content_key: str, variant: Variant) -> bool:
        return self._get_turns_path(episode_hash, content_key, variant).exists()

    def list_variants(self, episode_hash: str = "*") -> set[Variant]:
        """By default, those of all episodes."""
        stems = (path.stem.split("-") for path in self._path.glob(f"{episode_hash}-*.turns"))
        return {Variant(*(name in parts for name in Variant._fields)) for parts in stems}

    def encode_version(self, episode_hash: str, version: ExportedVersion) -> FileWrites:
        writes: FileWrites = {}

        def add_words(words: ExportedWords) -> str:
            digest = compute_digest(json.dumps(words.texts).encode() + words.times.tobytes())
            if not (path := self._path / f"{digest[:16]}.words").exists():
                content = encode_record([words.texts, words.times.ravel().tolist()])
                writes[path] = zstd.compress(content)
            return path.stem

        record = [
            add_words(version.words),
            *(version.turns, version.cue_turns, version.sequence, version.content_key),
        ]
        if any(version.variant):
            record += [version.variant, version.verbatim and add_words(version.verbatim)]
        path = self._get_turns_path(episode_hash, version.content_key, version.variant)
        return writes | {path: encode_record(record)}

    def iter_versions(self, episode_hash: str) -> Iterator[ExportedVersion]:
        """Yield the newest first. A damaged version is left out."""
        from lexdiar.labels.revisions import ExportedWords

        @cache
        def load_words(name: str) -> ExportedWords | None:
            try:
                content = zstd.decompress((self._path / f"{Path(name).name}.words").read_bytes())
            except FileNotFoundError, zstd.ZstdError:
                return None
            record = decode_record(content)
            return record and ExportedWords(record[0], np.reshape(record[1], (-1, 2)))

        paths = sorted(self._path.glob(f"{episode_hash}-*.turns"))
        records = filter(None, (decode_record(path.read_bytes()) for path in paths))
        for name, turns, cue_turns, sequence, key, *rest in sorted(
            records, key=lambda record: -record[3]
        ):
            flags, verbatim_name = rest or ((), None)
            verbatim = load_words(verbatim_name) if verbatim_name else None
            if (words := load_words(name)) and bool(verbatim) == bool(verbatim_name):
                turns, cue_turns = (list(map(tuple, each)) for each in (turns, cue_turns))
                yield ExportedVersion(
                    words, turns, cue_turns, sequence, key, Variant(*flags), verbatim
                )

    def encode_deletions(self, folded_names: Collection[str]) -> FileWrites:
        """Delete the versions in which one of these people speaks."""

        def has_name(path: Path) -> bool:
            record = decode_record(path.read_bytes())
            return not record or any(fold_name(name) in folded_names for _, name in record[1])

        return dict.fromkeys(filter(has_name, self._path.glob("*.turns")))

    def _get_turns_path(self, episode_hash: str, content_key: str, variant: Variant) -> Path:
        stem = "-".join([episode_hash, content_key, *compress(variant._fields, variant)])
        return self._path / f"{stem}.turns"
