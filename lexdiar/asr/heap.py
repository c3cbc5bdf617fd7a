"""Control when glibc returns freed memory to the system. A no-op with other allocators."""

import ctypes
import platform

_GLIBC = ctypes.CDLL("libc.so.6") if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # mallopt parameters, from malloc.h


def keep_freed_memory() -> None:
    """Keep freed tensors in the heap, so that the next allocation causes no page faults."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 256 << 20)


def release_freed_memory() -> None:
    """Trim the heap. Small results that outlive a batch fragment it, so it grows per batch."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
