"""Folders of notes that the user has named: with `hme-ls use`, or in the settings."""

import os
from collections.abc import Iterator

from hme_ls.engine.stores.project import HME_FOLDER, Project, is_within
from hme_ls.engine.stores.sources.in_repository import with_index_beside
from hme_ls.engine.stores.sources.surroundings import FoundStore, Surroundings, absolute
from hme_ls.model import Place
from hme_ls.real_paths import real_path
from hme_ls.storage.state import State


def used_folders(surroundings: Surroundings) -> Iterator[FoundStore]:
    for record in surroundings.identity.own:
        for spelling in record.used:
            folder = used_folder(spelling, surroundings.project, surroundings.state)
            place = surroundings.namespaces.place_at(folder) or _notes_in(folder, surroundings)
            # A folder that has been deleted is not made again.
            if surroundings.path_cache.is_folder(folder):
                yield FoundStore(with_index_beside(place), "taken with `hme-ls use`", "notes")


def used_spelling(folder: str, project: Project, state: State) -> str:
    """How a used folder is recorded. One inside the project moves with it."""
    real, top = real_path(folder), real_path(project.code_root)
    if is_within(real, top) and project.code_root != state.home:
        return "./" + os.path.relpath(real, top).replace(os.sep, "/")
    return state.relative(folder)


def used_folder(spelling: str, project: Project, state: State) -> str:
    if spelling.startswith("./"):
        return os.path.normpath(os.path.join(project.code_root, spelling))
    return state.absolute(spelling)


def memory_root(surroundings: Surroundings) -> Iterator[FoundStore]:
    if folder := surroundings.settings.memory_root or surroundings.environment.get(
        "DSH_HIRAME_MEMORY_ROOT"
    ):
        place = _notes_in(absolute(folder, surroundings.project.root), surroundings)
        yield FoundStore(place, "set by memoryRoot or DSH_HIRAME_MEMORY_ROOT", "notes")


def _notes_in(folder: str, surroundings: Surroundings) -> Place:
    # In `.dsh/hme`, MEMORY.md is the core, and cannot be an index too.
    is_ours = folder.endswith(os.sep + HME_FOLDER)
    return surroundings.place("notes", os.path.join(folder, "notes") if is_ours else folder)
