"""A store's files and the entries in them, kept in step as files change.

This is the bookkeeping under `Contents`: ids, names, and parsing no more than has changed.
"""

import copy
import os
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from itertools import chain, compress, count, repeat, takewhile
from operator import attrgetter, is_not
from typing import Any, NamedTuple, Self, TypeVar, TypeVarTuple, cast

import msgspec
from msgspec.structs import replace

from hme_ls.dialects.note_names import NameMatch, NameTable, Spellings, name_key
from hme_ls.dialects.saved_parse import SavedParse, absolute, relative, restored_file, saved_file
from hme_ls.model import Entry, Place
from hme_ls.text.document import Document, Splice
from hme_ls.text.names import digest

TAG_LENGTH = 8
_ID_LENGTH = TAG_LENGTH + 13
_LINE = attrgetter("line")
_ID = attrgetter("id")
_STATE = attrgetter("source", "tier", "pointer", "meta")
_SURROUNDINGS = attrgetter("category", "context", "hooks", "stray_titles")

Files = TypeVar("Files", bound="ParsedFiles")
Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class Edit(NamedTuple):
    """One file's change. None means that there is no file."""

    path: str
    before: Document | None
    after: Document | None


def remembered(
    compute: Callable[[Files, *Arguments], Result],
) -> Callable[[Files, *Arguments], Result]:
    """Keep the last result of `compute(contents, ...)` until a file or an argument changes."""

    @wraps(compute)
    def recall(files: Files, *arguments: *Arguments) -> Result:
        last = files._results.get(compute)
        if last is None or last[0] != arguments:
            last = files._results[compute] = arguments, compute(files, *arguments)
        return cast(Result, last[1])

    return recall


def stem(path: str) -> str:
    return os.path.basename(path).rpartition(".")[0]


