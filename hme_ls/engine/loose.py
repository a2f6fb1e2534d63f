"""Folders of notes that no workspace mounts, such as Claude Code's, and how to look at one."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from hme_ls.dialects.notes import INDEX_NAME
from hme_ls.dialects.pointers import parse_pointer
from hme_ls.engine.discovery import loose_store
from hme_ls.engine.workspace import Workspace
from hme_ls.model import Place
from hme_ls.storage import files

_SKIPPED = {
    *(".git", ".hg", ".svn", ".hme-ls", ".cache", ".tox", ".venv", "venv", "site-packages"),
    *("node_modules", "__pycache__", ".mypy_cache", ".ruff_cache", "target", "vendor"),
}
_WHY = "a folder of notes with an index"


def stores_under(folder: str, home: str) -> Iterator[Place | None]:
    """For each folder at or under `folder`, the store that it is, if any."""
    for parent, children, names in os.walk(folder):
        is_store = os.path.basename(parent) == "memory" and INDEX_NAME in names
        children[:] = [] if is_store else sorted(set(children) - _SKIPPED)
        yield loose_store(parent, home) if is_store else None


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
