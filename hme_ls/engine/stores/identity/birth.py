"""Telling one folder from another that later takes its path."""

import os
import struct
import sys
from collections.abc import Callable
from functools import cache

_AT_FDCWD, _STATX_BTIME, _STATX_SIZE, _BTIME_OFFSET = -100, 0x800, 256, 80


def birth_mark(folder: str) -> str:
    """The folder's inode and time of birth, which a move keeps and a copy does not.

    Empty if there is no folder, or its file system keeps no such time: inodes alone are reused.
    """
    try:
        status = os.stat(folder)
    except OSError:
        return ""
    if sys.platform == "linux":
        born = _born_on_linux(folder)
    else:
        # Before Python 3.12, Windows gives the time of birth as `st_ctime`.
        born = getattr(status, "st_birthtime", status.st_ctime if os.name == "nt" else 0)
        if born == status.st_mtime:  # Wine and some network drives give the last change instead.
            return ""
    return f"{status.st_ino}@{born:.6f}" if born > 0 else ""


def _born_on_linux(folder: str) -> float:
    """Python's `stat` leaves the time of birth out, so this asks statx(2)."""
    import ctypes

    statx, answer = _statx(), ctypes.create_string_buffer(_STATX_SIZE)
    if statx is None or statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, answer) != 0:
        return 0
    (known,) = struct.unpack_from("I", answer)
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return float(seconds + nanoseconds / 1e9) if known & _STATX_BTIME else 0


@cache
def _statx() -> Callable[..., int] | None:
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)
