"""One store on disk: its latest contents, in step with the files, and its history and usage."""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from hme_ls.background import Background
from hme_ls.dialects.contents import TAG_LENGTH, Contents
from hme_ls.dialects.table import DIALECTS
from hme_ls.errors import Refusal
from hme_ls.model import Change, Entry, Place
from hme_ls.real_paths import real_path
from hme_ls.storage import derived, files
from hme_ls.storage.commit_dates import CommitDates
from hme_ls.storage.history import History
from hme_ls.storage.history.recorder import Recorder
from hme_ls.storage.history.records import WriteTime
from hme_ls.storage.scanner import Scanner
from hme_ls.storage.state import State
from hme_ls.storage.usage import Usage
from hme_ls.storage.watch import SECOND_LOOK, Watcher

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
        self.commit_dates = CommitDates(state, self.state_folder, place.root, background)
        self.is_in_place = is_in_place
        self.has_moved = False
        """Set once the files have turned out to be another project's, or gone with this one."""
        self._state, self._listener, self._watcher = state, listener, watcher
        self._mutex = threading.RLock()
        """Guards the fields below. A writer does not hold it while waiting for a lock or a disk."""
        cache = derived.Derived(state, derived.PARSED_NOTES, self.state_folder)
        self._scanner = Scanner(place, cache, background)
        self._recorder = Recorder(self.history, self._scanner.mode, self._are_current, background)
        self._is_changing = False
        self._postponed: set[str] = set()
        """Paths that were to be checked while a change was being committed."""
        self._may_have_litter = True

    def refresh(self, changed: Iterable[str] = (), *, thorough: bool = False) -> Contents:
        """Take in what has changed on disk. Paths in `changed` are checked in any case.

        During a commit this gives the contents from before it, so that no reader waits.
        """
        with self._mutex:
            before, listing = self.contents, self._scanner.listing
            if self._is_changing:
                self._postponed.update(changed, before.documents if thorough else ())
                return before
            is_watched = self._watcher.is_listening(self)
            scan = self._scanner.scan(before, changed, is_watched=is_watched, thorough=thorough)
            if is_watched and listing != self._scanner.listing:
                self.keep_watching()  # Until a new folder is watched, each scan checks its files.
            if scan.changed:
                self._recorder.note(scan.contents.touched)
            for path in scan.with_new_mode:
                self._recorder.note(entry.id for entry in before.by_file.get(path, ()))
            try:
                self.pass_on_heat(self._recorder.catch_up(scan.contents, before))
            finally:
                self.contents = scan.contents
                if scan.changed:
                    self.announce(scan.changed)
        self._clear_litter_if_idle()
        return scan.contents

    def distrust(self, path: str) -> None:
        """Read a file again although its stamp has not changed."""
        with self._mutex:
            if self.contents.owns(path):
                self._scanner.distrust(path)
        self.refresh(thorough=True)

    def announce(self, paths: Collection[str], client: object = None) -> None:
        self._listener(self, self.contents, paths, client)

    # Our own changes.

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
        written: Mapping[str, WriteTime],
        client: object,
    ) -> None:
        """Adopt a draft that has just been committed. `written` dates the texts that it made."""
        with self._mutex:
            paths, draft.edits = list(filter(draft.owns, draft.edits)), {}
            self._scanner.adopt({path: stamps.get(path) for path in paths})
            self._recorder.record_own(draft, draft.touched, written)
            self.contents = draft
            self.announce(paths, client)

    def record_frames(self) -> None:
        """Have history keep all of the core, archive or index. A write leaves that for later."""
        with self._mutex:
            if not self._is_changing:
                self._recorder.record_frames(self.contents)

    def pass_on_heat(self, changes: Iterable[Change]) -> None:
        """A reworded fact and a renamed note get a new id, but keep their reads."""
        for change in changes:
            ids = [entry.id for entry in change.before + change.after]
            is_one_entry = len(change.before) == len(change.after) == 1 and ids[0] != ids[1]
            if is_one_entry and all(id.startswith(self.contents.tag) for id in ids):
                self.usage.inherit(change.before[0], change.after[0])

    # Watching.

    def keep_watching(self) -> None:
        """Watch the store's folders as they come, go, or are replaced."""
        stamps = self._scanner.folders
        for folder in {os.path.dirname(path) for path in self.contents.fixed_files} - {*stamps}:
            stamp = files.stamp(folder)
            stamps[folder] = stamp if stamp and self._scanner.is_inside_fence(folder) else None
        inodes = {folder: stamp[3] for folder, stamp in stamps.items() if stamp}
        self._watcher.watch(self, inodes, self._heard)

    def close(self) -> None:
        self._watcher.forget(self)

    def _heard(self, paths: set[str]) -> None:
        staged = (path for path in paths if files.is_staged(os.path.basename(path)))
        if any(map(os.path.exists, staged)):
            self._may_have_litter = True
        has_folder = not paths.isdisjoint(self._scanner.folders) or any(map(os.path.isdir, paths))
        if not paths or has_folder or any(map(self.contents.owns, paths)):
            self.refresh(paths, thorough=not paths)
        if not paths:
            with self._mutex:
                self._watcher.look_again(self._scanner.written_within(SECOND_LOOK))

    def _are_current(self, paths: Iterable[str]) -> bool:
        """Whether these files are still this store's, and still as they were read."""
        if not self.is_in_place():
            self.has_moved = True
        if self.has_moved or (self.place.fence and not os.path.isdir(self.place.fence)):
            return False
        return self._scanner.are_current(self.contents, paths)

    # Files that a killed writer had staged.

    def clear_litter(self) -> None:
        """The caller holds the store's lock."""
        for folder in self._writable_folders():
            files.discard_staged(folder)

    def _clear_litter_if_idle(self) -> None:
        """A staged file is litter unless its writer is alive, and so holds the store's lock."""
        if not self._may_have_litter or self.history.is_locked:
            return
        self._may_have_litter = False
        if any(map(files.staged_files, self._writable_folders())):
            root = real_path(self.place.root)
            try:
                with suppress(OSError), self._state.journal.locked([root], patience=0):
                    self.clear_litter()
            except Refusal:
                self._may_have_litter = True

    def _writable_folders(self) -> list[str]:
        root = self.place.root
        inner = [os.path.join(root, name) for name in self.contents.side_folders]
        return list(filter(self._scanner.is_inside_fence, {root, *inner, *self._scanner.folders}))
