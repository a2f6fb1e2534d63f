"""The cross-process lock on a folder. All safety between writers rests on it."""

import errno
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

import filelock

from hme_ls.errors import Refusal
from hme_ls.storage import files

PATIENCE = 20.0
_LOCK_NAME = f"{files.OWN_PREFIX}.lock"


@contextmanager
def locked(folders: Iterable[str], patience: float = PATIENCE) -> Iterator[None]:
    """Hold the locks of real paths, taken in one order so that there is no deadlock."""
    with ExitStack() as stack:
        for folder in sorted(set(folders)):
            files.make_folder(folder)
            try:
                stack.enter_context(_lock(folder).acquire(patience, poll_interval=0.001))
            except filelock.Timeout:
                message = f"Another process has held the lock on {folder} too long. Try again."
                raise Refusal("busy", message) from None
        yield


@lru_cache(64)
def _lock(folder: str) -> filelock.BaseFileLock:
    """Each thread holds it for itself, so it keeps threads apart as it does processes."""
    return filelock.FileLock(os.path.join(folder, _LOCK_NAME))


@contextmanager
def refusing_failures() -> Iterator[None]:
    """Turn a failure of the file system into a refusal that names the file and the cause."""
    try:
        yield
    except OSError as error:
        path = str(error.filename2 or error.filename or "the store")
        if os.path.basename(path).startswith(files.OWN_PREFIX):
            path = os.path.dirname(path)
        denied = error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
        message = f"Cannot write to {path}: {files.describe(error)}. Nothing was changed."
        raise Refusal("read-only" if denied else "write-failed", message, path=path) from None
