"""The one way that files change: stage, check that nothing has moved, then replace atomically."""

import errno
import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from itertools import groupby
from typing import NamedTuple

from hme_ls.dialects.contents import Edit, unreadable
from hme_ls.errors import Refusal
from hme_ls.model import MAX_FILE_BYTES
from hme_ls.real_paths import real_path
from hme_ls.storage import files
from hme_ls.storage.journal import Journal, Step
from hme_ls.text.document import saved_text


class Conflict(Exception):
    """A file is not what the edit was made from. Nothing has changed."""

    def __init__(self, path: str) -> None:
        self.path = path


class FileChange(NamedTuple):
    edit: Edit
    fence: str | None = None
    mode: int = 0
    """For a file that comes back. With 0, a file keeps its mode or gets the usual one."""


class _Staged(NamedTuple):
    edit: Edit
    real: str
    before: bytes | None
    staged: str | None


def commit(
    edits: Sequence[tuple[Edit, str | None] | FileChange],
    journal: Journal,
    folders: Iterable[str],
) -> dict[str, files.Stamp]:
    """Apply edits, each with its fence, while holding the locks of `folders`.

    Returns each file's new stamp, which is `files.STALE` if another program was quicker.
    """
    with ExitStack() as cleanup:
        plan = []
        for change in sorted(edits, key=lambda item: _takes_away(item[0])):
            plan.append(item := _stage(*change))
            if item.staged:
                cleanup.callback(files.discard, item.staged)
        record = None
        if len(plan) > 1:
            _verify(plan[1:])  # The first file is checked in its turn, while nothing has changed.
            steps = [Step.of(item.edit, item.real, item.staged) for item in plan]
            record = journal.begin(folders, steps)
        stamps = [files.stamp(item.staged) if item.staged else None for item in plan]
        _install(plan, record)
        cleanup.pop_all()
    paths = (item.edit.path for item in plan)
    return dict(map(_stamp_if_ours, paths, stamps))


def _stamp_if_ours(path: str, staged: files.Stamp) -> tuple[str, files.Stamp]:
    """The file's stamp if it is still the one that we staged, and otherwise `STALE`."""
    stamp = files.stamp(path)
    # A rename changes only the first part of a stamp.
    return path, stamp if (stamp and stamp[1:]) == (staged and staged[1:]) else files.STALE


def _takes_away(edit: Edit) -> tuple[bool, bool]:
    """Sorts edits that add text before those that shorten a file, and deletions last."""
    return edit.after is None, len(saved_text(edit.after)) < len(saved_text(edit.before))


def _stage(edit: Edit, fence: str | None, mode: int = 0) -> _Staged:
    try:
        real = files.resolve(edit.path, fence)
    except files.Unreadable as error:
        raise unreadable(edit.path, str(error)) from None
    before = edit.before.data if edit.before else None
    with suppress(FileNotFoundError):
        if not os.stat(real).st_mode & stat.S_IWUSR:
            raise PermissionError(errno.EACCES, "The file is read-only", edit.path)
    if edit.after is None:
        # Deleting a linked note removes the link, and leaves the file that it leads to.
        folder, name = os.path.split(edit.path)
        return _Staged(edit, os.path.join(real_path(folder), name), before, None)
    after = edit.after.data
    if len(after) > MAX_FILE_BYTES:
        message = (
            f"{edit.path} would pass {MAX_FILE_BYTES >> 20} MiB. Remove entries from it first."
        )
        raise Refusal("too-large", message)
    return _Staged(edit, real, before, files.stage(real, after, mode=mode))


def _verify(plan: list[_Staged]) -> None:
    for item in plan:
        if not files.holds(item.real, item.before):
            raise Conflict(item.edit.path)


def _install(plan: list[_Staged], record: str | None) -> None:
    done: list[_Staged] = []
    try:
        for folder, items in groupby(plan, key=lambda item: os.path.dirname(item.real)):
            for item in items:
                # Checked at the last moment, for programs that ignore our lock.
                _verify([item])
                files.install(item.staged, item.real)
                done.append(item)
            files.sync_folder(folder)
    except (Conflict, OSError):
        # Ended first: recovery must not finish a change whose first steps were taken back.
        if record:
            files.discard(record)
        for item in reversed(done):
            _take_back(item)
        raise
    if record:
        files.discard(record)


def _take_back(item: _Staged) -> None:
    after = item.edit.after.data if item.edit.after else None
    with suppress(OSError):
        if files.holds(item.real, after):
            if item.before is None:
                files.discard(item.real)
            else:
                files.write(item.real, item.before)
