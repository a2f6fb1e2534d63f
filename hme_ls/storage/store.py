"""One store on disk: its latest contents, in step with the files, and its history and usage."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain

from hme_ls.background import Background
from hme_ls.dialects.contents import TAG_LENGTH, Contents
from hme_ls.dialects.table import DIALECTS
from hme_ls.errors import Refusal
from hme_ls.model import Change, Entry, Place
from hme_ls.storage import files
from hme_ls.storage.commit_dates import CommitDates
from hme_ls.storage.history import History
from hme_ls.storage.history.recorder import Recorder
from hme_ls.storage.history.records import Written
from hme_ls.storage.listing import Listing, list_folders
from hme_ls.storage.state import State
from hme_ls.storage.usage import Usage
from hme_ls.storage.watch import Watcher

_CHECKED_IN_FULL = 32
"""Up to this many files, every request checks them all."""
_CHECKED_BRIEFLY = 256
"""Up to this many, it checks them for `_MOMENT` seconds. The watcher reports any other edit."""
_MOMENT = 0.005
_REREADS = 3

Listener = Callable[["Store", Contents, Collection[str], object], None]
"""Told of new contents, the paths that changed, and the client that changed them, if any."""


class Store:
    """`is_in_place` says whether the project that holds the store is still the one at its path."""

    def __init__(
        self,
        place: Place,
        state: State,
        listener: Listener,
        watcher: Watcher,
        background: Background,
        is_in_place: Callable[[], bool],
    ) -> None:
        self.place = place
        self.contents = DIALECTS[place.dialect](place, place.key[:TAG_LENGTH])
        """Never changed, only replaced, so reading it needs no lock."""
        self.history = History(state, place.key, place.root, self.contents.tag)
        self.state_folder = self.history.state_folder
        self.usage = Usage(state, self.state_folder, self.contents)
        self.commit_dates = CommitDates(state, self.state_folder, background)
        self._state = state
        self._watcher = watcher
        self.is_in_place = is_in_place
        self._listener = listener
        self._mutex = threading.RLock()
        """Guards the fields below. Nobody holds it while waiting for a lock or for the disk."""
        self._stamps: dict[str, files.Stamp] = {}
        self._recorder = Recorder(self.history, self._stamps, self._is_current)
        self._listing = Listing([], {}, {})
        self._is_listing_settled = False
        self._is_changing = False
        self._postponed: set[str] = set()
        """Paths that were to be checked while a change was being committed."""
        self._may_have_litter = True
        self.has_moved = False
        """Set once the files have turned out to be another project's, or gone with this one."""

    def refresh(self, changed: Iterable[str] = (), *, thorough: bool = False) -> Contents:
        """Take in what has changed on disk. Paths in `changed` are checked in any case.

        During a commit this gives the contents from before it, so that no reader waits.
        """
        with self._mutex:
            contents, faults = self.contents, self._listing.faults
            if self._is_changing:
                self._postponed.update(changed, self._stamps if thorough else ())
                return contents
            stale = self._stale(self._paths_to_check(changed, thorough=thorough))
            if stale or faults != self._listing.faults:
                self._reload(stale, faults)
            else:
                self._record(contents, contents)
            contents = self.contents
        self._clear_litter_if_idle()
        return contents

    def distrust(self, path: str) -> None:
        """Read a file again although its stamp has not changed: clocks are coarse."""
        with self._mutex:
            if self.contents.owns(path):
                self._stamps[path] = files.STALE
            self.refresh(thorough=True)

    @contextmanager
    def changing(self, paths: Iterable[str]) -> Iterator[None]:
        """Bring the contents up to date, and keep them so. The caller holds the store's lock."""
        with ExitStack() as held:
            with suppress(OSError):  # Whether a change can do without history is decided later.
                held.enter_context(self.history.locked())
            with self._mutex:
                self.refresh(paths)
                self._is_changing = True
            try:
                yield
            finally:
                with self._mutex:
                    self._is_changing = False
                    postponed, self._postponed = self._postponed, set()
                    if postponed:
                        self.refresh(postponed)

    def as_saved(self, entry: Entry) -> Entry:
        """The entry with the byte order mark and the mode that its file has now."""
        return self._recorder.as_saved(self.contents, entry)

    def publish(
        self,
        draft: Contents,
        stamps: Mapping[str, files.Stamp],
        written: Mapping[str, Written],
        client: object,
    ) -> None:
        """Adopt a draft that has just been committed. `written` dates the texts that it made."""
        with self._mutex:
            paths, draft.edits = list(filter(draft.owns, draft.edits)), {}
            for path in paths:
                self._set_stamp(path, stamps.get(path))
            for folder, stamp in self._listing.folders.items():
                self._listing.folders[folder] = stamp and files.stamp(folder)
            self._is_listing_settled = False
            self._recorder.record_own(draft, draft.touched, written)
            self.contents = draft
            self.announce(paths, client)

    def pass_on_heat(self, changes: Iterable[Change]) -> None:
        """A reworded fact and a renamed note get a new id, but keep their reads."""
        for change in changes:
            ids = [entry.id for entry in change.before + change.after]
            is_one_entry = len(change.before) == len(change.after) == 1 and ids[0] != ids[1]
            if is_one_entry and all(id.startswith(self.contents.tag) for id in ids):
                self.usage.inherit(change.before[0], change.after[0])

    def announce(self, paths: Collection[str], client: object = None) -> None:
        self._listener(self, self.contents, paths, client)

    def clear_litter(self) -> None:
        """Delete files that a killed writer had staged. The caller holds the store's lock."""
        for folder in self._writable_folders():
            files.discard_staged(folder)

    def keep_watching(self) -> None:
        """Watch the store's folders as they come, go, or are replaced."""
        listing = self._listing
        stamps = {
            path: stamp for path, stamp in listing.folders.items() if path not in listing.faults
        }
        for folder in {os.path.dirname(path) for path in self.contents.fixed_files} - {*stamps}:
            stamp = files.stamp(folder)
            stamps[folder] = stamp if stamp and self._is_inside_fence(folder) else None
        inodes = {folder: stamp[3] for folder, stamp in stamps.items() if stamp}
        self._watcher.watch(self, inodes, self._heard)

    def close(self) -> None:
        self._watcher.forget(self)

    def _heard(self, paths: set[str]) -> None:
        staged = (path for path in paths if files.is_staged(os.path.basename(path)))
        self._may_have_litter |= any(map(os.path.exists, staged))
        has_folder = any(path in self._listing.folders or os.path.isdir(path) for path in paths)
        if not paths or has_folder or any(map(self.contents.owns, paths)):
            self.refresh(paths, thorough=not paths)
        if has_folder:
            self.keep_watching()

    def _clear_litter_if_idle(self) -> None:
        """A staged file is litter unless its writer is alive, and so holds the store's lock."""
        if self._may_have_litter and not self.history.is_locked:
            self._may_have_litter = False
            if any(map(files.staged_files, self._writable_folders())):
                root = os.path.realpath(self.place.root)
                try:
                    with suppress(OSError), self._state.journal.locked([root], patience=0):
                        self.clear_litter()
                except Refusal:
                    self._may_have_litter = True

    def _writable_folders(self) -> list[str]:
        root = self.place.root
        inner = [os.path.join(root, name) for name in self.contents.side_folders]
        return list(filter(self._is_inside_fence, {root, *inner, *self._listing.folders}))

    def _paths_to_check(self, changed: Iterable[str], *, thorough: bool) -> Iterable[str]:
        contents, known = self.contents, self._stamps
        is_watched = len(known) > _CHECKED_IN_FULL and self._watcher.is_listening(self)
        may_trust = not thorough and (is_watched or self._is_listing_settled)
        paths = [*contents.fixed_files, *filter(contents.owns, changed)]
        if not (may_trust and files.are_unchanged(self._listing.folders)):
            return chain(paths, self._list())
        if not is_watched:
            return chain(paths, known)
        return chain(paths, _for_a_moment(known)) if len(known) <= _CHECKED_BRIEFLY else paths

    def _is_current(self, paths: Iterable[str]) -> bool:
        """Whether these files are still this store's, and still as they were read."""
        if not self.is_in_place():
            self.has_moved = True
        if self.has_moved or (self.place.fence and not os.path.isdir(self.place.fence)):
            return False
        contents = self.contents
        stale = self._stale(filter(contents.owns, paths)).keys()
        if not stale:
            return True
        # A path may exist and yet not be listed, as where the file system ignores case.
        listed = list_folders(contents.folders, self.place.fence).paths
        return stale.isdisjoint([*self._stamps, *contents.fixed_files, *listed])

    def _record(self, contents: Contents, earlier: Contents) -> None:
        self.pass_on_heat(self._recorder.catch_up(contents, earlier))

    def _is_inside_fence(self, folder: str) -> bool:
        with suppress(files.Unreadable):
            return bool(files.resolve(folder, self.place.fence))
        return False

    def _list(self) -> list[str]:
        """List the folders anew, and return every file that the store has or had."""
        contents, known = self.contents, self._stamps
        had, listing = (
            self._listing.folders.keys(),
            list_folders(contents.folders, self.place.fence),
        )
        self._listing = listing
        if had and had != listing.folders.keys():
            self.keep_watching()  # Until a new folder is watched, each request checks its files.
        self._is_listing_settled = all(map(files.is_settled, listing.folders.values()))
        return sorted({*known, *(p for p in listing.paths if p in known or contents.owns(p))})

    def _set_stamp(self, path: str, stamp: files.Stamp) -> None:
        if stamp:
            self._stamps[path] = stamp
        else:
            self._stamps.pop(path, None)

    def _reload(self, stale: dict[str, files.Stamp], old_faults: dict[str, str]) -> None:
        before, draft = self.contents, self.contents.draft(time.time())
        for folder in old_faults:
            draft.faults.pop(folder, None)
        draft.faults.update(self._listing.faults)
        changed = list(old_faults.keys() ^ self._listing.faults.keys())
        remoded = [p for p, stamp in stale.items() if _mode(stamp) != _mode(self._stamps.get(p))]
        with draft.loading():
            changed += self._load(draft, stale)
            # An entry that moved while we were reading must not seem to be in neither file.
            for _ in range(_REREADS):
                changed += self._load(draft, stale := self._stale(draft.fixed_files))
                if not stale:
                    break
        self._recorder.note(draft.touched)
        self._recorder.note(entry.id for path in remoded for entry in before.by_file.get(path, ()))
        try:
            self._record(draft, before)
        finally:
            if changed:
                self.contents = draft
                self.announce(list(dict.fromkeys(changed)))

    def _stale(self, paths: Iterable[str]) -> dict[str, files.Stamp]:
        known = self._stamps
        changed = (path for path in paths if not files.has(path, known.get(path)))
        return {path: files.stamp(path) for path in changed}

    def _load(self, draft: Contents, stale: Mapping[str, files.Stamp]) -> Iterator[str]:
        """Read files into `draft`, and yield those that differ."""
        for path, stamp in stale.items():
            self._set_stamp(path, stamp)
            document, fault = None, None
            try:
                document = files.read(path, self._fence_for(path))
            except files.Unreadable as error:
                fault = str(error)
            old = draft.documents.get(path)
            if not (old and document and old.saved == document.saved):
                try:
                    draft.load(path, document, fault)
                except Exception:
                    # A slip of ours must not take the other files down, nor pass for an empty one.
                    logging.getLogger(__name__).exception("a file could not be parsed")
                    draft.load(path, None, "hme-ls failed to parse it")
                yield path

    def _fence_for(self, path: str) -> str | None:
        """Resolving every file is slow, and needless for a plain file in a folder that passed."""
        folder = os.path.dirname(path)
        has_passed = self._listing.folders.get(folder) and folder not in self._listing.faults
        return None if has_passed and not os.path.islink(path) else self.place.fence


def _mode(stamp: files.Stamp) -> int | None:
    return stamp[4] if stamp else None


def _for_a_moment(paths: Iterable[str]) -> Iterator[str]:
    """Beside another client's long job each system call is slow, so the watch gets the rest."""
    end = time.monotonic() + _MOMENT
    for path in paths:
        if time.monotonic() > end:
            return
        yield path
