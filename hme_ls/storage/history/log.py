"""A history file, and an index of it that follows what any process appends."""

import os
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple, TypeVar

import msgspec

from hme_ls.model import Author
from hme_ls.storage import files
from hme_ls.storage.history import records
from hme_ls.storage.history.records import (
    Head,
    Outcome,
    Record,
    SeenFile,
    SeenHead,
    Start,
    StepHead,
    TextHead,
)
from hme_ls.text.names import fold_name

_Kind = TypeVar("_Kind", bound=Record)
_DAMAGED = (msgspec.DecodeError, UnicodeDecodeError)


class Provenance(NamedTuple):
    """What the changes say about an entry whose own file has no room to say it."""

    created: float
    """0 unless a change made the entry."""
    change: str
    """The id of its latest change."""
    author: Author
    """Of that change."""


class Index:
    """Where in the file each thing is, as a byte offset. Ids have their store's tag."""

    def __init__(self, tag: str, start: bytes = b"") -> None:
        self._prefix = f"{tag}-"
        self.start = start
        """The file's first bytes."""
        self.end = 0
        self.texts: dict[str, int] = {}
        self.steps: dict[str, int] = {}
        self.seen: dict[str, SeenHead] = {}
        self.seen_at: dict[str, int] = {}
        self.files: dict[str, list[SeenFile]] = {}
        """By its path in the store, each version of a framed file, oldest first."""
        self.origins: dict[str, Provenance] = {}
        self.undoable: set[str] = set()
        """The entries that have an earlier version."""
        self.former_names: set[str] = set()
        """The folded names of the notes that were ever replaced or removed."""
        self.renames: list[str] = []
        self.calls: dict[str, list[str]] = {}
        """The ids of the changes that each named request has made."""
        self.planned: list[str] = []
        """The changes that still wait for their outcome."""
        self.sequence = 0

    def add(self, head: Head, offset: int) -> None:
        if isinstance(head, TextHead):
            self.texts.setdefault(head.digest, offset)
        elif isinstance(head, SeenHead):
            id = self._prefix + head.id
            self.seen[id], self.seen_at[id] = head, offset
        elif isinstance(head, StepHead):
            self._add_step(head, offset)
        elif isinstance(head, SeenFile):
            self.files.setdefault(head.path, []).append(head)
            self.sequence = max(self.sequence, head.sequence)
        elif isinstance(head, Outcome):
            for id in head.abandoned:
                self.steps.pop(id, None)
            self.planned = []

    def _add_step(self, step: StepHead, offset: int) -> None:
        self.steps[step.id] = offset
        self.sequence = max(self.sequence, step.sequence)
        if step.is_planned:
            self.planned.append(step.id)
        before = [version.entry for version in step.before]
        if step.author.call:
            self.calls.setdefault(step.author.call, []).append(step.id)
        if _is_rename(step):
            self.renames.append(step.id)
        self.former_names.update(fold_name(entry.name) for entry in before if entry.name)
        for entry in (*before, *(version.entry for version in step.after)):
            id = self._prefix + entry.id
            known = self.origins.get(id)
            is_new = step.action == "add" or (entry not in before and step.action == "replace")
            created = known.created if known else step.at if is_new else 0
            self.origins[id] = Provenance(created, step.id, step.author)
            if step.action != "add":
                self.undoable.add(id)


@dataclass
class LogReader:
    """One version of the file, open, with its index."""

    index: Index
    file: BinaryIO | None

    def line(self, offset: int, kind: type[_Kind]) -> _Kind:
        """Raises KeyError for a damaged line."""
        if self.file:
            self.file.seek(offset)
            with suppress(*_DAMAGED):
                if isinstance(record := records.decode(self.file.readline()), kind):
                    return record
        raise KeyError(offset)

    def lines(self) -> Iterator[bytes]:
        if self.file:
            self.file.seek(0)
            yield from self.file


class Log:
    """Any thread may read. A writer holds the lock of the file's folder."""

    def __init__(self, path: str, tag: str) -> None:
        self.path, self._tag = path, tag
        self._mutex = threading.Lock()
        """Held while the index takes in new lines. It only grows, so reading it needs no lock."""
        self._index = Index(tag)
        self._stamp: files.Stamp = None

    def index(self) -> Index:
        if files.has(self.path, self._stamp):
            return self._index
        with self.reading() as reader:
            return reader.index

    @contextmanager
    def reading(self) -> Iterator[LogReader]:
        file = None
        try:
            with self._mutex:
                stamp = files.stamp(self.path)
                with suppress(OSError):
                    file = open(self.path, "rb")  # noqa: SIM115
                index = self._index = self._caught_up(file) if file else Index(self._tag)
                self._stamp = stamp
            yield LogReader(index, file)
        finally:
            if file:
                file.close()

    def append(self, lines: Sequence[Record], *, durably: bool = False) -> None:
        with open(self.path, "ab") as file:
            is_new = file.tell() == 0
            file.writelines(records.encode([_start(), *lines] if is_new else lines))
            if durably:
                file.flush()
                files.sync(file.fileno())
        if is_new:
            files.sync_folder(os.path.dirname(self.path))

    def rewrite(self, lines: Sequence[Record]) -> None:
        files.write(self.path, b"".join(records.encode([_start(), *lines])))

    def _caught_up(self, file: BinaryIO) -> Index:
        index, start = self._index, file.read(_START_SIZE)
        if start != index.start or os.fstat(file.fileno()).st_size < index.end:
            index = Index(self._tag, start)
        offset = file.seek(index.end)
        for line in file:
            try:
                index.add(records.decode_head(line), offset)
                index.end = offset + len(line)
            except _DAMAGED:
                pass  # Cut short by a crash, or still being written.
            offset += len(line)
        return index


def _is_rename(step: StepHead) -> bool:
    """Whether the change gave one note another name or file, which a rollback can do too."""
    if step.action not in ("rename", "rollback") or not len(step.before) == len(step.after) == 1:
        return False
    return step.before[0].entry.name is not None and step.before != step.after


def _start() -> Start:
    return Start(secrets.token_hex(8))


_START_SIZE = len(b"".join(records.encode([_start()])))
