"""What a store holds at one moment, and the interface that each dialect implements.

Contents that others can see are never changed. To load a file or to run an operation, take a
`draft()` and change that; the storage layer commits its `edits` and publishes it.
"""

import copy
import os
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count, takewhile
from operator import attrgetter
from typing import Any, NamedTuple, Self

from msgspec.structs import replace

from hme_ls.dialects.budget import Line, Rank
from hme_ls.dialects.usage_formats import UsageFormat
from hme_ls.errors import Refusal
from hme_ls.model import MAX_FILE_BYTES, Category, Entry, Gauge, Place
from hme_ls.settings import Settings
from hme_ls.text.document import Document, Splice
from hme_ls.text.names import bare_name, composed, digest, free_stem, slug

TOO_LARGE = f"it is too large (the limit is {MAX_FILE_BYTES >> 20} MiB)"
TAG_LENGTH = 8
_ID_LENGTH = TAG_LENGTH + 13
_LINE = attrgetter("line")
_ID = attrgetter("id")
_STATE = attrgetter("source", "tier", "pointer", "meta")


class Edit(NamedTuple):
    """One file's change. None means that there is no file."""

    path: str
    before: Document | None
    after: Document | None


class Folder(NamedTuple):
    path: str
    recursive: bool = False


def unreadable(path: str, cause: str) -> Refusal:
    message = f"Cannot read {path}: {cause}. It was left as it is; repair it and try again."
    return Refusal("too-large" if cause == TOO_LARGE else "unreadable", message, path=path)


def stem(path: str) -> str:
    return os.path.basename(path).rpartition(".")[0]


