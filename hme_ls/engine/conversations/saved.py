"""The small JSON files in which a project's conversations are remembered.

They are read for each request, since a host's hooks may each be served by another process. They
are derived data, so one that is missing or damaged counts as empty.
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
_unwritten: dict[str, bytes] = {}
"""By path, what a read-only home folder would not take. Each is changed under its file's lock."""


class Saved(Generic[Value]):
    """One of a project's files about conversations. Every field of `shape` has a default."""

    def __init__(self, workspace: Workspace, name: str, shape: type[Value]) -> None:
        self._files = files_of(workspace, derived.CONVERSATIONS)
        self._name, self._path, self._shape = name, self._files.path(name), shape
        self._last_purge = workspace.last_purge

    def read(self) -> Value:
        data = _unwritten.get(self._path) or self._files.read(self._name)
        return decode(data, self._shape) or self._shape()

    @contextmanager
    def changing(self) -> Iterator[Value]:
        """Yield the value, and write it back if the block changed it."""
        with _locks_guard:
            lock = _locks.setdefault(self._path, threading.Lock())
        with lock:
            value = self.read()
            before = msgspec.json.encode(value)
            yield value
            if (after := msgspec.json.encode(value)) != before:
                self._write(after)

    def _write(self, data: bytes) -> None:
        if self._files.write(self._name, data, last_purge=self._last_purge):
            _unwritten.pop(self._path, None)
        elif self._last_purge == self._files.last_purge():
            _unwritten[self._path] = data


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
