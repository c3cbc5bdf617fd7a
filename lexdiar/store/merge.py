"""Three-way merges of the user's files, so that an undo keeps the edits made since the change."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

from lexdiar.store.user_files import FileEdits, UserFiles, find_table


class MergeConflictError(Exception):
    """The same rows or values were edited on both sides."""


def merge_file(files: UserFiles, name: str, base: bytes | None, target: bytes | None) -> FileEdits:
    """Apply the difference from `base` to `target` to the current content of the file `name`."""
    if (current := files.contents.get(name)) in (base, target):
        return {name: target}
    if current is None and base is not None:
        raise MergeConflictError
    if table := find_table(name):
        base_records, target_records = (table.decode(each, name) for each in (base, target))
        records = _merge_records(files.read_table(name), base_records, target_records)
        return files.encode_table(name, records)
    return {name: _merge_text(current or b"", base or b"", target or b"")}


def _merge_records(current: list[Any], base: list[Any], target: list[Any]) -> list[Any]:
    """Columns that the user added do not count as an edit, and follow their row."""
    base_keys, current_keys = set(map(_strip_notes, base)), set(map(_strip_notes, current))
    removed_keys = base_keys - set(map(_strip_notes, target))
    if not removed_keys <= current_keys:
        raise MergeConflictError
    kept, notes = [], {}
    for record in current:
        if _strip_notes(record) not in removed_keys:
            kept.append(record)
        elif getattr(record, "notes", ()):
            notes[_get_position(record)] = record.notes
    known_keys = base_keys | current_keys
    added = [each for each in target if _strip_notes(each) not in known_keys]
    return kept + [
        replace(each, notes=notes[_get_position(each)]) if _get_position(each) in notes else each
        for each in added
    ]


def _strip_notes(record: Any) -> Any:
    return replace(record, notes=()) if getattr(record, "notes", ()) else record


def _get_position(record: Any) -> object:
    """Return what identifies a row whose other cells change: a span, or an episode's hash."""
    return tuple(getattr(record, field, None) for field in ("start", "end", "hash"))


def _merge_text(current: bytes, base: bytes, target: bytes) -> bytes:
    """The units are quoted strings and the rest of each line, so one line can have two edits."""
    tokens, base_tokens, target_tokens = (
        re.findall(rb'"[^"\n]*"|[^"\n]+|["\n]', each) for each in (current, base, target)
    )
    unchanged = SequenceMatcher(None, base_tokens, tokens, autojunk=False).get_matching_blocks()
    opcodes = SequenceMatcher(None, base_tokens, target_tokens, autojunk=False).get_opcodes()
    for tag, first, stop, target_first, target_stop in reversed(opcodes):
        if tag != "equal":
            shifts = [b - a for a, b, size in unchanged if a <= first and stop <= a + size]
            if not shifts:
                raise MergeConflictError
            tokens[first + shifts[0] : stop + shifts[0]] = target_tokens[target_first:target_stop]
    return b"".join(tokens)
