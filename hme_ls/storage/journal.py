"""The journal, which makes a change to several files whole or absent after a crash.

A commit stages every new file, records its steps here, and then renames. A staged file that is
gone has been installed, so recovery never has to guess from text that may have been edited since.
Steps that add text come first: even a change that cannot be finished has lost nothing.
"""

import os
import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import msgspec

from hme_ls.dialects.contents import Edit
from hme_ls.errors import Refusal
from hme_ls.storage import files
from hme_ls.storage.locks import PATIENCE, locked
from hme_ls.text.document import saved_text
from hme_ls.text.lines import changed_span


class Step(msgspec.Struct):
    """One file's edit: at `start`, the lines `removed` give way to the lines `inserted`."""

    path: str
    staged: str | None
    start: int
    removed: str
    inserted: str

    @classmethod
    def of(cls, edit: Edit, path: str, staged: str | None) -> "Step":
        before, after = saved_text(edit.before), saved_text(edit.after)
        start, old_end, new_end = changed_span(before, after)
        return cls(path, staged, start, before[start:old_end], after[start:new_end])


class _Record(msgspec.Struct):
    folders: list[str]
    steps: list[Step]


class Journal:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def begin(self, folders: Iterable[str], steps: list[Step]) -> str | None:
        """Record a change. Deleting the returned file ends it.

        In a read-only home there is no record, and the order of the steps is the only safeguard.
        """
        path = os.path.join(self._folder, f"{secrets.token_hex(8)}.json")
        try:
            files.write(path, msgspec.json.encode(_Record(list(folders), steps)))
        except OSError as error:
            if files.is_denied(error):
                return None
            raise
        return path

    def _discard_staged(self) -> None:
        """Delete records that a killed process had not finished writing. They hold text."""
        for path in files.staged_files(self._folder):
            with suppress(OSError):
                if time.time() - os.path.getmtime(path) > PATIENCE:
                    files.discard(path)

    @contextmanager
    def locked(self, folders: Iterable[str], patience: float = PATIENCE) -> Iterator[None]:
        """Lock `folders`, first finishing whatever a dead process began in them."""
        wanted = set(folders)
        while True:
            with locked(wanted, patience):
                unfinished = [item for item in self._records() if wanted & set(item[1].folders)]
                needed = {f for _, record in unfinished for f in record.folders if os.path.isdir(f)}
                if needed <= wanted:
                    for path, record in unfinished:
                        _finish(record.steps)
                        files.discard(path)
                    yield
                    return
            wanted |= needed

    def recover(self) -> None:
        """Finish every abandoned change. One whose locks are held is still being made."""
        if not files.names(self._folder):
            return
        self._discard_staged()
        for path, record in self._records():
            folders = [folder for folder in record.folders if os.path.isdir(folder)]
            with suppress(Refusal, OSError), self.locked(folders, patience=0):
                files.discard(path)

    def _records(self) -> Iterator[tuple[str, _Record]]:
        for name in files.names(self._folder):
            path = os.path.join(self._folder, name)
            with suppress(files.Unreadable, msgspec.DecodeError):
                if name.endswith(".json") and (document := files.read(path)):
                    yield path, msgspec.json.decode(document.text, type=_Record)


def _finish(steps: list[Step]) -> None:
    first = steps[0]
    has_begun = not os.path.exists(first.staged or first.path)
    for step in steps:
        with suppress(files.Unreadable):
            if has_begun:
                _redo(step)
    # Last to first: while the first staged file exists, the change counts as not begun.
    for step in reversed(steps):
        if step.staged:
            files.discard(step.staged)


def _redo(step: Step) -> None:
    """Apply a step that is still due, around whatever was edited by hand in the meantime."""
    document = files.read(step.path)
    text = saved_text(document)
    if step.staged is None:
        if document and text == step.removed:
            files.install(None, step.path)
    elif staged := files.read(step.staged):
        head, tail = staged.saved[: step.start], staged.saved[step.start + len(step.inserted) :]
        if text == head + step.removed + tail:
            files.install(step.staged, step.path)
        elif document and (merged := _merged(text, step)) is not None:
            files.write(step.path, merged.encode())
    files.sync_folder(os.path.dirname(step.path))


def _merged(text: str, step: Step) -> str | None:
    if step.removed:
        lines, removed = f"\n{text}", f"\n{step.removed}"
        return (
            lines.replace(removed, f"\n{step.inserted}")[1:] if lines.count(removed) == 1 else None
        )
    if step.path.endswith(".md") and step.inserted not in text:
        return text + ("" if text[-1:] in "\n" else "\n") + step.inserted
    return None
