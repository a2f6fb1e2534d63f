"""The small JSON files in which a project's conversations are remembered.

The files are the only copy, since a host's hooks may each be served by another process. None of
them is memory: one that is damaged counts as empty, and one that cannot be written is let go.
"""

import os
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

import msgspec

from hme_ls.engine.stores.workspace import Workspace
from hme_ls.storage import files

Value = TypeVar("Value", bound=msgspec.Struct)

_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
"""One for each file that is being changed. A host may report several tool results at once."""
_locks_guard = threading.Lock()


def folder(workspace: Workspace) -> str:
    home = workspace.facts(workspace.nearest_scope).store.state_folder
    return os.path.join(home, "conversations")


class Saved(Generic[Value]):
    """A file that holds one `kind`, all of whose fields have defaults."""

    def __init__(self, path: str, kind: type[Value]) -> None:
        self.path, self._kind = path, kind

    def read(self) -> Value:
        try:
            with open(self.path, "rb") as file:
                return msgspec.json.decode(file.read(), type=self._kind)
        except (OSError, msgspec.DecodeError, UnicodeDecodeError):
            return self._kind()

    @contextmanager
    def changing(self) -> Iterator[Value]:
        """Yield the value, and write it back if the block changed it."""
        with _locks_guard:
            lock = _locks.setdefault(self.path, threading.Lock())
        with lock:
            value = self.read()
            before = msgspec.json.encode(value)
            yield value
            if (after := msgspec.json.encode(value)) != before:
                self._write(after)

    def _write(self, data: bytes) -> None:
        """Atomic but not durable: a turn waits for this, and little is lost with it."""
        staged = f"{self.path}.{secrets.token_hex(4)}"
        with suppress(OSError):
            os.makedirs(os.path.dirname(self.path), mode=0o700, exist_ok=True)
            try:
                with open(staged, "wb") as file:
                    file.write(data)
                files.install(staged, self.path)
            except OSError:
                files.discard(staged)
