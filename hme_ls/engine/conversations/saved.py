"""The small JSON files in which a project's conversations are remembered.

The files are the only copy, since a host's hooks may each be served by another process. They are
derived data: one that is damaged counts as empty, and one that cannot be written is let go.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

import msgspec

from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import DAY
from hme_ls.storage import derived

Value = TypeVar("Value", bound=msgspec.Struct)

LIFETIME = 30 * DAY

_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
"""One for each file that is being changed. A host may report several tool results at once."""
_locks_guard = threading.Lock()


class Saved(Generic[Value]):
    """One of a project's files about conversations. Every field of `shape` has a default."""

    def __init__(self, workspace: Workspace, name: str, shape: type[Value]) -> None:
        self._files = files_of(workspace, derived.CONVERSATIONS)
        self._name, self._shape = name, shape

    def read(self) -> Value:
        return decode(self._files.read(self._name), self._shape) or self._shape()

    @contextmanager
    def changing(self) -> Iterator[Value]:
        """Yield the value, and write it back if the block changed it."""
        with _locks_guard:
            lock = _locks.setdefault(self._files.path(self._name), threading.Lock())
        with lock:
            value = self.read()
            before = msgspec.json.encode(value)
            yield value
            if (after := msgspec.json.encode(value)) != before:
                self._files.write(self._name, after)


def files_of(workspace: Workspace, kind: derived.Kind) -> derived.Derived:
    return derived.Derived(workspace.state, kind, workspace.state_folder)


def decode(data: bytes | None, shape: type[Value]) -> Value | None:
    """None for a file that is missing or damaged."""
    try:
        return msgspec.json.decode(data, type=shape) if data else None
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def delete_expired(workspace: Workspace) -> Iterator[None]:
    """A background job. It visits every project, since some are never opened again."""
    for project in workspace.state.project_folders():
        for kind in (derived.CONVERSATIONS, derived.DIGESTS):
            derived.Derived(workspace.state, kind, project).expire(LIFETIME)
            yield
