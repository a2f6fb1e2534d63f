"""One store on disk: its latest contents, in step with the files, and its history and usage."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain

from hme_ls.dialects.contents import TAG_LENGTH, Contents, Folder
from hme_ls.dialects.hme import Hme
from hme_ls.dialects.layered.contents import Layered
from hme_ls.dialects.notes.contents import Notes
from hme_ls.model import Dialect, Place
from hme_ls.storage import files
from hme_ls.storage.external_edits import ExternalEdits
from hme_ls.storage.history import History
from hme_ls.storage.listing import Listing, list_folders
from hme_ls.storage.state import State
from hme_ls.storage.usage import Usage
from hme_ls.storage.watch import Watch
from hme_ls.text.names import digest

DIALECTS: dict[Dialect, Callable[[Place, str], Contents]] = {
    "hme": Hme,
    "notes": Notes,
    "layered": Layered,
}
SMALL = 256
"""Up to this many files, every request checks them all. Beyond it, the watch reports edits."""
_FEW = 32
"""Up to this many, it does so however long that takes."""
_MOMENT = 0.005
_REREADS = 3

Listener = Callable[["Store", Contents, Collection[str], object], None]
"""Told of new contents, the paths that changed, and the client that changed them, if any."""


def store_key(place: Place) -> str:
    """Names a store's folder in our state, however its path is spelled."""
    return digest(f"{place.dialect}:{os.path.normcase(os.path.realpath(place.root))}", 8)


class Store:
    def __init__(self, place: Place, state: State, listener: Listener) -> None:
        key = place.key or store_key(place)
        self.place = place
        self.state_folder = state.path("stores", key)
        self.contents = DIALECTS[place.dialect](place, key[:TAG_LENGTH])
        self.history = History(os.path.join(self.state_folder, "history.jsonl"))
        self.usage = Usage(state, self.state_folder, self.contents)
        self.mutex = threading.RLock()
        """Held while the contents are brought in step with the files. Readers need no lock."""
        self._state = state
        self._listener = listener
        self.external_edits = ExternalEdits(self.history)
        self._stamps: dict[str, files.Stamp] = {}
        self._listing = Listing([], {}, {})
        self._is_listing_settled = False
        self._is_swept = False
        self._watches: dict[tuple[Folder, int], Watch] = {}

    def refresh(self, changed: Iterable[str] = (), *, thorough: bool = False) -> Contents:
        """Take in what has changed on disk. Paths in `changed` are checked in any case."""
        with self.mutex:
            contents, faults, known = self.contents, self._listing.faults, self._stamps
            is_watched = len(known) > _FEW and self._is_watched()
            may_trust = not thorough and (is_watched or self._is_listing_settled)
            paths: Iterable[str] = [*contents.fixed_files, *filter(contents.owns, changed)]
            if not (may_trust and files.are_unchanged(self._listing.folders)):
                paths = chain(paths, self._list())
            elif len(known) <= SMALL or not is_watched:
                paths = chain(paths, _for_a_moment(known) if is_watched else known)
            stale = self._stale(paths)
            if stale or faults != self._listing.faults:
                self._reload(stale, faults)
            return self.contents

    def distrust(self, path: str) -> None:
        """Read a file again although its stamp has not changed: clocks are coarse."""
        with self.mutex:
            if self.contents.owns(path):
                self._stamps[path] = files.STALE
            self.refresh(thorough=True)

    def publish(self, draft: Contents, stamps: Mapping[str, files.Stamp], client: object) -> None:
        """Adopt a draft that has just been committed, with the mutex still held."""
        paths, draft.edits = list(filter(draft.owns, draft.edits)), {}
        for path in paths:
            self._set_stamp(path, stamps[path])
        for folder, stamp in self._listing.folders.items():
            self._listing.folders[folder] = stamp and files.stamp(folder)
        self._is_listing_settled = False
        self.external_edits.reset()
        self.contents = draft
        self.announce(paths, client)

    def announce(self, paths: Collection[str], client: object = None) -> None:
        self._listener(self, self.contents, paths, client)

    def clear_litter(self, *, again: bool = False) -> None:
        """Delete files that a killed writer had staged. The caller holds the store's lock."""
        if again or not self._is_swept:
            root = self.place.root
            inner = [os.path.join(root, name) for name in self.contents.side_folders]
            for folder in filter(self._is_inside_fence, {root, *inner, *self._listing.folders}):
                files.discard_staged(folder)
            self._is_swept = True

    def keep_watching(self) -> None:
        """Watch the store's folders as they come, go, or are replaced."""
        contents = self.contents
        folders = {Folder(os.path.dirname(path)) for path in contents.fixed_files}
        folders -= {Folder(folder.path) for folder in contents.folders}
        wanted = {
            (folder, stamp[3])
            for folder in (*folders, *contents.folders)
            if (stamp := files.stamp(folder.path)) and self._is_inside_fence(folder.path)
        }
        for key in self._watches.keys() - wanted:
            self._watches.pop(key).stop()
        for key in wanted - self._watches.keys():
            self._watches[key] = Watch(*key[0], self._heard)

    def close(self) -> None:
        watches, self._watches = list(self._watches.values()), {}
        for wait in (False, True):
            for watch in watches:
                watch.stop(wait=wait)

    def _heard(self, paths: set[str]) -> None:
        # Some systems report real paths, whatever spelling was given.
        real, root = os.path.realpath(self.place.root), self.place.root
        paths = {root + path[len(real) :] if path.startswith(real) else path for path in paths}
        if not paths or any(map(self.contents.owns, paths)):
            self.refresh(paths, thorough=not paths)

    def _is_inside_fence(self, folder: str) -> bool:
        with suppress(files.Unreadable):
            return bool(files.resolve(folder, self.place.fence))
        return False

    def _is_watched(self) -> bool:
        watches = list(self._watches.values())
        return bool(watches) and all(watch.listening for watch in watches)

    def _list(self) -> list[str]:
        """List the folders anew, and return every file that the store has or had."""
        contents, known = self.contents, self._stamps
        self._listing = listing = list_folders(contents.folders, self.place.fence)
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
        changed += self._load(draft, stale)
        # An entry that moved while we were reading must not seem to be in neither file.
        for _ in range(_REREADS):
            changed += self._load(draft, stale := self._stale(draft.fixed_files))
            if not stale:
                break
        if changed:
            try:
                with suppress(OSError):
                    self._state.prepare()
                    self.external_edits.record(before, draft)
            finally:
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


def _for_a_moment(paths: Iterable[str]) -> Iterator[str]:
    """Beside another client's long job each system call is slow, so the watch gets the rest."""
    end = time.monotonic() + _MOMENT
    for path in paths:
        if time.monotonic() > end:
            return
        yield path
