"""Tune glibc's allocator for work that makes and drops large arrays all the time."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -3, -4, -8  # from malloc.h
_KEPT_BYTES, _USUAL_MMAP_MAX = 256 << 20, 65_536

_libc: ctypes.CDLL | None = None


def reuse_freed_memory() -> None:
    """By default each such array goes back to the kernel, and is faulted in and zeroed anew.

    That is a quarter of the time of counting. Only our own runs call this: a program that
    merely loads a model keeps its allocator as it is.
    """
    global _libc
    if platform.libc_ver()[0] == "glibc":
        _libc = ctypes.CDLL(None)
        _libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
        _libc.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
        _libc.mallopt(_ARENA_MAX, 1)


@contextmanager
def reusing_any_size() -> Iterator[None]:
    """Inside, a process that reuses freed memory does so for the largest arrays too.

    It suits work that repeats the same sizes. Arrays of mixed sizes would leave holes.
    """
    if not _libc:
        yield
        return
    _libc.mallopt(_MMAP_MAX, 0)
    _libc.mallopt(_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        _libc.mallopt(_MMAP_MAX, _USUAL_MMAP_MAX)
        _libc.mallopt(_TRIM_THRESHOLD, _KEPT_BYTES)
        _libc.malloc_trim(0)