class ParsedFiles(ABC):
    def __init__(self, place: Place, tag: str) -> None:
        self.place = place
        self.tag = tag
        """Starts the id of every entry in this store."""
        self.documents: dict[str, Document] = {}
        self.faults: dict[str, str] = {}
        """Why each unreadable file is so."""
        self.entries: dict[str, Entry] = {}
        self.by_file: dict[str, list[Entry]] = {}
        self.live_count = 0
        self.conflicts: frozenset[str] = frozenset()
        """The files with an unresolved merge."""
        self._names = NameTable({})
        self._sole_names: frozenset[str] | None = None
        self._is_loading = False
        self._begin(0.0)

    def _begin(self, now: float) -> None:
        self.now = now
        self.edits: dict[str, Edit] = {}
        self.touched: set[str] = set()
        """Ids of the entries that came, went or changed since this was drafted."""
        self._results: dict[object, tuple[object, object]] = {}
        """The arguments and the result of each `remembered` function."""

    def draft(self, now: float = 0.0) -> Self:
        draft = copy.copy(self)
        for table in ("documents", "faults", "entries", "by_file", "_names"):
            setattr(draft, table, getattr(self, table).copy())
        draft._begin(now)
        return draft

    @property
    @abstractmethod
    def fixed_files(self) -> tuple[str, ...]:
        """Files with a fixed name, whether or not they exist."""

    # Taking files in.

    def load(self, path: str, document: Document | None, fault: str | None = None) -> None:
        """Take in a file's new state: its text, its absence, or why it cannot be read."""
        old = self.documents.pop(path, None)
        self.faults.pop(path, None)
        if document:
            self.documents[path] = document
        if fault:
            self.faults[path] = fault
        if document and old and path not in self.fixed_files:
            document.follow(old)  # So a long note is not scanned anew. A dialect follows the rest.
        self._results = {}
        self._absorb(path, old or Document(path))
        if (path in self.conflicts) != bool(document and document.conflict_line is not None):
            self.conflicts ^= {path}
        if not self._is_loading:
            self._connect()

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Wrap many calls of `load`, so that work which spans files is done once, at the end."""
        self._is_loading = True
        try:
            yield
        finally:
            self._is_loading = False
            self._connect()

    def document(self, path: str) -> Document:
        return self.documents.get(path) or Document(path)

    @abstractmethod
    def _absorb(self, path: str, old: Document) -> None:
        """A file has changed from `old`: `_derive` every entry that depends on it."""

    def _connect(self) -> None:  # noqa: B027
        """Finish what `_absorb` has left until all files are in."""

    @abstractmethod
    def _parse(self, document: Document, part: range | None) -> list[Entry]:
        """The entries on these lines, or in the whole file, in order."""

    def _derive(
        self, path: str, splice: Splice | None = None, elsewhere: Iterable[Entry] = ()
    ) -> None:
        """Parse a file again, or only the lines of `splice` if no other entry depends on them.

        Entries with the same text are numbered in order, after those `elsewhere` in the store.
        """
        document, were = self.documents.get(path), self.by_file.get(path, [])
        if document and splice:
            low, high = (bisect_left(were, line, key=_LINE) for line in splice[:2])
            parsed = self._parse(document, range(splice.start, splice.stop))
            if not self._needs_numbering(were[low:high], parsed):
                self._swap(were[low:high], parsed)
                below = were[high:]
                if shift := splice.stop - splice.old_stop:
                    below = [replace(entry, line=entry.line + shift) for entry in below]
                    self.entries.update(zip(map(_ID, below), below, strict=True))
                self._file(path, were[:low] + parsed + below)
                return
        parsed = _numbered(self._parse(document, None), elsewhere) if document else []
        self._swap(were, parsed)
        self._file(path, parsed)

    def _file(self, path: str, entries: list[Entry]) -> None:
        self.by_file[path] = entries
        if not entries:
            del self.by_file[path]

    def _needs_numbering(self, gone: list[Entry], come: list[Entry]) -> bool:
        """Whether an entry in this change shares its text, and so its id, with another."""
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
                self._touch(entry.id, was, entry)
        if not gone:
            return
        kept = set(map(_ID, come))
        for was in gone:
            if was.id not in kept and entries[was.id].path == was.path:
                del entries[was.id]
                self._touch(was.id, was, None)

    def _touch(self, id: str, was: Entry | None, now: Entry | None) -> None:
        self.touched.add(id)
        self.live_count += bool(now and now.live) - bool(was and was.live)
        if (was and was.live and was.name) != (now and now.live and now.name):
            self._sole_names = None
        if was and now and (was.name, was.aliases) == (now.name, now.aliases):
            return
        if (was and was.name is not None) or (now and now.name is not None):
            old_keys = self.link_keys(was) if was else set()
            self._rename(id, old_keys, self.link_keys(now) if now else set())

    def _rename(self, id: str, old_keys: set[str], new_keys: set[str]) -> None:
        self._names.refile(id, old_keys, new_keys)

    # Saving the parse.

    def saved_parse(self) -> bytes | None:
        """What `load_parse` takes. None for a dialect whose few files are quickly parsed."""
        return None

    def load_parse(self, data: msgspec.Raw) -> None:
        """Take in, on an empty draft, all the files of a `saved_parse`. Raises `DecodeError`."""
        raise NotImplementedError

    def _saved(self) -> SavedParse:
        root = self.place.root
        files = [
            saved_file(root, d, self.by_file.get(path, [])) for path, d in self.documents.items()
        ]
        return SavedParse(
            files, self._names.ids_by_key, [relative(root, p) for p in self.conflicts]
        )

    def _restore(self, saved: SavedParse) -> None:
        for file in saved.files:
            document, entries = restored_file(self.place.root, file)
            self.documents[document.path] = document
            self._file(document.path, entries)
        self.entries = {entry.id: entry for entries in self.by_file.values() for entry in entries}
        self.touched = set(self.entries)
        self.live_count = sum(entry.live for entry in self.entries.values())
        self.conflicts = frozenset(absolute(self.place.root, path) for path in saved.conflicts)
        self._names = NameTable(saved.names)
        self._sole_names = None

    # Ids.

    def _entry(self, key: str, **fields: Any) -> Entry:
        place = self.place
        return Entry(id=self._id(key), scope=place.scope, dialect=place.dialect, **fields)

    def _id(self, key: str) -> str:
        return f"{self.tag}-{digest(key)}"

    def _with_key(self, key: str) -> Iterator[Entry]:
        """Every entry whose id was made from `key`."""
        id = self._id(key)
        ids = chain([id], (f"{id}-{number}" for number in count(2)))
        return map(self.entries.__getitem__, takewhile(self.entries.__contains__, ids))

    def has_unchanged(self, version: Entry) -> bool:
        entry = self.entries.get(version.id)
        return entry is not None and _STATE(entry) == _STATE(version)

    def changed_since(self, earlier: Mapping[str, Entry]) -> Iterator[str]:
        """The ids of the entries that are new, or differ from `earlier` in more than position."""
        # Drafts keep their entries in order, so most are passed over without a lookup.
        entries, were = self.entries.values(), chain(earlier.values(), repeat(None))
        for entry in compress(entries, map(is_not, entries, were)):
            was = earlier.get(entry.id)
            if was is None or _differs(was, entry):
                yield entry.id

    def twin_of(self, version: Entry) -> Entry | None:
        """The entry that `version` was a numbered repeat of: for the id `x-2`, the entry `x`."""
        first = self.entries.get(version.id[:_ID_LENGTH])
        return first if first and first.source == version.source else None

    # Names.

    def stem(self, entry: Entry) -> str | None:
        """The name of the note's file, if it has a file to itself."""
        return None if entry.path in self.fixed_files else stem(entry.path)

    def relative(self, path: str) -> str:
        """A path inside the store, from its root and with `/`."""
        return path[len(self.place.root) + 1 :].replace(os.sep, "/")

    def link_keys(self, note: Entry) -> set[str]:
        """The `name_key` of every name that leads to a note."""
        return self._spellings(note).keys() if note.name is not None else set()

    def matches(self, name: str) -> list[tuple[NameMatch, Entry]]:
        """Every note that `name` could mean, each with how closely it fits."""
        notes = (self.entries[id] for id in self._names.ids(name_key(name)))
        fits = ((self._spellings(note).match(name), note) for note in notes)
        return [(match, note) for match, note in fits if match is not None]

    def sole_names(self) -> frozenset[str]:
        """The names that exactly one live note has. Drafts share them until one changes."""
        if self._sole_names is None:
            names = Counter([entry.name for entry in self.entries.values() if entry.live])
            self._sole_names = frozenset(name for name, n in names.items() if name and n == 1)
        return self._sole_names

    def live_notes_named(self, name: str) -> list[Entry]:
        """Those with exactly this name."""
        notes = map(self.entries.__getitem__, self._names.ids(name_key(name)))
        return [note for note in notes if note.name == name and note.live]

    def namesakes(self, name: str) -> list[Entry]:
        """The notes whose own name or file `name` could be. Titles and aliases do not count."""
        return [note for match, note in self.matches(name) if match < NameMatch.ALIAS]

    def _spellings(self, note: Entry) -> Spellings:
        file = "" if note.path in self.fixed_files else self.relative(note.path)[: -len(".md")]
        return Spellings(note.name or "", file, note.aliases)


def _numbered(entries: list[Entry], elsewhere: Iterable[Entry]) -> list[Entry]:
    """Give entries that came out with the same id different ones: `x`, `x-2`, `x-3`."""
    if len(entries) < 2 and not elsewhere:
        return entries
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
    return _STATE(a) != _STATE(b) or _SURROUNDINGS(a) != _SURROUNDINGS(b)
