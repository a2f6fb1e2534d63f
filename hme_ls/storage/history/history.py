"""Reading and writing one store's history in terms of entries and changes."""

import os
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.model import Change, Entry
from hme_ls.storage import files
from hme_ls.storage.history import frames, records, upgrade
from hme_ls.storage.history.log import Log, LogReader, Provenance
from hme_ls.storage.history.records import Outcome, Seen, SeenFile, Step, Text
from hme_ls.storage.history.versions import Packer, Part, Sighting, Unpacker, relative, untagged
from hme_ls.storage.locks import PATIENCE, FolderLock
from hme_ls.storage.state import State
from hme_ls.text.names import fold_name

_OUTLINE_LENGTH = 200


class FileVersion(NamedTuple):
    """A framed file at one time."""

    text: str | None
    """With its byte order mark. None if there was no file."""
    mode: int


def change_id() -> str:
    return secrets.token_hex(6)


def outline(entry: Entry) -> Entry:
    """Enough of an entry to name it in a list."""
    brief = Entry(tier=entry.tier, text=entry.text[:_OUTLINE_LENGTH], id=entry.id, name=entry.name)
    where = {"scope": entry.scope, "dialect": entry.dialect, "path": entry.path}
    return replace(brief, category=entry.category, entry_type=entry.entry_type, **where)


