"""When each entry got its present text, according to the git history of its store."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from hme_ls.background import Background
from hme_ls.dialects.contents import Contents
from hme_ls.model import Entry
from hme_ls.real_paths import real_path
from hme_ls.storage import derived, files, git
from hme_ls.storage.history import records
from hme_ls.storage.state import State
from hme_ls.text.document import BOM
from hme_ls.text.lines import with_line_feeds

if TYPE_CHECKING:
    from hme_ls.storage.git.repository import Repository

_FILE_NAME = "dates.json"
_FIRST_WAIT = 0.2
"""Seconds for which a store's first search ever may hold up a reply. Most need less."""


class CommitDate(msgspec.Struct, frozen=True, array_like=True, gc=False):
    wording: str
    """That of the text which this dates."""
    time: float
    is_exact: bool
    """False at the edge of a shallow clone, where the text may be older."""


class _Saved(msgspec.Struct):
    head: list[files.Stamp] = []
    """The stamps of the repository's head files when the dates were looked for."""
    dates: dict[str, CommitDate] = {}


class CommitDates:
    """The dates of the store at `root`. They are searched for in the background, and saved."""

    def __init__(self, state: State, state_folder: str, root: str, background: Background) -> None:
        self._home, self._root, self._background = state.home, root, background
        self._files = derived.Derived(state, derived.COMMIT_DATES, state_folder)
        self._mutex = threading.Lock()
        """Held to load the dates, and to start a search. `_saved` is only ever replaced."""
        self._saved: _Saved | None = None
        self._checkout: git.Checkout | None = None
        self._head_files: list[str] = []

    def of(self, entry: Entry) -> CommitDate | None:
        """None if the text is in no commit, or has not been found yet."""
        date = (self._saved or self._loaded()).dates.get(entry.id)
        return date if date and date.wording == records.wording(entry) else None

    def refresh(self, contents: Contents) -> None:
        """Search for the dates that are missing, unless that was done since the last commit."""
        saved = self._saved or self._loaded()
        is_current = saved.head and all(map(files.has, self._head_files, saved.head))
        if is_current or not self._checkout:
            return
        with self._mutex:
            if self._saved is saved:
                head = list(map(files.stamp, self._head_files))
                self._saved = _Saved(head, saved.dates)
                search = self._search(self._checkout, contents, head)
                if not saved.head:
                    _advance(search, _FIRST_WAIT)
                self._background.submit(self, search)

    def _loaded(self) -> _Saved:
        with self._mutex:
            if self._saved is None:
                self._checkout = git.find_checkout(self._root, self._home)
                self._head_files = self._checkout.head_files if self._checkout else []
                self._saved = self._load()
            return self._saved

    def _load(self) -> _Saved:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(self._files.read(_FILE_NAME) or b"", type=_Saved)
        return _Saved()

    def _search(
        self, checkout: git.Checkout, contents: Contents, head: list[files.Stamp]
    ) -> Iterator[None]:
        from hme_ls.storage.git.repository import Repository, UnreadableRepository

        last_purge = self._files.last_purge()
        yield
        dates, undated = {}, []
        for entry in contents.entries.values():
            if date := self.of(entry):
                dates[entry.id] = date
            else:
                undated.append(entry)
        self._saved = saved = _Saved(head, dates)
        with suppress(UnreadableRepository), Repository(checkout) as repository:
            yield from _find_dates(repository, self._root, undated, dates)
        self._files.write(_FILE_NAME, msgspec.json.encode(saved), last_purge=last_purge)


def _advance(search: Iterator[None], seconds: float) -> None:
    next(search)  # The first step loads dulwich, and is not counted.
    deadline = time.monotonic() + seconds
    for _ in search:
        if time.monotonic() > deadline:
            return


def _find_dates(
    repository: "Repository", root: str, entries: list[Entry], dates: dict[str, CommitDate]
) -> Iterator[None]:
    """Walk back from HEAD. An entry dates from the last commit before one that lacks its text."""
    from dulwich.diff_tree import tree_changes

    folder = os.path.relpath(real_path(root), real_path(repository.checkout.root))
    waiting: dict[bytes, list[Entry]] = {}
    for entry in entries:
        if entry.path.startswith(root + os.sep):
            inner = entry.path[len(root) + 1 :].replace(os.sep, "/")
            waiting.setdefault(os.fsencode(inner), []).append(entry)
    committed: dict[bytes, list[Entry]] = {}
    newer_tree, newer_time = None, 0.0

    def date(found: list[Entry], *, is_exact: bool) -> None:
        dates.update({e.id: CommitDate(records.wording(e), newer_time, is_exact) for e in found})

    for commit in repository.first_parents():
        tree = (
            commit.tree
            if folder == "."
            else repository.blob_id(commit, folder.replace(os.sep, "/"))
        )
        for change in tree_changes(repository.objects, newer_tree, tree):
            file = change.new or change.old
            if file and file.path and (looked_for := waiting.get(file.path)):
                data = repository.blob(file.sha) if change.new and file.sha else None
                text = _framed((data or b"").decode(errors="replace").removeprefix(BOM))
                lines = set(text.split("\n"))
                kept = [entry for entry in looked_for if _is_in(entry, text, lines)]
                if newer_tree:
                    still_there = {entry.id for entry in kept}
                    date([e for e in looked_for if e.id not in still_there], is_exact=True)
                committed[file.path] = kept
                yield
        waiting = committed = {path: found for path, found in committed.items() if found}
        if not waiting:
            return
        newer_tree, newer_time = tree, commit.author_time
        yield
    for found in committed.values():
        date(found, is_exact=not repository.is_shallow)


def _framed(text: str) -> str:
    """The text between two line feeds, so that it is found only as whole lines."""
    return "\n" + with_line_feeds(text).strip("\n") + "\n"


def _is_in(entry: Entry, text: str, lines: set[str]) -> bool:
    source = _framed(entry.source)
    return source[1:-1] in lines or (source.count("\n") > 2 and source in text)
