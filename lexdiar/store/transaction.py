"""Writes of many files that happen together or not at all.

Every file is first written under a temporary name. The commit point is an intent file that lists
the renames. If the process dies after it, the next snapshot finishes them.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from lexdiar.store.atomic import (
    TEMPORARY_PATTERN,
    create_file,
    make_temporary_path,
    read_optional,
    remove_abandoned_files,
    replace_file,
    reporting_write_errors,
    write_atomically,
)
from lexdiar.store.directory import ShowDirectory
from lexdiar.store.keys import compute_digest
from lexdiar.store.records import decode_record, encode_record

INTENT_NAME = "transaction.json"

FileWrites = dict[Path, bytes | None]  # None deletes the file


class _Step(NamedTuple):
    target: Path
    temporary: Path | None  # None deletes the target


def commit_files(directory: ShowDirectory, writes: Mapping[Path, bytes | None]) -> None:
    """The caller holds the show's lock. An error before the commit point changes no file."""
    if not writes:
        return
    intent_path = directory.store_path / INTENT_NAME
    steps: list[_Step] = []
    try:
        for target, content in writes.items():
            temporary = None if content is None else make_temporary_path(target)
            steps.append(_Step(target, temporary))
            if temporary:
                remove_abandoned_files(target.parent)
                with reporting_write_errors(target), create_file(temporary) as file:
                    file.write(content or b"")
        if len(steps) > 1 and directory.is_writable:
            write_atomically(intent_path, _encode_intent(directory, steps))
        _run_steps(steps)
    except BaseException as error:
        if not intent_path.exists():
            _discard_steps(steps)
        elif isinstance(error, KeyboardInterrupt):
            recover_transaction(directory)
            directory.commit_count += 1
        raise
    directory.commit_count += 1
    if intent_path.exists():
        intent_path.unlink()


def recover_transaction(directory: ShowDirectory) -> None:
    """Finish an interrupted commit. A file that was edited since then is left as it is."""
    intent_path = directory.store_path / INTENT_NAME
    if not (content := read_optional(intent_path)):
        return
    directory.require_writable()
    writer_identity, rows = decode_record(content) or (0, [])
    for stored_path, temporary_name, old_digest in rows:
        if not (target := directory.resolve_stored_path(stored_path, writer_identity)):
            continue
        temporary = target.with_name(temporary_name) if temporary_name else None
        if temporary and not (temporary.match(TEMPORARY_PATTERN) and temporary.exists()):
            continue
        is_unchanged = compute_digest(read_optional(target)) == old_digest
        (_run_steps if is_unchanged else _discard_steps)([_Step(target, temporary)])
    intent_path.unlink()


def _encode_intent(directory: ShowDirectory, steps: list[_Step]) -> bytes:
    rows = [
        (
            directory.format_path(target),
            temporary and temporary.name,
            compute_digest(read_optional(target)),
        )
        for target, temporary in steps
    ]
    return encode_record([directory.identity, rows])


def _run_steps(steps: list[_Step]) -> None:
    for target, temporary in steps:
        with reporting_write_errors(target):
            if temporary:
                replace_file(temporary, target)
            else:
                target.unlink(missing_ok=True)


def _discard_steps(steps: list[_Step]) -> None:
    for step in steps:
        if step.temporary and step.temporary.exists():
            step.temporary.unlink()
