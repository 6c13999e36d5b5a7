"""Tune glibc's allocator for work that makes and drops large arrays all the time."""

import ctypes
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8  # from malloc.h


def reuse_freed_memory() -> None:
    """By default each such array goes back to the kernel, and is faulted in and zeroed anew.

    That is a quarter of the time of counting. Only our own runs call this: a program that
    merely loads a model keeps its allocator as it is.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_TRIM_THRESHOLD, 256 << 20)
        libc.mallopt(_ARENA_MAX, 1)
