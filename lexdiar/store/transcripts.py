"""`.lexdiar/episodes/<audio hash>/<model key>/`: what Whisper made of each episode."""

import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock

from lexdiar.errors import LexdiarError, MissingTranscriptError, StaleSnapshotError
from lexdiar.labels.episodes import Episode
from lexdiar.store.atomic import write_atomically
from lexdiar.store.derived.cache import CacheKind, DerivedCache, make_key
from lexdiar.store.directory import EXPORTS_NAME, ShowDirectory
from lexdiar.store.labels import LabelStore
from lexdiar.store.transcript_file import (
    ModelProvenance,
    StoredTranscript,
    WindowCheckpoints,
    decode_transcript,
    encode_transcript,
)

CHECKPOINTS_NAME = "drafts"

FileVersion = tuple[int, int]  # modification time in nanoseconds, and size


@dataclass(frozen=True)
class TranscriptStore:
    """One model's transcripts, at the versions that the snapshot saw."""

    directory: ShowDirectory
    model_key: str
    versions: Mapping[str, FileVersion]  # by name relative to the store
    labels: LabelStore
    cache: DerivedCache

    def get_name(self, episode: Episode) -> str:
        """The user's own captions have a file beside Whisper's, and do not replace it."""
        cues_hash = self.labels.compute_cues_hash(episode)
        stem = f"captions-{cues_hash}" if cues_hash else "transcript"
        return f"episodes/{episode.hash}/{self.model_key}/{stem}.npz"

    def get_path(self, episode: Episode) -> Path:
        return self.directory.store_path / self.get_name(episode)

    def get_subject(self, episode: Episode) -> str:
        """Return the subject of cache keys for values that derive from this transcript."""
        return f"{episode.hash}/{self.model_key}"

    def get_version(self, episode: Episode) -> tuple[str, FileVersion] | None:
        """Return a value that changes with the transcript, or None if there is none."""
        name = self.get_name(episode)
        return (name, self.versions[name]) if name in self.versions else None

    def load(self, episode: Episode, with_embeddings: bool = True) -> StoredTranscript:
        if stored := self.load_optional(episode, with_embeddings):
            return stored
        state = "a damaged transcript" if self.get_version(episode) else "no transcript here"
        raise MissingTranscriptError(
            f"{episode.title} has {state}; run `lexdiar caption` on its audio"
        )

    def load_optional(
        self, episode: Episode, with_embeddings: bool = True
    ) -> StoredTranscript | None:
        """Return None if the transcript is missing or damaged. A read error is raised."""
        if not (version := self.get_version(episode)):
            return None
        path = self.get_path(episode)
        try:
            with suppress(FileNotFoundError), path.open("rb") as file:
                if _get_version(os.fstat(file.fileno())) == version[1]:
                    return decode_transcript(file, with_embeddings=with_embeddings)
        except OSError as error:
            raise LexdiarError(f"cannot read {path}: {error.strerror}") from error
        raise StaleSnapshotError(f"{episode.title} was transcribed again meanwhile; try again")

    def get_provenance(self, episode: Episode) -> ModelProvenance | None:
        """Return None if the transcript is missing or damaged."""

        def compute() -> ModelProvenance | None:
            return stored.provenance if (stored := self.load_optional(episode)) else None

        if not (version := self.get_version(episode)):
            return None
        key = make_key(CacheKind.PROVENANCE, self.get_subject(episode), version)
        return self.cache.get_or_compute(key, compute, ModelProvenance)

    def is_replaced(self, episode: Episode) -> bool:
        """Whether another process has saved this transcript since the snapshot."""
        path, version = self.get_path(episode), self.versions.get(self.get_name(episode))
        return path.exists() and _get_version(path.stat()) != version

    def get_checkpoints(self, episode: Episode) -> WindowCheckpoints:
        return WindowCheckpoints(self.get_path(episode).with_name(CHECKPOINTS_NAME))

    def lock(self, episode: Episode) -> BaseFileLock:
        """Held while the episode is transcribed, so that two runs do not both do it."""
        return FileLock(self.get_path(episode).with_name("lock"))

    def save(self, episode: Episode, stored: StoredTranscript) -> None:
        path, content = self.get_path(episode), encode_transcript(stored)
        with self.directory.lock():
            write_atomically(path, content)
        shutil.rmtree(path.with_name(CHECKPOINTS_NAME), ignore_errors=True)


def scan_store(directory: ShowDirectory) -> dict[str, FileVersion]:
    """Return the version of every transcript.

    A link is refused: lexdiar creates none, and one in someone else's show could redirect writes.
    """
    versions, pending = {}, [""]
    while pending:
        prefix = pending.pop()
        with suppress(FileNotFoundError), os.scandir(f"{directory.store_path}/{prefix}") as entries:
            for entry in entries:
                if entry.is_symlink():
                    raise LexdiarError(
                        f"{entry.path} is a link that lexdiar did not make; delete it"
                    )
                if entry.is_dir() and prefix + entry.name != EXPORTS_NAME:  # it is large, and flat
                    pending.append(f"{prefix}{entry.name}/")
                elif entry.name.startswith(("transcript.npz", "captions-")):
                    versions[prefix + entry.name] = _get_version(entry.stat())
    return {
        name: version
        for name, version in versions.items()
        if name.count("/") == 3 and name.endswith(".npz")
    }


def get_model_key(transcript_name: str) -> str:
    return transcript_name.split("/")[2]


def _get_version(status: os.stat_result) -> FileVersion:
    return status.st_mtime_ns, status.st_size
