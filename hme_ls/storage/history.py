"""A store's log of changes, one JSON line each, with the whole text of what was replaced."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from hme_ls.model import Author, Change, Entry
from hme_ls.storage import files

_OUTLINE_LENGTH = 200
_LATELY = 30.0
_Line = TypeVar("_Line")


class Origin(NamedTuple):
    """What the log knows about an entry whose own file has no room to say it."""

    created: float
    updated: float
    author: Author


class _Named(msgspec.Struct, gc=False):
    id: str


class _Outline(msgspec.Struct, gc=False):
    """A change without its texts, which is much quicker to read."""

    at: float
    action: str
    author: Author
    before: list[_Named]
    after: list[_Named]


_read_change = msgspec.json.Decoder(Change).decode
_read_outline = msgspec.json.Decoder(_Outline).decode


def outline(entry: Entry) -> Entry:
    """Enough of an entry to name it in the log, since its file holds the rest."""
    brief = Entry(tier=entry.tier, text=entry.text[:_OUTLINE_LENGTH], id=entry.id, name=entry.name)
    where = {"scope": entry.scope, "dialect": entry.dialect, "path": entry.path}
    return replace(brief, category=entry.category, entry_type=entry.entry_type, **where)


def _lines(changes: Iterable[Change]) -> bytes:
    """Each line starts with its line break, so one that a crash cut short spoils no other."""
    return b"".join(b"\n" + msgspec.json.encode(change) for change in changes)


class History:
    def __init__(self, path: str) -> None:
        self.path = path
        self._purged = f"{path}.purged"
        self._origins: dict[str, Origin] = {}
        self._origins_end = 0

    def size(self) -> int:
        stamp = files.stamp(self.path)
        return stamp[2] if stamp else 0

    def append(self, changes: Sequence[Change]) -> None:
        """Durable before it returns if it holds old text. A later line amends one with its id."""
        data = _lines(changes)
        folder = os.path.dirname(self.path)
        files.make_folder(folder)
        with open(self.path, "ab") as file:
            is_new = file.tell() == 0
            file.write(data)
            file.flush()
            if any(change.before for change in changes):
                files.sync(file.fileno())
        if is_new:
            files.sync_folder(folder)

    @contextmanager
    def keeping(self, changes: Sequence[Change]) -> Iterator[None]:
        """Log changes before they are made, and strike them out if they are not."""
        self.append(changes)
        try:
            yield
        except Exception:
            with suppress(OSError):
                self.append([replace(change, before=(), after=()) for change in changes])
            raise

    def changes(self, offset: int = 0) -> list[Change]:
        """The changes from `offset` on, oldest first."""
        latest = {change.id: change for change, _ in self._read(_read_change, offset)}
        return [change for change in latest.values() if change.before or change.after]

    def origins(self) -> dict[str, Origin]:
        """For each id that the log mentions, when it was first and last changed, and who by."""
        size = self.size()
        if size < self._origins_end:
            self._origins, self._origins_end = {}, 0
        if size > self._origins_end:
            origins = self._origins
            for change, end in self._read(_read_outline, self._origins_end):
                self._origins_end = end
                for entry in (*change.before, *change.after):
                    known = origins.get(entry.id)
                    is_new = change.action == "add" or entry not in change.before
                    created = known.created if known else change.at * is_new
                    origins[entry.id] = Origin(created, change.at, change.author)
        return self._origins

    def knows_name(self, name: str) -> bool:
        return any(e.name == name for change in self.changes() for e in change.before)

    def purge(self, ids: Iterable[str], is_spared: Callable[[Change], bool]) -> None:
        """Rewrite the log, and tell other processes not to log the loss of these entries."""
        files.write(self._purged, " ".join([*self.purged_lately(), *ids]).encode())
        files.write(self.path, _lines(filter(is_spared, self.changes())))
        self._origins, self._origins_end = {}, 0

    def purged_lately(self) -> list[str]:
        with suppress(files.Unreadable):
            if (marker := files.read(self._purged)) and time.time() - marker.modified < _LATELY:
                return marker.text.split()
        return []

    def _read(self, decode: Callable[[bytes], _Line], offset: int) -> Iterator[tuple[_Line, int]]:
        with suppress(FileNotFoundError), open(self.path, "rb") as file:
            file.seek(offset)
            for line in file:
                offset += len(line)
                try:
                    yield decode(line), offset
                except (msgspec.DecodeError, UnicodeDecodeError):
                    continue
