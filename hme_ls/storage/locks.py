"""The cross-process lock on a folder. All safety between writers rests on it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache

import filelock

from hme_ls.errors import Refusal
from hme_ls.storage import files

PATIENCE = 20.0
_LOCK_NAME = f"{files.OWN_PREFIX}.lock"


class FolderLock:
    """Each thread holds it for itself, so it keeps threads apart as it does processes."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._lock = filelock.FileLock(os.path.join(folder, _LOCK_NAME))

    @property
    def is_held(self) -> bool:
        """By this thread."""
        return self._lock.is_locked

    @contextmanager
    def held(self, patience: float = PATIENCE) -> Iterator[None]:
        """Creates the folder if need be, and refuses after waiting for `patience` seconds."""
        if not self.is_held:
            files.make_folder(self.folder)
        try:
            self._lock.acquire(patience, poll_interval=0.001)
        except filelock.Timeout:
            message = f"Another process has held the lock on {self.folder} too long. Try again."
            raise Refusal("busy", message) from None
        try:
            yield
        finally:
            self._lock.release()


_lock_of = lru_cache(64)(FolderLock)
"""Making a lock costs more than taking it."""


@contextmanager
def locked(folders: Iterable[str], patience: float = PATIENCE) -> Iterator[None]:
    """Hold the locks of real paths, taken in one order so that there is no deadlock."""
    with ExitStack() as stack:
        for folder in sorted(set(folders)):
            stack.enter_context(_lock_of(folder).held(patience))
        yield


@contextmanager
def refusing_failures() -> Iterator[None]:
    """Turn a failure of the file system into a refusal that names the file and the cause."""
    try:
        yield
    except OSError as error:
        path = str(error.filename2 or error.filename or "the store")
        if os.path.basename(path).startswith(files.OWN_PREFIX):
            path = os.path.dirname(path)
        denied = files.is_denied(error)
        message = f"Cannot write to {path}: {files.describe(error)}. Nothing was changed."
        raise Refusal("read-only" if denied else "write-failed", message, path=path) from None
