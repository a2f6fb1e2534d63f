"""The first records, from what version 0.1 left. It filed everything by absolute path."""

import os
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from hme_ls.engine.stores.identity.marks import Marks, read_marks
from hme_ls.engine.stores.identity.records import ProjectRecord, Records, path_key
from hme_ls.engine.stores.project import HME_FOLDER, find_project
from hme_ls.model import Change, Dialect, Place
from hme_ls.storage import files
from hme_ls.storage.path_cache import PathCache
from hme_ls.storage.state import State
from hme_ls.text import json_files

_CLAIMS_FILE = "namespaces.json"
_PROJECT_STORES: dict[Dialect, str] = {"hme": ".dsh/hme", "notes": ".dsh/hme/notes"}


def first_records(state: State) -> Records:
    """A record for each project that 0.1 kept history or a namespace for."""
    records = Records()

    def record_of(root: str) -> ProjectRecord:
        location = state.relative(root)
        for record in records.projects.values():
            if record.location == location:
                return record
        record = ProjectRecord(location, _marks_now(root, state), is_from_0_1=True)
        return records.projects[records.add(record, root)]

    for root in _projects_in_history(state):
        for dialect, inner in _PROJECT_STORES.items():
            place = Place(dialect, "project", os.path.join(root, inner))
            record_of(root).stores[f"{dialect}:{inner}"] = path_key(place)
    with suppress(files.Unreadable, ValueError):
        for name, root in json_files.decode(files.read(state.path(_CLAIMS_FILE))).items():
            if isinstance(root, str) and os.path.isdir(root):
                record_of(root).names_claimed.append(name)
    return records


def discard_old_files(state: State) -> None:
    """Call this once the records are saved."""
    with suppress(OSError):
        files.discard(state.path(_CLAIMS_FILE))


def _marks_now(root: str, state: State) -> Marks:
    """Empty if the folder is gone, or is a worktree, whose marks would be the main checkout's."""
    project = find_project(root, state.home, PathCache(), lambda _: None)
    is_project = os.path.isdir(root) and project.main_root == root
    return read_marks(project, state.home, ()) if is_project else Marks()


def _projects_in_history(state: State) -> Iterator[str]:
    with suppress(OSError):
        for key in files.names(state.path("stores")):
            change = _first_change(state.path("stores", key, "history.jsonl"))
            entries = change.before + change.after if change else ()
            for entry in entries:
                root, found, _ = entry.path.rpartition(os.sep + HME_FOLDER + os.sep)
                if found and entry.scope == "project" and root != state.home:
                    yield root


def _first_change(path: str) -> Change | None:
    with suppress(OSError, msgspec.DecodeError), open(path, "rb") as file:
        return msgspec.json.decode(next(filter(bytes.strip, file), b""), type=Change)
    return None
