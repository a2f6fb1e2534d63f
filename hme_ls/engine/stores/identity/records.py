"""`~/.hme-ls/projects.json`: what is known of each project. Paths are as `State.relative` gives."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import msgspec

from hme_ls.dialects.contents import unreadable
from hme_ls.engine.stores.identity.marks import Marks
from hme_ls.errors import Refusal
from hme_ls.model import Place
from hme_ls.real_paths import real_path
from hme_ls.storage import files
from hme_ls.storage.locks import locked, refusing_failures
from hme_ls.storage.state import State
from hme_ls.text.names import digest

Result = TypeVar("Result")
Keys = dict[str, str]
"""Each store's key, by its dialect and path: `{"hme:.dsh/hme": "5d9bd4cab19d07e1"}`."""


class ProjectRecord(msgspec.Struct, omit_defaults=True, rename="camel"):
    location: str
    marks: Marks = Marks()
    is_displaced: bool = False
    """Another project has been seen at `location` since."""
    is_from_0_1: bool = False
    """Version 0.1 knew the project at its first location."""
    earlier_locations: list[str] = []
    stores: Keys = {}
    """The stores inside the project, by their path in it."""
    worktrees: dict[str, Keys] = {}
    """The same for each linked worktree, by git's name for it."""
    named_folders: dict[str, dict[str, str]] = {}
    """For each kind of store that is named after a path: its folders, each with that path."""
    names_read: list[str] = []
    """The folder names under which it has found layered namespaces of the first generation."""
    names_claimed: list[str] = []
    """The names of such namespaces that it has written to. No other project gets them."""
    tables: dict[str, str] = {}
    """Its tables in config.toml: a digest of each one's name, and one of its values."""
    used: list[str] = []
    """The folders taken with `hme-ls use`, latest first. One inside the project starts `./`."""
    adopted: list[str] = []
    """The stranded projects taken with `hme-ls use`, latest first."""


class Records(msgspec.Struct):
    projects: dict[str, ProjectRecord] = {}
    stores: Keys = {}
    """The stores outside every project."""

    def keys(self) -> set[str]:
        tables = [self.stores]
        for record in self.projects.values():
            tables += [record.stores, *record.worktrees.values()]
        return {key for table in tables for key in table.values()}

    def add(self, record: ProjectRecord, root: str) -> str:
        """File a new project, under an id that every process would choose alike."""
        id = unused(digest(real_path(root), 8), set(self.projects))
        self.projects[id] = record
        return id


def path_key(place: Place) -> str:
    """The key that a store gets at its first path, if no other has had it. 0.1 used only this."""
    return digest(f"{place.dialect}:{os.path.normcase(real_path(place.root))}", 8)


def unused(key: str, taken: set[str]) -> str:
    while key in taken:
        key = digest(key, 8)
    return key


class RecordFile:
    """Any thread may use it. Processes are kept apart by the lock on our folder.

    A read can change the records, and must not wait for the disk. So the file is replaced without
    a sync, and a write that depends on it keeps a durable copy, for after a power cut.
    """

    def __init__(self, state: State, first_records: Callable[[], Records]) -> None:
        self.path = state.path("projects.json")
        self.fault: str | None = None
        """Why neither the file nor its copy could be read the last time."""
        self._copy = f"{self.path}.copy"
        self._state, self._first_records = state, first_records
        self._mutex = threading.Lock()
        """Guards `fault` and `_unsaved`."""
        self._unsaved: dict[str, str] = {}
        """With a read-only home: what the file would hold, by what it does hold."""

    def update(self, change: Callable[[Records], Result]) -> Result:
        """Run `change`, perhaps twice, and save the records if it has altered them.

        If they cannot be saved, this process still goes by them.
        """
        with self._mutex:
            saved = self._read()
            before = self._unsaved.get(saved, saved)
            result, after = self._apply(change, before)
            if after != before:
                try:
                    with self._locked() as latest:
                        if latest != saved:
                            result, after = self._apply(change, latest)
                        self._write(after)
                except Refusal:
                    self._unsaved = {saved: after}
            return result

    def update_or_refuse(self, change: Callable[[Records], Result]) -> Result:
        """Run `change` once, while no other process can, and save the records."""
        with self._mutex, self._locked() as latest:
            result, after = self._apply(change, latest)
            self._write(after)
        return result

    def keep_copy(self) -> None:
        with self._mutex:
            text = self._read()
        if text:
            with suppress(OSError):
                files.write(self._copy, text.encode())

    @contextmanager
    def _locked(self) -> Iterator[str]:
        with refusing_failures():
            self._state.prepare()
            with locked([real_path(self._state.root)]):
                text = self._read()
                if self.fault:
                    raise unreadable(self.path, self.fault)
                yield text

    def _read(self) -> str:
        """The text of the file, or else of its copy. Empty if neither is of use."""
        self.fault = None
        for path in (self.path, self._copy):
            try:
                if (document := files.read(path)) and document.text:
                    _decode(document.text)
                    self.fault = None
                    return document.text
            except (files.Unreadable, msgspec.DecodeError) as error:
                self.fault = self.fault or str(error)
        return ""

    def _write(self, text: str) -> None:
        files.write(self.path, text.encode(), durably=False)

    def _apply(self, change: Callable[[Records], Result], text: str) -> tuple[Result, str]:
        records = _decode(text) if text else self._first_records()
        result = change(records)
        return result, msgspec.json.format(msgspec.json.encode(records)).decode() + "\n"


_decode = msgspec.json.Decoder(Records).decode
