"""Reading the history that version 0.1 kept.

Each line was one change, with absolute paths and no sequence. `before` held whole entries, and
`after` only the first 200 characters of each text.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePath

import msgspec
from msgspec.structs import replace

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.model import Change, Entry
from hme_ls.real_paths import real_path
from hme_ls.storage import files
from hme_ls.storage.history.records import WriteTime
from hme_ls.text.names import digest

FILE_NAME = "history.jsonl"


def read(path: str, key: str, root: str, sequence: int) -> list[Change]:
    """The changes in the file's own order, numbered above `sequence`, with paths under `root`."""
    latest: dict[str, Change] = {}
    with suppress(FileNotFoundError), open(path, "rb") as file:
        for line in file:
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                change = msgspec.json.decode(line, type=Change)
                latest[change.id] = change
    changes = []
    for change in latest.values():
        if change.before or change.after:  # A change with neither was abandoned.
            sequence = max(sequence + 1, int(change.at * 1e6))
            before, after = (
                tuple(replace(_relocated(entry, key, root), knows_context=False) for entry in side)
                for side in (change.before, change.after)
            )
            changes.append(replace(change, sequence=sequence, before=before, after=after))
    return changes


def fact_dates(changes: Iterable[Change]) -> dict[str, WriteTime]:
    """By id, when each fact that a change wrote was written. Notes have dates of their own."""
    return {
        entry.id: WriteTime(change.at, "written")
        for change in changes
        for entry in change.after
        if change.action in ("add", "replace") and entry.name is None
    }


def discard(path: str) -> None:
    files.discard(path)
    files.discard(f"{path}.purged")


def _relocated(entry: Entry, key: str, root: str) -> Entry:
    """The entry under `root`, even if its store has moved. The key is a digest of the old root."""
    if not entry.id.startswith(key[:TAG_LENGTH]):
        return entry
    for folder in map(str, PurePath(entry.path).parents):
        if key == digest(f"{entry.dialect}:{os.path.normcase(real_path(folder))}", 8):
            return replace(entry, path=os.path.join(root, os.path.relpath(entry.path, folder)))
    return entry
