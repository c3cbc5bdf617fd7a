"""Removing an episode, or replacing it with a re-edited cut. Transcripts stay, for undo."""

from dataclasses import replace
from pathlib import Path

from lexdiar.labels.episodes import Episode
from lexdiar.pipeline.episodes import EARLIER_CUT, encode_audio
from lexdiar.store.journal import Change
from lexdiar.store.snapshot import ShowSnapshot
from lexdiar.store.user_files import FileEdits


def remove_episode(snapshot: ShowSnapshot, episode_hash: str) -> Change:
    episode = snapshot.catalog.get_episode(episode_hash)
    return Change(_encode_removal(snapshot, episode), f"remove {episode.title}")


def replace_episode(
    snapshot: ShowSnapshot, old_hash: str, audio_path: Path, new: Episode
) -> Change:
    """`new` takes the labels, corrections and details of the old cut. Both have transcripts."""
    from lexdiar.pipeline.importing import LabelImport

    old, store = snapshot.catalog.get_episode(old_hash), snapshot.labels
    edits = _encode_removal(snapshot, old, new.hash)
    edits |= encode_audio(snapshot.with_edits(edits), audio_path, new)
    listed = snapshot.with_edits(edits).catalog.get_episode(new.hash)
    listed = replace(
        old,
        hash=new.hash,
        title=old.title.removesuffix(EARLIER_CUT),
        path=listed.path,
        sources=tuple(dict.fromkeys(old.sources + listed.sources)),
    )
    edits |= snapshot.with_edits(edits).catalog.encode_episodes(listed)
    has_user_data = store.get_labels(old) or store.get_corrections(old)
    if has_user_data or snapshot.transcripts.get_version(old):
        (label_import := LabelImport(snapshot, listed)).add_earlier_cut(old)
        edits |= label_import.make_change(snapshot.with_edits(edits)).edits
    return Change(edits, f"replace the audio of {listed.title} with {audio_path.name}")


def _encode_removal(
    snapshot: ShowSnapshot, episode: Episode, successor_hash: str = ""
) -> FileEdits:
    names = [name for key, name in snapshot.files.episode_files.items() if key[0] == episode.hash]
    return snapshot.catalog.encode_removal(episode, successor_hash) | dict.fromkeys(names)