class Contents(ABC):
    index: str | None = None
    """The file that lists the store's notes."""
    usage_file: tuple[str, UsageFormat] | None = None
    """The dialect's own record of reads."""
    side_folders: tuple[str, ...] = ()
    """Folders in the store that hold copies and candidates, and no entries."""

    def __init__(self, place: Place, tag: str) -> None:
        self.place = place
        self.tag = tag
        """Starts the id of every entry in this store."""
        self.documents: dict[str, Document] = {}
        self.faults: dict[str, str] = {}
        """Why each unreadable file is so."""
        self.entries: dict[str, Entry] = {}
        self.by_file: dict[str, list[Entry]] = {}
        self._names: dict[str, tuple[str, ...]] = {}
        self._begin(0.0)

    def _begin(self, now: float) -> None:
        self.now = now
        self.edits: dict[str, Edit] = {}
        self.touched: set[str] = set()
        """Ids of the entries that came, went or changed since this was drafted."""
        self.memo: dict[object, Any] = {}
        """Room for values derived from finished contents."""

    def draft(self, now: float = 0.0) -> Self:
        draft = copy.copy(self)
        for table in ("documents", "faults", "entries", "by_file", "_names"):
            setattr(draft, table, getattr(self, table).copy())
        draft._begin(now)
        return draft

    # Which files belong to the store.

    @property
    @abstractmethod
    def fixed_files(self) -> tuple[str, ...]:
        """Files with a fixed name, whether or not they exist."""

    @property
    @abstractmethod
    def folders(self) -> tuple[Folder, ...]:
        """Folders whose Markdown files hold entries."""

    def owns(self, path: str) -> bool:
        if path in self.fixed_files:
            return True
        for folder, recursive in self.folders if path.lower().endswith(".md") else ():
            if path.startswith(folder + os.sep):
                inner = path[len(folder) :]
                return os.sep + "." not in inner and (recursive or inner.count(os.sep) == 1)
        return False

    # Reading.

    def load(self, path: str, document: Document | None, fault: str | None = None) -> None:
        """Take in a file's new state: its text, its absence, or why it cannot be read."""
        old = self.documents.pop(path, None)
        self.faults.pop(path, None)
        if document:
            self.documents[path] = document
        if fault:
            self.faults[path] = fault
        self._absorb(path, old or Document(path))

    def document(self, path: str) -> Document:
        return self.documents.get(path) or Document(path)

    def namesakes(self, name: str) -> list[Entry]:
        """Every note that `name` could mean, under the loosest way of matching."""
        return [self.entries[id] for id in self._names.get(bare_name(name), ())]

    def check_readable(self) -> None:
        """Refuse if a file that the whole store depends on cannot be read."""
        for path in self.fixed_files:
            if path in self.faults:
                raise unreadable(path, self.faults[path])

    def has_unchanged(self, version: Entry) -> bool:
        entry = self.entries.get(version.id)
        return entry is not None and _STATE(entry) == _STATE(version)

    def twin_of(self, version: Entry) -> Entry | None:
        """The first of the entries that are spelled as `version` is, if that was a later one."""
        first = self.entries.get(version.id[:_ID_LENGTH])
        return first if first and first.source == version.source else None

    def usage_key(self, entry: Entry) -> str | None:
        """The entry's key in `usage_file`, if that file has a place for it."""
        return None

    @abstractmethod
    def gauges(self, settings: Settings) -> list[Gauge]: ...

    @abstractmethod
    def first_line_over(self, gauge: Gauge) -> int:
        """The first line of an oversized file that does not fit its cap."""

    @abstractmethod
    def view(self, settings: Settings, rank: Rank) -> list[Line]:
        """What the model sees of this store."""

    @abstractmethod
    def _absorb(self, path: str, old: Document) -> None:
        """A file has changed from `old`: `_derive` every entry that depends on it."""

    @abstractmethod
    def _parse(self, document: Document, part: range | None) -> list[Entry]:
        """The entries on these lines, or in the whole file, in order."""

    def _derive(
        self, path: str, splice: Splice | None = None, elsewhere: Iterable[Entry] = ()
    ) -> None:
        """Parse a file again: only the `splice`, if nothing outside it can depend on it.

        Entries `elsewhere` keep their ids against twins in this file.
        """
        document, were = self.documents.get(path), self.by_file.get(path, [])
        if document and splice:
            low, high = (bisect_left(were, line, key=_LINE) for line in splice[:2])
            parsed = self._parse(document, range(splice.start, splice.stop))
            if not self._involves_twins(were[low:high], parsed):
                self._swap(were[low:high], parsed)
                below = were[high:]
                if shift := splice.stop - splice.old_stop:
                    below = [replace(entry, line=entry.line + shift) for entry in below]
                    self.entries.update(zip(map(_ID, below), below, strict=True))
                self._file(path, were[:low] + parsed + below)
                return
        parsed = _number_twins(self._parse(document, None), elsewhere) if document else []
        self._swap(were, parsed)
        self._file(path, parsed)

    def _file(self, path: str, entries: list[Entry]) -> None:
        self.by_file[path] = entries
        if not entries:
            del self.by_file[path]

    def _involves_twins(self, gone: list[Entry], come: list[Entry]) -> bool:
        """Whether some id in this change depends on how many alike entries come before it."""
        freed, taken = set(map(_ID, gone)), set(map(_ID, come))
        return (
            len(taken) < len(come)
            or any(id in self.entries for id in taken - freed)
            or any(len(id) > _ID_LENGTH or f"{id}-2" in self.entries for id in freed)
        )

    def _swap(self, gone: list[Entry], come: list[Entry]) -> None:
        entries = self.entries
        for entry in come:
            was = entries.get(entry.id)
            entries[entry.id] = entry
            if was is None or _differs(was, entry):
                self._touch(was, entry)
        kept = set(map(_ID, come))
        for was in gone:
            if was.id not in kept and entries[was.id].path == was.path:
                del entries[was.id]
                self._touch(was, None)

    def _touch(self, was: Entry | None, now: Entry | None) -> None:
        for entry in filter(None, (was, now)):
            self.touched.add(entry.id)
            for name in self._spellings(entry):
                others = tuple(id for id in self._names.pop(name, ()) if id != entry.id)
                if ids := (*others, entry.id) if entry is now else others:
                    self._names[name] = ids

    def _spellings(self, entry: Entry) -> set[str]:
        if entry.name is None:
            return set()
        return set(map(bare_name, {entry.name, self.stem(entry) or entry.name}))

    def stem(self, entry: Entry) -> str | None:
        """The name of the note's file, if it has a file to itself."""
        return None if entry.path in self.fixed_files else stem(entry.path)

    def _entry(self, key: str, **fields: Any) -> Entry:
        place = self.place
        return Entry(id=self._id(key), scope=place.scope, dialect=place.dialect, **fields)

    def _id(self, key: str) -> str:
        return f"{self.tag}-{digest(key)}"

    def _twins(self, key: str) -> Iterator[Entry]:
        """Every entry whose id was made from `key`."""
        id = self._id(key)
        ids = chain([id], (f"{id}-{number}" for number in count(2)))
        return map(self.entries.__getitem__, takewhile(self.entries.__contains__, ids))

    # Writing, on a draft. Each operation returns the entry as it now reads back.

    @abstractmethod
    def add(self, new: Entry) -> Entry: ...

    @abstractmethod
    def replace(self, old: Entry, new: Entry) -> Entry: ...

    @abstractmethod
    def remove(self, entry: Entry) -> Entry:
        """Returns the version for history to keep."""

    @abstractmethod
    def archive(self, entry: Entry, category: Category, marks: Mapping[str, str]) -> Entry:
        """`marks` say why, for a note: `promotedTo` or `duplicateOf`."""

    @abstractmethod
    def restore(self, entry: Entry) -> Entry: ...

    @abstractmethod
    def reinstate(self, version: Entry, current: Entry | None) -> Entry:
        """Bring back a version from history, in place of `current` if there is one."""

    def free_path(self, name: str, note: Entry | None = None) -> str:
        """The file for a new note of this name or, beside its present file, for `note` renamed."""
        folder = os.path.dirname(note.path) if note else self.folders[0].path
        usable = self._file_stem(name)

        def is_taken(candidate: str) -> bool:
            # Compared as a file system that ignores case would.
            paths = [*self.fixed_files, *self.faults, *(n.path for n in self.namesakes(candidate))]
            others = {composed(path).lower() for path in paths if not note or path != note.path}
            path = os.path.join(folder, f"{candidate}.md")
            return composed(path).lower() in others or not self.owns(path)

        if (natural := os.path.join(folder, f"{usable}.md")) in self.faults:
            raise unreadable(natural, self.faults[natural])
        return os.path.join(folder, f"{free_stem(usable, is_taken)}.md")

    def _file_stem(self, name: str) -> str:
        return slug(name)

    def purge(self, entry: Entry) -> None:
        """Remove an entry and keep no copy."""
        self.remove(entry)

    def reindex(self, settings: Settings, ranking: Callable[[], Rank]) -> None:  # noqa: B027
        """Bring a generated index up to date. Most dialects have none."""

    def put(self, path: str, text: str | None) -> None:
        """Give a file new text, or delete it."""
        if path in self.faults:
            raise unreadable(path, self.faults[path])
        old = self.documents.get(path)
        if text == (old.text if old else None):
            return
        new = None if text is None else Document(path, text, old.bom if old else "", self.now)
        before = self.edits[path].before if path in self.edits else old
        self.edits[path] = Edit(path, before, new)
        if self.owns(path):
            self.load(path, new)

    def _written(self, path: str, line: int) -> Entry:
        """The entry that an operation has just put at `line`."""
        entries = self.by_file.get(path, [])
        at = bisect_left(entries, line, key=_LINE)
        if at < len(entries) and entries[at].line == line:
            return entries[at]
        message = (
            f"The entry would not read back from {path}. Close its open comment or code block."
        )
        raise Refusal("unreadable", message, path=path)


def _number_twins(entries: list[Entry], elsewhere: Iterable[Entry]) -> list[Entry]:
    """Give entries that came out with the same id different ones."""
    seen = dict.fromkeys(map(_ID, elsewhere), 1)
    numbered = []
    for entry in entries:
        id, number = entry.id, seen.get(entry.id, 0) + 1
        while number > 1 and f"{id}-{number}" in seen:
            number += 1
        seen[id] = number
        numbered.append(replace(entry, id=f"{id}-{number}") if number > 1 else entry)
    return numbered


def _differs(a: Entry, b: Entry) -> bool:
    """Whether more has changed than the entry's position."""
    return _STATE(a) != _STATE(b) or a.category != b.category
