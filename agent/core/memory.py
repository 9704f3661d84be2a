"""glibc keeps freed frames for reuse, which at 5 megapixels is tens of megabytes held for good."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_MMAP_THRESHOLD = -3


def give_back_memory() -> None:
    """Once, and only what the main thread freed for sure."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def never_keep_frames() -> None:
    """From now on and in every thread, at some cost in speed."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 256 * 1024)
