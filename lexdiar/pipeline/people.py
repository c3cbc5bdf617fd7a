"""Renaming and forgetting a person: in every label file, in `show.toml` and in the journal."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from lexdiar.errors import LexdiarError
from lexdiar.labels.episodes import Episode
from lexdiar.labels.records import Label, WaitingLabel
from lexdiar.pipeline.changes import ChangeResult, apply_change
from lexdiar.pipeline.health import ShowStatus
from lexdiar.publish.labels import is_clip, make_clip_directory_name
from lexdiar.publish.traces import find_name_traces, find_voice_traces
from lexdiar.settings import replace_person
from lexdiar.store import user_files
from lexdiar.store.atomic import TEMPORARY_PATTERN
from lexdiar.store.derived.cache import CacheKind, make_key
from lexdiar.store.directory import EXPORTS_NAME, ShowDirectory
from lexdiar.store.exports import ExportHistory
from lexdiar.store.journal import Change, FileDiffs, Journal
from lexdiar.store.keys import compute_digest
from lexdiar.store.outputs import OutputRegistry
from lexdiar.store.snapshot import ShowSnapshot, take_snapshot
from lexdiar.store.transaction import FileWrites, commit_files
from lexdiar.store.user_files import FileEdits, UserFiles
from lexdiar.text.people import (
    fold_name,
    is_unnamed,
    mentions_name,
    validate_name,
    validate_stored_name,
)


@dataclass(frozen=True, slots=True)
class ForgetResult:
    change: ChangeResult
    traces: dict[Path, str]  # the name that each file still holds; only the user can change those


def rename_person(snapshot: ShowSnapshot, old: str, new: str) -> Change:
    """If someone has the name `new` already, the two people are merged."""
    _require_person_name(old)
    _require_person_name(new := validate_name(new))
    people = list_people(snapshot)
    if not (old_name := people.get(fold_name(old))):
        raise _make_unknown_person_error(old)
    is_merge = fold_name(new) in people and fold_name(new) != fold_name(old)
    if is_merge:
        new = people[fold_name(new)]
    edits = replace_names(snapshot.files, {fold_name(old), fold_name(new)}, new)
    renames = {
        former: new if fold_name(current) in (fold_name(old), fold_name(new)) else current
        for former, current in [*snapshot.labels.renames.items(), (old_name, new)]
        if fold_name(former) != fold_name(new)
    }
    edits |= snapshot.files.encode_table(user_files.RENAMES, renames.items())
    return Change(
        edits, f"merge {old_name} into {new}" if is_merge else f"rename {old_name} to {new}"
    )


def forget_person(snapshot: ShowSnapshot, name: str) -> ForgetResult:
    """The cache and the journal are cleared first, so a kill leaves the name to forget again."""
    _require_person_name(name := validate_stored_name(name))
    directory = snapshot.directory
    directory.require_writable()
    with directory.lock():
        snapshot = take_snapshot(directory).with_model(snapshot.model_override)
        names = _list_former_names(snapshot, name)
        folded_names = set(map(fold_name, names))
        renames = [pair for pair in snapshot.labels.renames.items() if pair[0] not in names]
        edits = replace_names(snapshot.files, folded_names, None)
        edits |= snapshot.files.encode_table(user_files.RENAMES, renames)
        journal_writes, has_journal_rows = _remove_from_journal(snapshot, folded_names)
        if not edits and not has_journal_rows:
            raise _make_unknown_person_error(name)
        renamed = {fold_name(old): new for old, new in snapshot.labels.renames.items()}
        if current_name := renamed.get(fold_name(name)):
            directory.progress.warn(
                f"{name} was renamed to {current_name}, whose labels stay"
                " unless you forget that name too"
            )
        traces = find_voice_traces(snapshot, names)  # it fills the cache, so it precedes the purge
        snapshot.cache.purge_names()
        commit_files(
            directory, journal_writes | ExportHistory(directory).encode_deletions(folded_names)
        )
        _remove_temporary_files(snapshot)
        result = apply_change(snapshot, lambda _: Change(edits))
        traces |= find_name_traces(directory, names, result.refreshed.current_paths)
        _remove_clip_records(directory, names)
    return ForgetResult(result, dict(sorted(traces.items())))


def list_people(snapshot: ShowSnapshot) -> dict[str, str]:
    """Map the folded form of each name in a label file or in `show.toml` to its spelling."""
    files, settings = snapshot.files, snapshot.settings
    names = [*settings.people, *(rule.speaker for rule in settings.rules)]
    for (episode_hash, suffix), file_name in files.episode_files.items():
        if suffix == user_files.LABELS_SUFFIX:
            digest = compute_digest(files.contents[file_name])
            key = make_key(CacheKind.LABEL_NAMES, f"{episode_hash}/labels", digest)
            names += snapshot.cache.get_or_compute(key, partial(_read_names, files, file_name))
    names += [each.label.speaker for each in snapshot.labels.waiting]
    return {fold_name(name): name for name in reversed(names) if name and not is_unnamed(name)}


def measure_merge(snapshot: ShowSnapshot, old: str, new: str) -> dict[str, float] | None:
    """Return both people's seconds of talk, or None if renaming `old` to `new` merges nobody."""
    people, keys = list_people(snapshot), {fold_name(old): 0, fold_name(new): 0}
    if len(keys) < 2 or not keys.keys() <= people.keys():
        return None
    talk = {fold_name(name): seconds for name, seconds in ShowStatus(snapshot).talk.items()}
    return {people[key]: talk.get(key, 0) for key in keys}


