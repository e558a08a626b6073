"""The computer's memory: whether there is some to spare, and giving it back."""

import ctypes
import gc
import platform

import psutil

from sdofdash.work.errors import OverloadError
from sdofdash.work.limits import LIMITS

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def require_spare_memory() -> None:
    if psutil.virtual_memory().available < LIMITS.spare_memory:
        raise OverloadError("The server is short of memory. Choose a shorter record, or try again later.")


def use_one_heap() -> None:
    """Call it before any thread starts. glibc gives each thread a heap, of which it keeps the free end."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def release_memory() -> None:
    """Neither Python nor glibc does it soon enough unasked."""
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
