"""Derived data: what we work out from memory and keep on disk, and can do without.

Every kind is declared here, and not by the module that makes it, so that a purge reaches it in
any process. A kind's files lie in `derived/NAME-VERSION` inside the state folder of their owner:
a store, a project, or `~/.hme-ls` itself. They hold no absolute path, so they survive a move.
"""

import os
import secrets
import shutil
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Literal, NamedTuple

from hme_ls.storage import files
from hme_ls.storage.state import State

_FOLDER = "derived"
_LAST_PURGE = "last-purge"
_SNAPSHOTS_OF_0_1 = "snapshots"


class Kind(NamedTuple):
    name: str
    version: int
    """Raise it when the format changes. Files of any other version are deleted."""
    purge: Literal["all", "mentions"]
    """What a purge deletes: every file, or the text files that mention what was purged."""

    @property
    def folder_name(self) -> str:
        return f"{self.name}-{self.version}"


VECTORS = Kind("vectors", 1, "all")
WORD_INDEX = Kind("word-index", 1, "all")
PARSED_NOTES = Kind("parsed-notes", 1, "all")
CITED_PATHS = Kind("cited-paths", 1, "all")
COMMIT_DATES = Kind("commit-dates", 1, "all")
SNAPSHOTS = Kind("snapshots", 1, "all")
CONVERSATIONS = Kind("conversations", 1, "mentions")
DIGESTS = Kind("digests", 1, "mentions")

_KINDS = {
    kind.folder_name: kind
    for kind in (
        VECTORS,
        WORD_INDEX,
        PARSED_NOTES,
        CITED_PATHS,
        COMMIT_DATES,
        SNAPSHOTS,
        CONVERSATIONS,
        DIGESTS,
    )
}


class Derived:
    """The files of one kind that belong to the state folder `owner`. Nothing here raises."""

    def __init__(self, state: State, kind: Kind, owner: str) -> None:
        self._state, self._owner = state, owner
        self.folder = os.path.join(owner, _FOLDER, kind.folder_name)

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def names(self) -> list[str]:
        with suppress(OSError):
            return [n for n in files.names(self.folder) if not n.startswith(files.OWN_PREFIX)]
        return []

    def read(self, name: str) -> bytes | None:
        """The file's bytes. After a power cut they may be cut short."""
        return _read(self.path(name))

    def last_purge(self) -> bytes:
        return last_purge(self._state)

    def write(self, name: str, *parts: bytes, last_purge: bytes) -> bool:
        """Replace a file in one step, without waiting for the disk. Returns whether that worked.

        Ask for `last_purge` before reading what `parts` are made from. If there has been another
        purge since, they may hold its text, and nothing is written.
        """
        with suppress(OSError):
            if not os.path.isdir(self.folder):
                self._state.prepare()
                _drop_outdated(self._state, self._owner)
            staged = files.stage(self.path(name), *parts, durably=False)
            try:
                if last_purge == self.last_purge():  # A later purge finds the staged file.
                    files.install(staged, self.path(name))
                    return True
            finally:
                files.discard(staged)
        return False

    def discard(self, name: str) -> None:
        with suppress(OSError):
            files.discard(self.path(name))

    def expire(self, seconds: float) -> None:
        """Delete the files that were last written more than `seconds` ago."""
        for name in self.names():
            with suppress(OSError):
                if time.time() - os.path.getmtime(self.path(name)) > seconds:
                    self.discard(name)


def last_purge(state: State) -> bytes:
    """Differs after each purge, by any process."""
    return _read(state.path(_LAST_PURGE)) or b""


def purge(state: State, stores: Collection[str], is_mentioned_in: Callable[[bytes], bool]) -> None:
    """Delete what may hold purged text. `stores` are the state folders of the stores that had it.

    Projects are all searched, since any of them may quote a global entry.
    """
    # Twice, as a request that begins during the first round may read a file and write it back.
    for _ in range(2):
        files.write(state.path(_LAST_PURGE), secrets.token_hex(8).encode(), durably=False)
        for owner in (state.root, *_subfolders(state.path("projects")), *stores):
            _drop_outdated(state, owner)
            for folder in _subfolders(os.path.join(owner, _FOLDER)):
                _purge_folder(folder, is_mentioned_in)


def discard_mentions(folder: str, is_mentioned_in: Callable[[bytes], bool]) -> None:
    """Delete each file in or below `folder` whose bytes mention what was purged."""
    for parent, _, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            with suppress(FileNotFoundError):
                with open(path, "rb") as file:
                    data = file.read()
                if is_mentioned_in(data):
                    files.discard(path)


def _purge_folder(folder: str, is_mentioned_in: Callable[[bytes], bool]) -> None:
    files.discard_staged(folder)  # First, or a background job could still rename its own.
    if _KINDS[os.path.basename(folder)].purge == "all":
        for name in files.names(folder):
            files.discard(os.path.join(folder, name))
    else:
        discard_mentions(folder, is_mentioned_in)


def _read(path: str) -> bytes | None:
    with suppress(OSError), open(path, "rb") as file:
        return file.read()
    return None


def _drop_outdated(state: State, owner: str) -> None:
    folders = _subfolders(os.path.join(owner, _FOLDER))
    outdated = [folder for folder in folders if os.path.basename(folder) not in _KINDS]
    for folder in (*outdated, state.path(_SNAPSHOTS_OF_0_1)):
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)


def _subfolders(folder: str) -> list[str]:
    paths = (os.path.join(folder, name) for name in files.names(folder))
    return list(filter(os.path.isdir, paths))
