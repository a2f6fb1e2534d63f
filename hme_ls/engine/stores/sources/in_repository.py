"""Other tools' memory that is kept in the repository."""

import os
import threading
import time
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.dialects.notes.contents import INDEX_NAME
from hme_ls.engine.stores.project import is_within, upwards
from hme_ls.engine.stores.sources.surroundings import FoundStore, Surroundings
from hme_ls.model import Place
from hme_ls.storage import files
from hme_ls.storage.history import History

_KNOWN_FOLDERS = {
    ".claude/memory": "Claude Code's memory",
    ".claude/agent-memory/*": "the memory of a Claude Code agent",
    ".serena/memories": "Serena's memories",
    "memory-bank": "a memory bank",
}
NOT_SEARCHED = {
    *(".git", ".hg", ".svn", ".hme-ls", ".cache", ".tox", ".venv", "venv", "site-packages"),
    *("node_modules", "__pycache__", ".mypy_cache", ".ruff_cache", "target", "vendor"),
}
_SAMPLES = {"test", "tests", "__tests__", "testdata", "fixtures", "examples", "templates"}
"""Memory in these is a sample, which is checked but says nothing about the project."""
_MOST_FOLDERS = 200
_SEARCH_SECONDS = 30.0


def known_folders(surroundings: Surroundings) -> Iterator[FoundStore]:
    for base in _bases(surroundings):
        for pattern, what in _KNOWN_FOLDERS.items():
            for folder in _matching(surroundings, base, pattern.split("/")):
                yield FoundStore(surroundings.place("notes", folder), f"{what}, in the repository")


def memory_folders(surroundings: Surroundings) -> Iterator[FoundStore]:
    """Folders named `memory`, with an index in them or beside them."""
    bases, project = _bases(surroundings), surroundings.project
    folders = [folder for base in bases for folder in _matching(surroundings, base, ["memory"])]
    if project.checkout:
        top = project.root if is_within(project.root, project.code_root) else project.code_root
        folders += surroundings.folders_named_memory(top)
    for folder in folders:
        place = with_index_beside(surroundings.place("notes", folder))
        if place.index or surroundings.path_cache.exists(os.path.join(folder, INDEX_NAME)):
            yield FoundStore(place, "a folder of notes with an index, in the repository")


def vanished_folders(surroundings: Surroundings) -> Iterator[FoundStore]:
    """Those that are gone, or have lost the index that they were found by. History has them."""
    is_folder = surroundings.path_cache.is_folder
    found = {store.place.root for store in surroundings.found}
    for folder, key in surroundings.identity.known_folders("notes"):
        is_gone = not is_folder(folder)
        if not is_gone and (folder in found or os.path.basename(folder) != "memory"):
            continue
        history = History(surroundings.state, key, folder, key[:TAG_LENGTH])
        place = surroundings.place("notes", folder)
        inner, beside = (os.path.join(f, INDEX_NAME) for f in (folder, os.path.dirname(folder)))
        if history.last_seen_file(beside).sequence:
            place = replace(place, index=beside)
        index = place.index or inner
        has_lost_index = history.last_seen_file(index).sequence and not os.path.exists(index)
        if has_lost_index or (is_gone and not history.is_empty):
            yield FoundStore(place, "a folder of notes that is wholly or partly gone", is_gone=True)


def with_index_beside(place: Place) -> Place:
    """OpenClaw keeps `MEMORY.md` beside the folder `memory`, and not in it."""
    parent, name = os.path.split(place.root)
    if name == "memory" and place.fence and is_within(parent, place.fence):
        with suppress(OSError):
            if INDEX_NAME not in files.names(place.root) and INDEX_NAME in files.names(parent):
                return replace(place, index=os.path.join(parent, INDEX_NAME))
    return place


class MemoryFolders:
    """The folders named `memory` in each repository, as a short search last found them."""

    def __init__(self) -> None:
        self._mutex = threading.Lock()
        self._searches: dict[str, tuple[float, list[str]]] = {}
        self._reported: set[str] = set()

    def under(self, top: str) -> list[str]:
        now = time.monotonic()
        with self._mutex:
            self._searches = {t: found for t, found in self._searches.items() if found[0] > now}
            if top not in self._searches:
                walked = islice(walk(top, NOT_SEARCHED | _SAMPLES), _MOST_FOLDERS)
                named = [folder for folder in walked if os.path.basename(folder) == "memory"]
                self._searches[top] = now + _SEARCH_SECONDS, named
            folders = [*self._searches[top][1], *sorted(self._reported)]
        return [folder for folder in folders if _is_part_of(folder, top)]

    def report(self, folder: str) -> None:
        """Take note of one that a check or an editor has come across, beyond the short search."""
        with self._mutex:
            self._reported.add(folder)


def walk(top: str, skipped: Collection[str]) -> Iterator[str]:
    """The folders at or under `top`, nearest first. Links are not followed."""
    waiting = deque([top])
    while waiting:
        yield (folder := waiting.popleft())
        with suppress(OSError), os.scandir(folder) as items:
            inner = (i for i in items if i.is_dir(follow_symlinks=False) and i.name not in skipped)
            waiting += sorted(item.path for item in inner)


def _is_part_of(folder: str, top: str) -> bool:
    """Whether a folder is in the project, and neither a sample nor in a project of its own."""
    between = [path for path in upwards(folder, top) if path != top]
    return is_within(folder, top) and not any(
        os.path.basename(path) in _SAMPLES
        or any(os.path.exists(os.path.join(path, name)) for name in (".git", ".dsh"))
        for path in between
    )


def _bases(surroundings: Surroundings) -> list[str]:
    """The workspace and each folder above it in the project. Home is no repository."""
    folders = upwards(surroundings.project.workspace, surroundings.project.code_root)
    return [folder for folder in folders if not is_within(surroundings.home, folder)]


def _matching(surroundings: Surroundings, base: str, parts: list[str]) -> Iterator[str]:
    """The folders that a pattern's parts lead to. One that is missing ends the probing."""
    if not parts:
        yield base
        return
    for name in surroundings.path_cache.names(base) if parts[0] == "*" else parts[:1]:
        if surroundings.path_cache.is_folder(path := os.path.join(base, name)):
            yield from _matching(surroundings, path, parts[1:])
