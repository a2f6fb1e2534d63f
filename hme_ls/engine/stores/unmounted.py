"""Folders of notes that no workspace mounts, such as Claude Code's, and how to look at one."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from hme_ls.dialects.notes.contents import INDEX_NAME
from hme_ls.dialects.notes.pointers import parse_pointer
from hme_ls.engine.stores.discovery import HME_FOLDER, loose_store
from hme_ls.engine.stores.namespaces import DEFAULT
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Place
from hme_ls.storage import files

_SKIPPED = {
    *(".git", ".hg", ".svn", ".hme-ls", ".cache", ".tox", ".venv", "venv", "site-packages"),
    *("node_modules", "__pycache__", ".mypy_cache", ".ruff_cache", "target", "vendor"),
}
_WHY = "a folder of notes with an index"


def stores_under(folder: str, home: str) -> Iterator[Place | None]:
    """For each folder at or under `folder`, nearest first, the store that it is, if any."""
    waiting = deque([folder])
    while waiting:
        parent, children, names = next(os.walk(waiting.popleft()), ("", [], []))
        if os.path.basename(parent) == "memory" and INDEX_NAME in names:
            yield loose_store(parent, home)
        else:
            paths = (os.path.join(parent, name) for name in sorted(set(children) - _SKIPPED))
            waiting.extend(path for path in paths if not os.path.islink(path))
            yield None


def store_of(workspace: Workspace, path: str) -> Place | None:
    """The store of a file that `workspace` lacks: another namespace, or a folder of notes."""
    namespaces = workspace.layout.namespaces
    inner = path.removeprefix(os.path.join(namespaces.place(DEFAULT).root, ""))
    if inner != path and (name := inner.partition(os.sep)[0]) in namespaces.all():
        return namespaces.place(name)
    return loose_store(os.path.dirname(path), workspace.state.home)


def project_of(path: str) -> str | None:
    """The project whose own memory folder holds a file."""
    project, found, _ = path.rpartition(os.sep + HME_FOLDER + os.sep)
    return project if found else None


def indexed_folder(folder: str) -> Place | None:
    """`folder` as a store, whatever its name, if it has an index with pointers."""
    with suppress(files.Unreadable):
        index = files.read(os.path.join(folder, INDEX_NAME), folder)
        if index and any(map(parse_pointer, index.lines)):
            return Place("notes", "project", folder, folder)
    return None


def view_of(workspace: Workspace, place: Place) -> Workspace:
    """A loose store in place of the project's own. Its links can still reach global notes."""
    mounts = {tag: m for tag, m in workspace.mounts.items() if m.place.scope == "global"}
    return replace(workspace, mounts=mounts).including(place, _WHY)


def joined(workspace: Workspace, place: Place) -> Workspace:
    """A loose store beside the project's own, so that entries can move between them."""
    return workspace.including(place, _WHY)
