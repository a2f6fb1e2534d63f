"""Finding which of a store's files have changed since they were read, and reading them again."""

import logging
import os
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, filterfalse
from typing import NamedTuple

from hme_ls.background import Background
from hme_ls.dialects.contents import Contents
from hme_ls.model import Place
from hme_ls.storage import files, parse_cache
from hme_ls.storage.derived import Derived
from hme_ls.storage.listing import Listing, list_folders

_CHECKED_IN_FULL = 32
"""Up to this many files, every scan checks them all."""
_CHECKED_BRIEFLY = 256
"""Up to this many, it checks them for `_MOMENT` seconds. The watcher reports any other edit."""
_MOMENT = 0.005
_REREADS = 3


class Scan(NamedTuple):
    contents: Contents
    """The very contents that were scanned, unless something has changed."""
    changed: list[str]
    """The files and folders whose text or fault has changed."""
    with_new_mode: list[str]


class Scanner:
    """It has no lock of its own: its store's mutex guards it."""

    def __init__(self, place: Place, cache: Derived, background: Background) -> None:
        self._fence, self._cache, self._background = place.fence, cache, background
        self._stamps: dict[str, files.Stamp] = {}
        self._doubtful: set[str] = set()
        """Files that may change and keep their stamps. The next scan reads them in any case."""
        self.listing = Listing([], {}, {})
        """Replaced whenever the folders are listed anew."""
        self._is_listing_settled = False

    @property
    def folders(self) -> dict[str, files.Stamp]:
        """The folders that were last listed, whether or not they exist."""
        listing = self.listing
        return {path: s for path, s in listing.folders.items() if path not in listing.faults}

    def mode(self, path: str) -> int:
        """The permissions that a file had when it was read, or 0."""
        return _mode(self._stamps.get(path))

    def written_within(self, seconds: float) -> dict[str, files.Stamp]:
        since = time.time_ns() - seconds * 1e9
        return {path: stamp for path, stamp in self._stamps.items() if stamp and stamp[1] > since}

    def scan(
        self, contents: Contents, suspects: Iterable[str], *, is_watched: bool, thorough: bool
    ) -> Scan:
        """`suspects` are checked in any case, and if `thorough`, every file is."""
        old_faults = self.listing.faults
        is_watched = is_watched and len(self._stamps) > _CHECKED_IN_FULL
        paths = dict.fromkeys([*contents.fixed_files, *filter(contents.owns, suspects)])
        may_trust = not thorough and (is_watched or self._is_listing_settled)
        others: Iterable[str] = self._stamps
        if not (may_trust and files.are_unchanged(self.listing.folders)):
            others = self._list(contents)
        elif is_watched:
            others = _for_a_moment(others) if len(self._stamps) <= _CHECKED_BRIEFLY else ()
        stale = self._stale(chain(paths, filterfalse(paths.__contains__, others)))
        stale |= {path: files.stamp(path) for path in self._doubtful}
        self._doubtful = set()
        if not stale and old_faults == self.listing.faults:
            return Scan(contents, [], [])
        return self._reload(contents, stale, old_faults)

    def are_current(self, contents: Contents, paths: Iterable[str]) -> bool:
        """Whether these files are still as they were read, and no file has come since.

        A note that came after the folder was listed would make its new pointer look dead.
        """
        stale = self._stale(filter(contents.owns, paths)).keys()
        if not stale and files.are_unchanged(self.listing.folders):
            return True
        # A path may exist and yet not be listed, as where the file system ignores case.
        listed = list_folders(contents.folders, self._fence).paths
        has_new_file = any(path not in self._stamps and contents.owns(path) for path in listed)
        return not has_new_file and stale.isdisjoint([*self._stamps, *contents.fixed_files])

    def distrust(self, path: str) -> None:
        """Have the next scan read a file although its stamp has not changed: clocks are coarse."""
        self._stamps[path] = files.STALE

    def adopt(self, stamps: Mapping[str, files.Stamp]) -> None:
        """Take note of files that we have written ourselves, so they need not be read."""
        for path, stamp in stamps.items():
            self._set_stamp(path, stamp)
        for folder, stamp in self.listing.folders.items():
            self.listing.folders[folder] = stamp and files.stamp(folder)
        self._is_listing_settled = False

    def is_inside_fence(self, folder: str) -> bool:
        with suppress(files.Unreadable):
            return bool(files.resolve(folder, self._fence))
        return False

    def _list(self, contents: Contents) -> list[str]:
        """List the folders anew, and return every file that the store has or had."""
        known = self._stamps
        self.listing = listing = list_folders(contents.folders, self._fence)
        self._is_listing_settled = all(map(files.is_settled, listing.folders.values()))
        return sorted({*known, *(p for p in listing.paths if p in known or contents.owns(p))})

    def _stale(self, paths: Iterable[str]) -> dict[str, files.Stamp]:
        """The new stamp of each of these files that has one."""
        stale, known = {}, self._stamps
        for path in paths:
            if (stamp := files.stamp(path)) != known.get(path):
                stale[path] = stamp
        return stale

    def _reload(
        self, contents: Contents, stale: dict[str, files.Stamp], old_faults: dict[str, str]
    ) -> Scan:
        draft, last_purge = contents.draft(time.time()), self._cache.last_purge()
        for folder in old_faults:
            draft.faults.pop(folder, None)
        draft.faults.update(self.listing.faults)
        changed = list(old_faults.keys() ^ self.listing.faults.keys())
        if not self._stamps and len(stale) >= parse_cache.WORTH_SAVING:
            self._stamps = cached = parse_cache.load(self._cache, draft)
            changed += cached
            found = dict.fromkeys(cached) | stale
            stale = {path: stamp for path, stamp in found.items() if stamp != cached.get(path)}
        is_worth_saving = len(stale) >= parse_cache.WORTH_SAVING
        known = stale.keys() & contents.documents.keys()
        with_new_mode = [path for path in known if _mode(stale[path]) != self.mode(path)]
        with draft.loading():
            changed += self._load(draft, stale)
            # An entry that moved while we were reading must not seem to be in neither file.
            for _ in range(_REREADS):
                changed += self._load(draft, stale := self._stale(draft.fixed_files))
                if not stale:
                    break
        if is_worth_saving:
            parse_cache.save(self._cache, draft, self._stamps, last_purge)
        return Scan(draft if changed else contents, list(dict.fromkeys(changed)), with_new_mode)

    def _load(self, draft: Contents, stale: Mapping[str, files.Stamp]) -> Iterator[str]:
        """Read files into `draft`, and yield those that differ."""
        for path, stamp in self._background.giving_way(stale.items()):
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

    def _set_stamp(self, path: str, stamp: files.Stamp) -> None:
        if stamp:
            self._stamps[path] = stamp
            if files.is_in_coarse_tick(stamp):
                self._doubtful.add(path)
        else:
            self._stamps.pop(path, None)

    def _fence_for(self, path: str) -> str | None:
        """Resolving every file is slow, and needless for a plain file in a folder that passed."""
        folder = os.path.dirname(path)
        has_passed = self.listing.folders.get(folder) and folder not in self.listing.faults
        return None if has_passed and not os.path.islink(path) else self._fence


def _mode(stamp: files.Stamp) -> int:
    return stat.S_IMODE(stamp[4]) if stamp else 0


def _for_a_moment(paths: Iterable[str]) -> Iterator[str]:
    """Beside another client's long job each system call is slow, so the watcher gets the rest."""
    end = time.monotonic() + _MOMENT
    for path in paths:
        if time.monotonic() > end:
            return
        yield path
