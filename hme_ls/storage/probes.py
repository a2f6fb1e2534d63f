"""Looking at the file system in a way that can tell later whether the answers still hold."""

import os

from hme_ls.storage import files


class Probes:
    def __init__(self) -> None:
        self._stamps: dict[str, files.Stamp] = {}
        self._is_settled = True

    def still_hold(self) -> bool:
        return self._is_settled and files.are_unchanged(self._stamps)

    def stamp(self, path: str) -> files.Stamp:
        stamp = files.stamp(path)
        self._stamps.setdefault(path, stamp)
        return stamp

    def is_folder(self, path: str) -> bool:
        return self.stamp(path) is not None and os.path.isdir(path)

    def names(self, folder: str) -> list[str]:
        self._is_settled &= files.is_settled(self.stamp(folder))
        return files.names(folder)

    def text(self, path: str) -> str:
        """Empty if there is no file. Raises `files.Unreadable`."""
        self._is_settled &= files.is_settled(self.stamp(path))
        document = files.read(path)
        return document.text if document else ""
