"""Loose stores: folders of notes that no source finds, and that a check or an editor meets."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from hme_ls.dialects.notes.contents import INDEX_NAME
from hme_ls.dialects.notes.pointers import parse_pointer
from hme_ls.engine.stores.namespaces import DEFAULT
from hme_ls.engine.stores.project import HME_FOLDER, upwards
from hme_ls.engine.stores.sources.in_repository import NOT_SEARCHED, walk
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Place
from hme_ls.storage import files, git

_WHY = "a folder of notes with an index"


def loose_store(path: str, home: str) -> Place | None:
    """The folder named `memory`, with an index, that holds `path`: a store for diagnostics only."""
    for folder in upwards(path):
        if os.path.basename(folder) == "memory" and INDEX_NAME in files.names(folder):
            checkout = git.find_checkout(folder, home)
            return Place("notes", "project", folder, checkout.root if checkout else folder)
    return None


def stores_under(folder: str, home: str) -> Iterator[Place | None]:
    """For each folder at or under `folder`, nearest first, the store that it is, if any."""
    for inner in walk(folder, NOT_SEARCHED):
        place = loose_store(inner, home) if os.path.basename(inner) == "memory" else None
        yield place if place and place.root == inner else None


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
    workspace.site.locator.memory_folders.report(place.root)
    mounts = {tag: m for tag, m in workspace.mounts.items() if m.place.scope == "global"}
    return replace(workspace, mounts=mounts).including(place, _WHY)


def joined(workspace: Workspace, place: Place) -> Workspace:
    """A loose store beside the project's own, so that entries can move between them."""
    return workspace.including(place, _WHY)