class History:
    """The history kept under `key`, told for the store with this `root` and `tag`.

    The tag is the start of the key, unless the history is that of a store's former place.
    """

    def __init__(self, state: State, key: str, root: str, tag: str) -> None:
        self.key, self.tag, self._root, self._state = key, tag, root, state
        self.state_folder = state.path("stores", key)
        folder = os.path.join(self.state_folder, "history")
        self._log = Log(os.path.join(folder, "log.jsonl"), tag)
        self._lock = FolderLock(folder)
        self._last_frames: dict[str, str] = {}
        """By path, as reading one back takes a step for each of its versions."""

    # Questions that the index answers.

    @property
    def is_empty(self) -> bool:
        return not self._log.index().end

    def origins(self) -> Mapping[str, Provenance]:
        return self._log.index().origins

    def last_seen(self) -> Mapping[str, records.SeenHead]:
        """By id, every entry that was ever seen. One that is gone has an empty fingerprint."""
        return self._log.index().seen

    def has_earlier_version(self, id: str) -> bool:
        return id in self._log.index().undoable

    def knows_name(self, name: str) -> bool:
        """Whether a note of this name was ever replaced, renamed or removed."""
        return fold_name(name) in self._log.index().former_names

    def holds(self, entry: Entry) -> bool:
        """Whether this history has the entry's source, from any entry and any time."""
        return bool(entry.source) and records.digest(entry.source) in self._log.index().texts

    def last_seen_file(self, path: str) -> SeenFile:
        return (self._file_versions(path) or [SeenFile(path, 0)])[-1]

    def has_words(self, words: str) -> bool:
        """Whether they stand anywhere in the history, within one line of a text."""
        spelled = msgspec.json.encode(words)[1:-1]
        with self._log.reading() as reader:
            return any(spelled in line for line in reader.lines())

    def change_ids(self, call: str | None = None) -> list[str]:
        """Oldest first: those of all changes, or of the ones that the request `call` has made."""
        index = self._log.index()
        return list(index.calls.get(call, ()) if call else index.steps)

    def rename_ids(self) -> list[str]:
        return list(self._log.index().renames)

    def planned(self) -> list[Change]:
        """Changes without an outcome: under way in another process, or cut short by a crash."""
        ids = self._log.index().planned
        return [part.change for part in self.parts(ids)] if ids else []

    def next_sequence(self, now: float) -> int:
        """A number above that of every change here, whatever the clock says.

        It follows the clock where it can, which orders the changes of unrelated stores too.
        """
        return max(self._log.index().sequence + 1, int(now * 1e6))

    # Reading whole entries.

    def changes(self) -> list[Change]:
        """Oldest first, each with only this store's entries."""
        return [part.change for part in self.parts()]

    def parts(self, ids: Sequence[str] | None = None) -> list[Part]:
        parts = []
        with self._log.reading() as reader:
            unpacker, steps = self._unpacker(reader), reader.index.steps
            for id in list(steps if ids is None else ids):
                with suppress(KeyError):
                    parts.append(unpacker.part(reader.line(steps[id], Step)))
        return parts

    def seen_versions(self, ids: Iterable[str] | None = None) -> dict[str, Entry]:
        """The entries, or those with these ids, that were there when the store was last seen."""
        entries = {}
        with self._log.reading() as reader:
            unpacker, offsets = self._unpacker(reader), reader.index.seen_at
            for id in list(offsets if ids is None else ids):
                with suppress(KeyError):
                    if version := reader.line(offsets[id], Seen).version:
                        entries[id] = unpacker.entry(version)
        return entries

    # Reading framed files.

    def file_before(self, path: str, sequence: int) -> FileVersion | None:
        """The file as it was last seen before the change with this number."""
        earlier = [seen for seen in self._file_versions(path) if seen.sequence < sequence]
        return self._file(earlier[-1]) if earlier else None

    def file_after(self, path: str, sequence: int) -> FileVersion | None:
        """The file as the change with this number left it."""
        later = [seen for seen in self._file_versions(path) if seen.sequence > sequence]
        return self._file(later[0]) if later else self.file_before(path, sequence)

    def _file_versions(self, path: str) -> list[SeenFile]:
        return self._log.index().files.get(relative(self._root, path), [])

    def _file(self, seen: SeenFile) -> FileVersion | None:
        with self._log.reading() as reader, suppress(KeyError):
            text_of = self._unpacker(reader).text
            text = frames.filled(text_of(seen.frame), text_of) if seen.frame else None
            return FileVersion(text, seen.mode)
        return None

    def _frames(self) -> Iterator[tuple[SeenFile, str]]:
        with self._log.reading() as reader:
            unpacker = self._unpacker(reader)
            for seen in [seen for versions in reader.index.files.values() for seen in versions]:
                with suppress(KeyError):
                    yield seen, unpacker.text(seen.frame)

    # Writing. Each of these raises OSError in a read-only home.

    @property
    def is_locked(self) -> bool:
        """By this thread."""
        return self._lock.is_held

    @contextmanager
    def locked(self, patience: float = PATIENCE) -> Iterator[None]:
        """A writer holds this from planning a change to its outcome. A thread may take it twice."""
        if not self._lock.is_held:
            self._state.prepare()
        with self._lock.held(patience):
            yield

    def plan(self, changes: Sequence[Change]) -> None:
        """Log changes before they are made: durably, if they take anything away."""
        with self.locked():
            packer = self._packer()
            for change in changes:
                packer.lines.append(self._step(change, packer, is_planned=True))
            self._log.append(packer.lines, durably=any(change.before for change in changes))

    def record(
        self,
        changes: Sequence[Change] = (),
        sightings: Iterable[Sighting] = (),
        gone: Iterable[str] = (),
        abandoned: Iterable[Change] = (),
    ) -> None:
        """Log what has happened. Planned changes count as made, apart from the `abandoned`."""
        with self.locked():
            packer, known = self._packer(), self.last_seen()
            packer.lines.append(Outcome([change.id for change in abandoned]))
            for change in changes:
                packer.lines.append(self._step(change, packer))
            for sighting in sightings:
                packer.lines.append(packer.seen(sighting))
            for last in filter(None, map(known.get, gone)):
                packer.lines.append(Seen(last.id, "", last.wording, last.written, None))
            self._log.append(packer.lines)

    def record_file(self, path: str, fingerprint: str, frame: str, mode: int) -> None:
        """Log what a framed file holds. An empty `fingerprint` says that it is gone."""
        with self.locked():
            packer, earlier = self._packer(), self._last_frames.get(path, "")
            if not earlier:
                with self._log.reading() as reader, suppress(KeyError):
                    earlier = self._unpacker(reader).text(self.last_seen_file(path).frame)
            self._last_frames[path] = frame
            digest = packer.text(frame, earlier) if fingerprint else ""
            head = relative(self._root, path), self.next_sequence(time.time())
            self._log.append([*packer.lines, SeenFile(*head, fingerprint, digest, mode)])

    def erase(
        self,
        is_doomed: Callable[[Change], bool],
        is_copy: Callable[[Entry], bool],
        is_telling: Callable[[str], bool],
    ) -> None:
        """Write the file anew, without some changes, versions last seen and lines of frames.

        Every other text that no change refers to goes too.
        """
        with self.locked():
            packer, known = Packer(self._root), self.last_seen()
            for part in self.parts():
                if not is_doomed(part.change):
                    packer.lines.append(packer.step(part))
            for id, entry in self.seen_versions().items():
                if not is_copy(entry):
                    packer.lines.append(packer.seen(Sighting(entry, known[id].written)))
            earlier, is_telling = "", cache(is_telling)
            for seen, frame in self._frames():
                if seen.frame:
                    kept = frames.without(frame, is_telling)
                    # A file that differs from its frame is recorded anew.
                    fingerprint = seen.fingerprint if kept == frame else "purged"
                    seen = replace(seen, frame=packer.text(kept, earlier), fingerprint=fingerprint)
                    earlier = kept
                packer.lines.append(seen)
            self._log.rewrite(packer.lines)
            files.discard_staged(self._lock.folder)

    def take_in_older_format(self) -> None:
        """Move the history that version 0.1 kept, if there is any, into this one."""
        path = os.path.join(self.state_folder, upgrade.FILE_NAME)
        if os.access(path, os.F_OK):
            with self.locked():
                packer, known = self._packer(), self.last_seen()
                changes = upgrade.read(path, self.key, self._root, self._log.index().sequence)
                for change in changes:
                    packer.lines.append(self._step(change, packer))
                for id, written in upgrade.fact_dates(changes).items():
                    if id.startswith(self.key[:TAG_LENGTH]) and id not in known:
                        packer.lines.append(Seen(untagged(id), "", "", written, None))
                self._log.append(packer.lines, durably=True)
                upgrade.discard(path)

    def _packer(self) -> Packer:
        return Packer(self._root, self._log.index().texts)

    def _unpacker(self, reader: LogReader) -> Unpacker:
        texts = reader.index.texts
        return Unpacker(self._root, self.tag, lambda digest: reader.line(texts[digest], Text))

    def _step(self, change: Change, packer: Packer, *, is_planned: bool = False) -> Step:
        own_tags = {self.tag, self.key[:TAG_LENGTH]}
        sides = [
            [(at, entry) for at, entry in enumerate(side) if entry.id[:TAG_LENGTH] in own_tags]
            for side in (change.before, change.after)
        ]
        tags = {entry.id[:TAG_LENGTH] for entry in change.before + change.after}
        before, after = (tuple(entry for _, entry in side) for side in sides)
        elsewhere = tuple(sorted(tags.union(change.elsewhere) - own_tags))
        own = replace(change, before=before, after=after, elsewhere=elsewhere)
        part = Part(own, *([at for at, _ in side] for side in sides))
        return replace(packer.step(part), is_planned=is_planned)
