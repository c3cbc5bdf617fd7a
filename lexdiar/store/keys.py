"""Hashes that identify inputs and file contents."""

import hashlib

# Stored file names derive from these keys, so a new value needs a migration.
KEY_VERSION = 1


def compute_cache_key(*inputs: object) -> str:
    """Return 16 hex digits that change with the `repr` of any of `inputs`."""
    return hashlib.sha256(ascii((KEY_VERSION, inputs)).encode()).hexdigest()[:16]


def compute_digest(content: bytes | None) -> str:
    """Return the SHA-256 of a file's `content`, or "" for a file that does not exist."""
    return "" if content is None else hashlib.sha256(content).hexdigest()
