"""Looking at the file system in a way that can tell later whether the answers still hold."""

import os
import time
from contextlib import suppress

from hme_ls.storage import files

_SECONDS = 5.0
"""Answers expire, since a path can lead elsewhere without ever seeming to be gone."""


class PathCache:
    def __init__(self) -> None:
        self._present: dict[str, bool] = {}
        self._stamps: dict[str, files.Stamp] = {}
        self._expiry = time.monotonic() + _SECONDS
        self._is_settled = True

    def still_hold(self) -> bool:
        return time.monotonic() < self._expiry and self.is_unchanged()

    def is_unchanged(self) -> bool:
        """Whether every probe gives the same answer again, however long ago it was made."""
        present = list(self._present.items())
        return (
            self._is_settled
            and all(os.access(path, os.F_OK) == was_there for path, was_there in present)
            and files.are_unchanged(self._stamps)
        )

    def exists(self, path: str) -> bool:
        is_there = os.access(path, os.F_OK)
        self._present.setdefault(path, is_there)
        return is_there

    def is_folder(self, path: str) -> bool:
        return self.exists(path) and os.path.isdir(path)

    def are_same(self, one: str, other: str) -> bool:
        return self.exists(one) and self.exists(other) and os.path.samefile(one, other)

    def names(self, folder: str) -> list[str]:
        """Empty if the folder is missing or cannot be read."""
        self.depend_on(folder)
        with suppress(OSError):
            return files.names(folder)
        return []

    def text(self, path: str) -> str:
        """Empty if there is no file. Raises `files.Unreadable`."""
        self.depend_on(path)
        document = files.read(path)
        return document.text if document else ""

    def depend_on(self, path: str) -> None:
        """Call this before reading what the path holds."""
        if not files.is_settled(self._stamps.setdefault(path, files.stamp(path))):
            self._is_settled = False
