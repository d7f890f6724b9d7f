"""Keep glibc from holding on to memory that we have freed. With another C library these do nothing."""

import ctypes

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_LIBC = ctypes.CDLL(None)


def be_frugal() -> None:
    """Call it before any thread starts. Else each gets a heap of its own, and each heap keeps its peak."""
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.mallopt(_M_ARENA_MAX, 1)
        _LIBC.mallopt(_M_MMAP_THRESHOLD, 128 << 10)


def give_back() -> None:
    if hasattr(_LIBC, "malloc_trim"):
        _LIBC.malloc_trim(0)
