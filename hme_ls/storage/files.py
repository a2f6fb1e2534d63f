"""Reading one file safely, and writing one durably."""

import contextlib
import errno
import os
import secrets
import stat
import sys
import time
from collections.abc import Mapping
from itertools import starmap

from hme_ls.dialects.contents import TOO_LARGE
from hme_ls.model import MAX_FILE_BYTES
from hme_ls.real_paths import real_path
from hme_ls.text.document import Document

OWN_PREFIX = ".hme-ls"
"""Starts the name of every file of ours that sits beside memory."""
_STAGED_PREFIX = f"{OWN_PREFIX}-staged-"
_FINE_GRAIN, _COARSE_GRAIN = 50 * 10**6, 2 * 10**9
_RETRY_PAUSES = (0.002, 0.01, 0.03, 0.1, 0.3, 0.6, 1.0) if sys.platform == "win32" else ()
"""Windows refuses to replace a file while an editor, an indexer or another reader has it open."""
_MOST_COMPARED = 1 << 17
"""Bytes at a time, which is quickest while they fit the processor's cache."""

Stamp = tuple[int, int, int, int, int] | None
"""A file's two times, size, inode and mode, which change whenever it does. None for no file."""
STALE: Stamp = 0, 0, 0, 0, 0
"""Equals no file's stamp."""


class Unreadable(Exception):
    """A file exists but cannot be taken as text. The message is the cause."""


def stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return error.errno or 0, 0, 0, 0, 0
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino, status.st_mode


def is_settled(stamp: Stamp) -> bool:
    """Whether any later change is sure to give another stamp, however coarse the clock."""
    if stamp is None:
        return True
    changed = max(stamp[:2])
    return time.time_ns() - changed > (_FINE_GRAIN if changed % 10**7 else _COARSE_GRAIN)


def is_in_coarse_tick(stamp: Stamp) -> bool:
    """Whether a change could still keep this stamp, as on FAT and HFS+, which count in seconds."""
    changed = max(stamp[:2]) if stamp else 0
    return not changed % 10**7 and abs(time.time_ns() - changed) <= _COARSE_GRAIN


def has(path: str, old: Stamp) -> bool:
    """Whether a stamp still holds. `access` is the quickest way to see that there is no file."""
    return stamp(path) == old if old else not os.access(path, os.F_OK)


def are_unchanged(stamps: Mapping[str, Stamp]) -> bool:
    return all(starmap(has, list(stamps.items())))


def resolve(path: str, fence: str | None) -> str:
    """The file that `path` really is. Inside a fence, a link may only lead to more of the same."""
    real = real_path(path)
    # A path outside the fence was chosen by the user's settings, and not by the repository.
    if fence is not None and os.path.join(path, "").startswith(os.path.join(fence, "")):
        inner = real.removeprefix(real_path(fence).rstrip(os.sep))
        if inner == real or inner[:1] not in ("", os.sep):
            raise Unreadable(f"a symbolic link leads outside {fence}")
        same_kind = os.path.splitext(real)[1].lower() == os.path.splitext(path)[1].lower()
        if ".git" in inner.lower().split(os.sep) or (os.path.islink(path) and not same_kind):
            raise Unreadable("a symbolic link leads to a file that is not memory")
    return real


def read(path: str, fence: str | None = None) -> Document | None:
    """The file's text, or None if there is no file."""
    try:
        status = os.stat(resolve(path, fence) if fence else path)
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("it is not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise Unreadable(TOO_LARGE)
        with open(path, "rb", buffering=0) as file:
            text = file.readall().decode()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except UnicodeDecodeError as error:
        cause = f"it is not UTF-8 (byte {error.start}); if it is GBK or UTF-16, save it as UTF-8"
        raise Unreadable(cause) from None
    except OSError as error:
        raise Unreadable(describe(error)) from None
    if "\0" in text:
        raise Unreadable("it is not UTF-8 text (it holds NUL); if it is UTF-16, save it as UTF-8")
    return Document.of(path, text, status.st_mtime)


def holds(path: str, data: bytes | None) -> bool:
    """Whether the file has exactly these bytes or, for None, does not exist."""
    try:
        with open(path, "rb", buffering=0) as file:
            if data is None:
                return False
            done = 0
            while (part := file.read(_MOST_COMPARED)) and data.startswith(part, done):
                done += len(part)
            return not part and done == len(data)
    except FileNotFoundError:
        return data is None


def names(folder: str) -> list[str]:
    """What a folder holds; nothing if there is no folder."""
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def is_denied(error: OSError) -> bool:
    return error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)


def describe(error: OSError) -> str:
    return (error.strerror or type(error).__name__).lower()


def staged_files(folder: str) -> list[str]:
    with contextlib.suppress(OSError):
        return [os.path.join(folder, name) for name in os.listdir(folder) if is_staged(name)]
    return []


def is_staged(name: str) -> bool:
    return name.startswith(_STAGED_PREFIX)


def discard_staged(folder: str) -> None:
    """A write that is under way in this folder fails, so hold its lock if that matters."""
    for path in staged_files(folder):
        with contextlib.suppress(OSError):
            discard(path)


def stage(path: str, *parts: bytes, mode: int = 0, durably: bool = True) -> str:
    """Write `parts` beside `path`, with `mode` or else that file's own, ready to take its place."""
    folder = os.path.dirname(path)
    make_folder(folder)
    staged = os.path.join(folder, _STAGED_PREFIX + secrets.token_hex(6))
    try:
        with open(staged, "xb") as file:
            with contextlib.suppress(FileNotFoundError):
                os.chmod(staged, mode or stat.S_IMODE(os.stat(path).st_mode))
            file.writelines(parts)
            if durably:
                file.flush()
                sync(file.fileno())
    except BaseException:
        discard(staged)
        raise
    return staged


def install(staged: str | None, path: str) -> None:
    """Put a staged file in place in one step, or for None delete the file."""
    for pause in _RETRY_PAUSES:
        with contextlib.suppress(PermissionError):
            return os.replace(staged, path) if staged else os.unlink(path)
        time.sleep(pause)
    return os.replace(staged, path) if staged else os.unlink(path)


def write(path: str, *parts: bytes, durably: bool = True) -> None:
    """Replace one file atomically."""
    staged = stage(path, *parts, durably=durably)
    try:
        install(staged, path)
    except BaseException:
        discard(staged)
        raise
    if durably:
        sync_folder(os.path.dirname(path))


def discard(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        install(None, path)


def make_folder(folder: str) -> None:
    """Create a folder and its parents so that they survive a power cut."""
    if not os.path.isdir(folder):
        parent = os.path.dirname(folder)
        if parent != folder:
            make_folder(parent)
        os.makedirs(folder, exist_ok=True)
        sync_folder(parent)


def sync_folder(folder: str) -> None:
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync(descriptor)
        finally:
            os.close(descriptor)


def sync(descriptor: int) -> None:
    """Wait until a file is on the disk. On macOS, `fsync` stops at the drive's own cache."""
    if sys.platform == "darwin":
        import fcntl

        with contextlib.suppress(OSError):  # Network and FAT volumes have only `fsync`.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)
