"""Keeping a store's history in step with its contents, whoever has changed them."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from hme_ls.background import Background
from hme_ls.dialects.contents import Contents
from hme_ls.errors import Refusal
from hme_ls.model import Change, Entry
from hme_ls.storage.history import frames, records
from hme_ls.storage.history.external_edits import ExternalEdits, find_losses, is_removal
from hme_ls.storage.history.history import History
from hme_ls.storage.history.records import WriteTime
from hme_ls.storage.history.versions import Sighting


class Recorder:
    """The store's mutex guards it.

    `mode_of` gives a file's permissions, and `are_current` says whether some files are still as
    the store has read them.
    """

    def __init__(
        self,
        history: History,
        mode_of: Callable[[str], int],
        are_current: Callable[[Iterable[str]], bool],
        background: Background,
    ) -> None:
        self._giving_way = background.giving_way
        self._history, self._mode_of, self._are_current = history, mode_of, are_current
        self._external = ExternalEdits(history)
        self._unchecked: set[str] = set()
        """The ids that have yet to be compared with history."""
        self._is_new = True
        self._modes: dict[str, int] = {}
        """Of the framed files, also once they are gone."""

    def note(self, ids: Iterable[str]) -> None:
        """These entries may have changed."""
        self._unchecked.update(ids)

    def catch_up(self, contents: Contents, earlier: Contents) -> list[Change]:
        """Log what other programs have done, and return that. `earlier` is what we held before.

        It never waits: while another process is writing, the work is left for the next call.
        """
        if self._is_new:
            with suppress(OSError, Refusal):
                self._history.take_in_older_format()
        if self._is_new or contents.faults.keys() != earlier.faults.keys():
            self._unchecked.update(list(self._history.last_seen()))
        changes: list[Change] = []
        if contents is not earlier:
            modes = ((path, self._mode_of(path)) for path in contents.fixed_files)
            self._modes.update((path, mode) for path, mode in modes if mode)
        if self._is_new or self._unchecked:
            try:
                if self._differing(contents) or self._history.planned():
                    with self._history.locked(patience=0):
                        changes = self._record_external(contents, earlier)
                else:
                    self._unchecked = set()
            except OSError:
                self._unchecked = set()  # A process that can write will find the same.
            except Refusal:
                pass
        self._is_new = False
        return changes

    def record_own(
        self, contents: Contents, ids: Collection[str], written: Mapping[str, WriteTime]
    ) -> None:
        """Note the outcome of our own commit. `written` dates the texts that it made or moved."""
        self._external.end_bursts()
        present = [contents.entries[id] for id in ids if id in contents.entries]
        sightings = self._sightings(contents, present, written)
        with suppress(OSError):
            self._history.record((), sightings, [id for id in ids if id not in contents.entries])

    def record_frames(self, contents: Contents) -> None:
        """Log the framed files that have changed, unless another process is writing."""
        if self._unrecorded_files(contents):
            with suppress(OSError, Refusal), self._history.locked(patience=0):
                if self._are_current(contents.fixed_files):
                    self._record_frames(contents)

    def as_saved(self, contents: Contents, entry: Entry) -> Entry:
        """The entry with the byte order mark and the mode of its file."""
        bom, mode = self._file_traits(contents, entry.path)
        return replace(entry, bom=bom, mode=mode)

    def _record_external(self, contents: Contents, earlier: Contents) -> list[Change]:
        planned = self._history.planned()
        self._unchecked.update(id for change in planned for id in _ids(change))
        differing = self._differing(contents)
        were = {
            id: replace(old, line=earlier.entries.get(id, old).line)
            for id, old in self._history.seen_versions(differing).items()
            if id in contents.entries or _would_be_read(contents, old.path)
        }
        present = {id: contents.entries[id] for id in differing if id in contents.entries}
        concerned = [*were.values(), *present.values(), *(e for c in planned for e in c.after)]
        paths = {*contents.fixed_files, *(entry.path for entry in concerned)}
        if not self._are_current(() if self._history.is_empty else paths):
            return []  # History may be ahead of `contents`, as when another process has written.
        # A crash leaves a change without an outcome. It was made if the files show any of it.
        made = [change for change in planned if not _ids(change).isdisjoint(differing)]
        explained = {id for change in made for id in _ids(change) if _shows(contents, change, id)}
        unexplained = {id: old for id, old in were.items() if id not in explained}
        losses = list(find_losses(unexplained, contents, present.keys() - were.keys() - explained))
        has_removal = any(is_removal(old, new) for old, new in losses)
        if has_removal and not self._is_new:
            self._record_frames(earlier)
        changes = self._external.changes(
            (old, new and self.as_saved(contents, new)) for old, new in losses
        )
        written = self._dates(contents, changes)
        self._history.record(
            changes,
            self._sightings(contents, present.values(), written),
            were.keys() - present.keys(),
            [change for change in planned if change not in made],
        )
        if has_removal:
            self._record_frames(contents)
        self._unchecked = set()
        return changes

    def _record_frames(self, contents: Contents) -> None:
        for path, fingerprint, mode in self._unrecorded_files(contents):
            frame = frames.frame_of(contents.document(path), contents.by_file.get(path, ()))
            self._history.record_file(path, fingerprint, frame, mode)

    def _unrecorded_files(self, contents: Contents) -> list[tuple[str, str, int]]:
        """The path, fingerprint and mode of each framed file that is not as history last saw it."""
        unrecorded = []
        for path in frames.framed_files(contents):
            fingerprint = frames.fingerprint(contents.documents.get(path))
            mode = (self._mode_of(path) or self._modes.get(path, 0)) if fingerprint else 0
            last = self._history.last_seen_file(path)
            if (fingerprint, mode) != (last.fingerprint, last.mode) and path not in contents.faults:
                unrecorded.append((path, fingerprint, mode))
        return unrecorded

    def _differing(self, contents: Contents) -> set[str]:
        """The unchecked ids whose entries are not as history last saw them."""
        seen, differing = self._history.last_seen(), set()
        for id in self._giving_way(self._unchecked):
            entry, last, found = contents.entries.get(id), seen.get(id), ""
            if entry:
                found = records.fingerprint(entry, *self._file_traits(contents, entry.path))
            if found != (last.fingerprint if last else ""):
                differing.add(id)
        return differing

    def _dates(self, contents: Contents, changes: Sequence[Change]) -> dict[str, WriteTime]:
        """When the texts that outside changes have left were written, where that can be told."""
        seen, dates = self._history.last_seen(), {}
        for change in changes:
            for old, new in zip(change.before, change.after, strict=False):
                is_dated_by_file = not self._is_new or contents.stem(new) is not None
                if old.text == new.text:
                    dates[new.id] = seen[old.id].written
                elif old.updated == new.updated and is_dated_by_file:
                    dates[new.id] = WriteTime(_modified(contents, new), "edited")
        return dates

    def _sightings(
        self, contents: Contents, entries: Iterable[Entry], dates: Mapping[str, WriteTime]
    ) -> Iterator[Sighting]:
        """A text keeps its date for as long as it stays, or if it returns as with a git branch."""
        seen = self._history.last_seen()
        for entry in self._giving_way(entries):
            written, last = dates.get(entry.id), seen.get(entry.id)
            if not written and last and last.wording == records.wording(entry):
                written = last.written
            written = written or WriteTime(_modified(contents, entry), "seen")
            yield Sighting(self.as_saved(contents, entry), written)

    def _file_traits(self, contents: Contents, path: str) -> tuple[str, int]:
        document = contents.documents.get(path)
        return document.bom if document else "", self._mode_of(path)


def _would_be_read(contents: Contents, path: str) -> bool:
    """False for a file that is unreadable now, or that only other settings name."""
    is_faulty = any(path == fault or path.startswith(fault + os.sep) for fault in contents.faults)
    return contents.owns(path) and not is_faulty


def _modified(contents: Contents, entry: Entry) -> float:
    return min(contents.document(entry.path).modified, time.time())


def _ids(change: Change) -> set[str]:
    return {entry.id for entry in change.before + change.after}


def _shows(contents: Contents, change: Change, id: str) -> bool:
    """Whether the entry with this id is just as `change` meant to leave it."""
    results = [entry for entry in change.after if entry.id == id]
    return contents.has_unchanged(results[0]) if results else id not in contents.entries
