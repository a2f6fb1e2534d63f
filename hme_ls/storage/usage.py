"""How often each entry of a store was read. Reads are counted at once and saved a moment later."""

import os
import threading
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from hme_ls.dialects import usage_formats
from hme_ls.dialects.contents import Contents
from hme_ls.model import Entry, Place, Use
from hme_ls.storage import files
from hme_ls.storage.state import State
from hme_ls.text import json_files
from hme_ls.text.document import Document

_UNUSED = Use()
_COUNT = attrgetter("count")


class _UsageFile:
    def __init__(self, path: str, format: usage_formats.UsageFormat, place: Place | None) -> None:
        self.path, self.format, self.place = path, format, place
        self.saved: dict[str, Any] = {}
        self.unsaved: dict[str, Use] = {}
        self.fault: str | None = None
        self.is_being_saved = False
        """Meanwhile the file may already hold reads that are still in `unsaved`."""
        self._stamp: files.Stamp = None

    def refresh(self) -> bool:
        if self.is_being_saved or files.has(self.path, self._stamp):
            return False
        stamp = files.stamp(self.path)
        try:
            document = files.read(self.path, self.place.fence if self.place else None)
            self.saved, self.fault = json_files.decode(document), None
        except (files.Unreadable, ValueError) as error:
            self.saved, self.fault = {}, str(error)
        self._stamp = stamp
        return True

    def get(self, key: str) -> Use:
        saved = self.format.decode(self.saved[key]) if key in self.saved else _UNUSED
        unsaved = self.unsaved.get(key)
        return Use(saved.count + unsaved.count, unsaved.last) if unsaved else saved


class Usage:
    """Counts go to the dialect's own file where it has a place for them, else to our state."""

    def __init__(self, state: State, folder: str, contents: Contents) -> None:
        self._state = state
        self._key = contents.usage_key
        self._own = _UsageFile(os.path.join(folder, "usage.json"), usage_formats.HME_USAGE, None)
        self._files = [self._own]
        if contents.usage_file:
            self._files.append(_UsageFile(*contents.usage_file, contents.place))
        self._former_ids = contents.former_ids
        self._mutex = threading.Lock()
        """Guards `version` and the counts of every file."""
        self._saving = threading.Lock()
        """Held while counts are saved, or two threads would add the same reads twice."""
        self.version = 0
        """Grows whenever a count changes."""

    def refresh(self) -> None:
        with self._mutex:
            for file in self._files:
                self.version += file.refresh()

    @property
    def faults(self) -> dict[str, str]:
        return {file.path: file.fault for file in self._files if file.fault}

    @property
    def is_saved(self) -> bool:
        return not any(file.unsaved and not file.fault for file in self._files)

    def of(self, entry: Entry) -> Use:
        file, key = self._slot(entry)
        with self._mutex:
            use = file.get(key)
            if use is _UNUSED and entry.name is None and self._own.saved:
                return max(map(self._own.get, self._former_ids(entry)), key=_COUNT, default=use)
        return use

    def inherit(self, old: Entry, new: Entry) -> None:
        """Give an entry the reads that it had under its old id."""
        self.refresh()
        use, (file, key) = self.of(old), self._slot(new)
        with self._mutex:
            if (missing := use.count - file.get(key).count) > 0:
                file.unsaved[key] = Use(file.unsaved.get(key, _UNUSED).count + missing, use.last)
                self.version += 1

    def count(self, entries: Iterable[Entry], now: float) -> None:
        self.refresh()  # So that a file which cannot take them is reported at once.
        with self._mutex:
            for file, key in map(self._slot, entries):
                file.unsaved[key] = Use(file.unsaved.get(key, _UNUSED).count + 1, now)
            self.version += 1

    def save(self, contents: Contents) -> None:
        with self._saving:
            for file in self._files:
                if file.unsaved and not file.fault:
                    self._save(file, contents)

    def forget(self, entries: Iterable[Entry], contents: Contents) -> None:
        """Drop the counts of purged entries, because in one dialect the key is the text."""
        slots = list(map(self._slot, entries))
        self.refresh()
        for file in self._files:
            keys = {key for owner, key in slots if owner is file}
            if keys & (file.saved.keys() | file.unsaved.keys()):
                with self._saving:
                    self._save(file, contents, keys)

    def _save(self, file: _UsageFile, contents: Contents, dropped: Iterable[str] = ()) -> None:
        with self._mutex:
            unsaved, file.is_being_saved = dict(file.unsaved), True

        def updated(document: Document | None) -> str:
            table = json_files.decode(document)
            for key, use in unsaved.items():
                total = Use(file.format.decode(table.get(key)).count + use.count, use.last)
                table[key] = file.format.encode(total, table.get(key))
            for key in dropped:
                table.pop(key, None)
            if file.place and file.format is usage_formats.HME_USAGE and not contents.faults:
                alive = {self._key(entry) for entry in contents.entries.values()}
                table = {key: value for key, value in table.items() if key in alive}
            final_newline = file.format is usage_formats.HME_USAGE
            return json_files.encode(table, document, final_newline=final_newline)

        try:
            # A store that was deleted stays deleted: only a write creates one.
            if file.place is None or os.path.isdir(file.place.root):
                self._state.rewrite(file.path, updated, file.place)
        finally:
            with self._mutex:
                for key, use in unsaved.items():
                    now = file.unsaved.pop(key, use)
                    if now.count > use.count:
                        file.unsaved[key] = Use(now.count - use.count, now.last)
                file.is_being_saved = False
                self.version += file.refresh()

    def _slot(self, entry: Entry) -> tuple[_UsageFile, str]:
        key = self._key(entry)
        return (self._own, entry.id) if key is None else (self._files[-1], key)
