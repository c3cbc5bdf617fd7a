"""A show at one moment. A cache key and its value both come from one snapshot."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from lexdiar.asr.models import MODELS, resolve_model
from lexdiar.errors import LexdiarError
from lexdiar.labels.episodes import Episode
from lexdiar.progress import format_count
from lexdiar.settings import Settings, parse_settings
from lexdiar.store import user_files
from lexdiar.store.catalog import EpisodeCatalog
from lexdiar.store.derived.cache import DerivedCache
from lexdiar.store.directory import ShowDirectory
from lexdiar.store.identities import LOCAL_MODEL_PREFIX, compute_local_model_key
from lexdiar.store.labels import LabelStore
from lexdiar.store.migration import migrate_store, needs_migration
from lexdiar.store.transaction import recover_transaction
from lexdiar.store.transcripts import FileVersion, TranscriptStore, get_model_key, scan_store
from lexdiar.store.user_files import FileEdits, UserFiles, read_user_files

CACHE_NAME = "derived.sqlite"


@dataclass(frozen=True, eq=False)
class ShowSnapshot:
    directory: ShowDirectory
    files: UserFiles
    transcript_versions: Mapping[str, FileVersion]
    cache: DerivedCache
    model_override: str | None = None  # a name, a path or a model key

    def with_edits(self, edits: FileEdits) -> Self:
        """Return the snapshot that writing `edits` would give."""
        return replace(self, files=self.files.with_edits(edits)) if edits else self

    def with_model(self, model: str | None) -> Self:
        """Return a snapshot that reads the transcripts of `model`. None changes nothing."""
        return (
            replace(self, model_override=model)
            if model not in (None, self.model_override)
            else self
        )

    @cached_property
    def settings(self) -> Settings:
        name = user_files.SETTINGS
        return parse_settings(self.files.read_text(name), self.directory.path / name)

    @cached_property
    def catalog(self) -> EpisodeCatalog:
        return EpisodeCatalog(self.files)

    @cached_property
    def labels(self) -> LabelStore:
        return LabelStore(self.files)

    @cached_property
    def transcripts(self) -> TranscriptStore:
        return TranscriptStore(
            self.directory, self.model_key, self.transcript_versions, self.labels, self.cache
        )

    @cached_property
    def transcribed_episodes(self) -> list[Episode]:
        return [each for each in self.catalog.episodes if self.transcripts.get_version(each)]

    def require_transcripts(self, participle: str) -> list[Episode]:
        """Return the transcribed episodes. Say that the others are not `participle`, and why."""
        episodes, total = self.transcribed_episodes, len(self.catalog.by_hash)
        if not total:
            raise LexdiarError("no episode has been transcribed yet; run `lexdiar caption` first")
        if missing_count := total - len(episodes):
            message = (
                f"the transcripts of {missing_count:,} of {format_count(total, 'episode')}"
                f" are missing, so those are not {participle}: run `lexdiar caption` on their audio"
                " or feed, or unzip a `lexdiar pack` of the show here"
            )
            if not episodes:
                raise LexdiarError(message)
            self.directory.progress.warn(message)
        return episodes

    @cached_property
    def model(self) -> str | None:
        """A name, or the absolute path of local weights. None until the first episode decides."""
        if self.model_override:
            return self.model_override
        if self.settings.model and not self._find_newest_key(is_local=True):
            return resolve_model(self.settings.model, self.directory.path)
        # Local weights need not exist for their transcripts to be read.
        if choice := self.settings.model or self.files.read_text(user_files.MODEL).strip():
            path = self.directory.path / Path(choice).expanduser()
            return choice.lower() if choice.lower() in MODELS else str(path.resolve())
        return self._find_newest_key(is_local=False) or self._find_newest_key(is_local=True)

    @cached_property
    def model_key(self) -> str:
        """The name of the directories that hold the model's transcripts."""
        if not self.model or not Path(self.model).is_absolute():
            return self.model or "none"
        if Path(self.model).exists():
            return compute_local_model_key(self.cache, Path(self.model))
        return self._find_newest_key(is_local=True) or "none"

    def _find_newest_key(self, is_local: bool) -> str | None:
        candidates = [
            (version, key)
            for name, version in self.transcript_versions.items()
            if (key := get_model_key(name)).startswith(LOCAL_MODEL_PREFIX) == is_local
        ]
        return max(candidates)[1] if candidates else None


def take_snapshot(directory: ShowDirectory, previous: ShowSnapshot | None = None) -> ShowSnapshot:
    """Read the show between two transactions. If it is unchanged, return `previous`."""
    has_store = directory.store_path.exists()
    is_outdated = has_store and needs_migration(directory)  # refuses a newer store untouched
    with directory.lock() if has_store else nullcontext():
        versions = scan_store(directory)
        recover_transaction(directory)
        files = read_user_files(directory)
        cache = DerivedCache(directory.store_path / CACHE_NAME)
        if is_outdated and directory.is_writable:
            migrate_store(directory, files, cache)
            files, versions = read_user_files(directory), scan_store(directory)
    if previous and (
        (previous.files, previous.transcript_versions, previous.cache.generation)
        == (files, versions, cache.generation)
    ):
        return previous
    return ShowSnapshot(directory, files, versions, cache)
