"""The cross-process lock on a folder. All safety between writers rests on it."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING

from hme_ls.errors import Refusal
from hme_ls.storage import files

if TYPE_CHECKING:
    from filelock import BaseFileLock

PATIENCE = 20.0
_LOCK_NAME = f"{files.OWN_PREFIX}.lock"


class FolderLock:
    """Each thread holds it for itself, so it keeps threads apart as it does processes."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._lock: BaseFileLock | None = None
        self._held = threading.local()

    @property
    def is_held(self) -> bool:
        """By this thread."""
        return bool(vars(self._held))

    @contextmanager
    def held(self, patience: float = PATIENCE) -> Iterator[None]:
        """Creates the folder if need be, and refuses after waiting for `patience` seconds."""
        if self.is_held:
            yield
            return
        import filelock  # Slow to import, and reading needs no lock.

        lock = self._lock = self._lock or filelock.FileLock(os.path.join(self.folder, _LOCK_NAME))
        files.make_folder(self.folder)
        try:
            lock.acquire(patience, poll_interval=0.001)
        except filelock.Timeout:
            message = f"Another process has held the lock on {self.folder} too long. Try again."
            raise Refusal("busy", message) from None
        self._held.is_held = True
        try:
            yield
        finally:
            del self._held.is_held
            lock.release()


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
