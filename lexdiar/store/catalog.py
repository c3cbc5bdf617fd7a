"""The list of a show's episodes, as one snapshot has it."""

from dataclasses import dataclass, replace
from functools import cached_property

from lexdiar.errors import LexdiarError
from lexdiar.labels.episodes import Episode
from lexdiar.store import user_files
from lexdiar.store.user_files import FileEdits, UserFiles

REPLACED_BY = "replaced by"  # a column of removed.csv


@dataclass(frozen=True)
class EpisodeCatalog:
    files: UserFiles

    @cached_property
    def by_hash(self) -> dict[str, Episode]:
        return {episode.hash: episode for episode in self.files.read_table(user_files.EPISODES)}

    @property
    def episodes(self) -> list[Episode]:
        return list(self.by_hash.values())

    def get_episode(self, episode_hash: str) -> Episode:
        if episode_hash not in self.by_hash:
            raise LexdiarError(f"the show has no episode with the hash {episode_hash}")
        return self.by_hash[episode_hash]

    @cached_property
    def removed(self) -> dict[str, Episode]:
        """The episodes that were removed or replaced, and not added again, by hash."""
        episodes = self.files.read_table(user_files.REMOVED)
        return {each.hash: each for each in episodes if each.hash not in self.by_hash}

    def resolve_hash(self, episode_hash: str) -> str:
        """Return the hash of the cut that has replaced this one, or else `episode_hash`."""
        for _ in self.removed:
            if episode_hash not in self.removed:
                break
            episode_hash = dict(self.removed[episode_hash].notes).get(REPLACED_BY, episode_hash)
        return episode_hash

    def list_earlier_cuts(self, episode_hash: str) -> list[Episode]:
        return [
            each for each in self.removed.values() if self.resolve_hash(each.hash) == episode_hash
        ]

    def encode_removal(self, episode: Episode, successor_hash: str = "") -> FileEdits:
        notes = episode.notes + ((REPLACED_BY, successor_hash),) * bool(successor_hash)
        removed = self.removed | {episode.hash: replace(episode, notes=notes)}
        kept = [each for each in self.episodes if each.hash != episode.hash]
        edits = self.files.encode_table(user_files.EPISODES, kept)
        return edits | self.files.encode_table(user_files.REMOVED, removed.values())

    def encode_episodes(self, *episodes: Episode) -> FileEdits:
        """Add `episodes`, or replace the rows that have their hashes."""
        if all(self.by_hash.get(episode.hash) == episode for episode in episodes):
            return {}
        updated = self.by_hash | {episode.hash: episode for episode in episodes}
        return self.files.encode_table(user_files.EPISODES, updated.values())