def find_similar_names(before: ShowSnapshot, after: ShowSnapshot) -> Iterator[tuple[str, str]]:
    """Yield each name that is new in `after`, with another that is one letter away from it."""
    try:
        old_names, names = list_people(before), list_people(after)
    except LexdiarError:  # an unreadable file that the change did not need must not fail it now
        return
    for key in sorted(names.keys() - old_names.keys()):
        from rapidfuzz.distance import OSA

        for other in names:
            is_similar = OSA.distance(key, other, score_cutoff=1) == 1
            if is_similar and (other in old_names or other < key):
                yield names[key], names[other]


def _require_person_name(name: str) -> None:
    if is_unnamed(fold_name(name)):
        raise LexdiarError("a voice's number holds in one episode only; use `lexdiar name`")


def _make_unknown_person_error(name: str) -> LexdiarError:
    return LexdiarError(f"no label has the name {name[:100]!r}; `lexdiar status` lists the people")


def _read_names(files: UserFiles, file_name: str) -> list[str]:
    return sorted({label.speaker for label in files.read_table(file_name)})


def _list_former_names(snapshot: ShowSnapshot, name: str) -> list[str]:
    """Return `name`, and the names that were renamed to it and that nobody has taken since."""
    people = list_people(snapshot)
    former_names = [
        former
        for former, current in snapshot.labels.renames.items()
        if fold_name(name) in (fold_name(current), fold_name(former))
        and (fold_name(former) not in people or fold_name(former) == fold_name(name))
    ]
    return [name, *former_names]


def replace_names(files: UserFiles, folded_names: Collection[str], new: str | None) -> FileEdits:
    """Give the name `new` to these people in every file. None deletes them."""

    def replace_name(name: str) -> str | None:
        return new if fold_name(name) in folded_names else name

    def replace_record(record: Any) -> Any:
        match record:
            case Label(speaker=speaker) if fold_name(speaker) in folded_names:
                return new and replace(record, speaker=new)
            case WaitingLabel(label=label):
                return (label := replace_record(label)) and record._replace(label=label)
            case Episode(people=people):
                names = filter(None, map(replace_name, people))
                return replace(record, people=tuple(dict.fromkeys(names)))
        return record

    edits: FileEdits = {}
    for name, content in files.contents.items():
        if name == user_files.SETTINGS:
            text = files.read_text(name)
            if (edited := replace_person(text, replace_name)) != text:
                newline = "\r\n" if b"\r" in content else "\n"
                edits[name] = edited.replace("\n", newline).encode()
        elif user_files.holds_names(name):
            records = filter(None, map(replace_record, files.read_table(name)))
            edits |= files.encode_table(name, records)
    return edits


def _remove_from_journal(
    snapshot: ShowSnapshot, folded_names: Collection[str]
) -> tuple[FileWrites, bool]:
    """Drop the entries about these people, and take their rows out of the other entries.

    Also return whether any entry had such rows. A word in a description alone is no person.
    """
    journal, writes, has_rows = Journal(snapshot.directory), FileWrites(), False

    def remove_names(name: str, content: bytes | None) -> bytes | None:
        files = UserFiles(snapshot.directory.path, {name: content or b""})
        if content is None or not mentions_name(files.read_text(name), folded_names):
            return content
        if name == user_files.RENAMES:
            pairs = files.read_table(name)
            kept = [pair for pair in pairs if not any(fold_name(n) in folded_names for n in pair)]
            return files.encode_table(name, kept).get(name, content)
        return replace_names(files, folded_names, None).get(name, content)

    for entry in journal.entries:
        try:
            diffs = journal.read_diffs(entry)
            cleared: FileDiffs = {
                name: (remove_names(name, before), remove_names(name, after))
                for name, (before, after) in diffs.items()
            }
        except LexdiarError:  # a damaged entry cannot be searched for the name
            writes |= journal.encode_deletions([entry.sequence])
            continue
        has_rows |= cleared != diffs
        is_emptied = cleared != diffs and all(before == after for before, after in cleared.values())
        if is_emptied or mentions_name(entry.description, folded_names):
            writes |= journal.encode_deletions([entry.sequence])
        elif cleared != diffs:
            writes |= journal.encode_entry(entry, cleared)
    return writes | journal.encode_deletions(journal.list_damaged_sequences()), has_rows


def _remove_clip_records(directory: ShowDirectory, names: list[str]) -> None:
    """The path of a clip has its person's name."""
    registry, clip_directories = (
        OutputRegistry(directory),
        set(map(make_clip_directory_name, names)),
    )
    for stored_path in registry.list_paths():
        if is_clip(path := Path(stored_path)) and path.parent.name in clip_directories:
            registry.delete(stored_path)
    commit_files(directory, registry.encode())


def _remove_temporary_files(snapshot: ShowSnapshot) -> None:
    """Delete what killed commands left. The caller holds the lock, so none of it is in use."""
    directory = snapshot.directory
    parents = {path.parent for path, _ in OutputRegistry(directory).iter_files()}
    parents = {parent for parent in parents if parent.is_relative_to(directory.path)}
    for parent in {
        *parents,
        directory.path,
        directory.labels_path,
        directory.store_path / "journal",
        directory.store_path / EXPORTS_NAME,
    }:
        for path in parent.glob(TEMPORARY_PATTERN):
            path.unlink(missing_ok=True)
