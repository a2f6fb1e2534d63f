"""Memory that may be a project's but is not read until the user says so, and `hme-ls use`."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hme_ls.engine.stores.identity.identity import Identity
from hme_ls.engine.stores.identity.marks import Marks, shares_history
from hme_ls.engine.stores.identity.recognition import has_left, holds_something
from hme_ls.engine.stores.identity.records import ProjectRecord
from hme_ls.engine.stores.project import HME_FOLDER, Project, is_within
from hme_ls.engine.stores.sources.chosen import used_folder, used_spelling
from hme_ls.engine.stores.sources.surroundings import absolute
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import InvalidParams, NoProject, Refusal
from hme_ls.real_paths import real_path
from hme_ls.storage.state import State

_MOST_FOLDERS_COUNTED = 200


class Offer(NamedTuple):
    root: str
    why: str
    entries: int | None
    """How many Markdown files it has. They are counted, and not read."""


def offers(workspace: Workspace) -> list[Offer]:
    """Other agents' folders for this project, then the stranded projects that it may be."""
    if workspace.project is None or not workspace.settings.enabled:
        return []
    state, locator = workspace.state, workspace.site.locator
    folders = dict(workspace.layout.offered)
    projects: list[Offer] = []

    def add_stranded(identity: Identity) -> None:
        projects.clear()
        for id, record in _stranded(identity, state):
            if _is_related(record, identity):
                whose = f"a project that was at {state.absolute(record.location)}"
                why = f"the history, settings and notes of {whose}"
                projects.append(Offer(state.project_folder(id), why, None))
                for folder in _folders_outside(record, state):
                    folders.setdefault(folder, f"notes of {whose}")

    locator.records.update(locator.as_project(workspace.project, add_stranded))
    mounted = {real_path(mount.place.root) for mount in workspace}
    counted = [Offer(root, why, _count_files(root)) for root, why in folders.items()]
    return [o for o in counted if o.entries and real_path(o.root) not in mounted] + projects


def use(workspace: Workspace, folder: str) -> tuple[str, list[str]]:
    """Take a folder of notes, or a stranded project. Returns its real path, and any warnings."""
    project, state, locator = _project(workspace), workspace.state, workspace.site.locator
    real = real_path(absolute(folder, project.root))

    def take(identity: Identity) -> tuple[str, list[str]]:
        record = identity.record
        for id, stranded in reversed(list(_stranded(identity, state))):
            if real in _paths_naming(id, stranded, state):
                record.adopted[:0] = [id, *stranded.adopted]
                return state.project_folder(id), []
        _check_usable(workspace, project, real)
        spelling = used_spelling(real, project, state)
        record.used = list(dict.fromkeys([spelling, *record.used]))
        return real, list(_sharers(identity, real, state))

    root, warnings = locator.records.update_or_refuse(locator.as_project(project, take))
    if not workspace.settings.read_only:
        workspace.site.ensure_token()
    locator.records.keep_copy()
    if warning := workspace.layout.warnings.get(root):
        warnings.append(warning)
    return root, warnings


def stop_using(workspace: Workspace, folder: str) -> str:
    """Undo `use` for a folder or, if it is empty, for the one taken last. Returns its path."""
    project, state, locator = _project(workspace), workspace.state, workspace.site.locator
    real = real_path(absolute(folder, project.root))

    def release(identity: Identity) -> str:
        for record in identity.own:
            for spelling in record.used:
                path = real_path(used_folder(spelling, project, state))
                if path == real or not folder:
                    record.used.remove(spelling)
                    return path
        for id, record in zip(identity.record.adopted, identity.own, strict=False):
            if not folder or real in _paths_naming(id, record, state):
                identity.record.adopted.remove(id)
                return state.project_folder(id)
        what = f"has not taken {real}" if folder else "has taken no folder"
        raise Refusal("no-match", f"This project {what}. `hme-ls status` shows its stores.")

    released = locator.records.update_or_refuse(locator.as_project(project, release))
    locator.records.keep_copy()
    return released


def _project(workspace: Workspace) -> Project:
    if workspace.project is None:
        raise NoProject
    if not workspace.settings.enabled:
        raise Refusal("read-only", "Memory is off here. Set `enabled = true` to use it.")
    return workspace.project


def _check_usable(workspace: Workspace, project: Project, folder: str) -> None:
    if not os.path.isdir(folder):
        raise InvalidParams(f"{folder} is not a folder. `hme-ls use` lists what is offered.")
    state = workspace.state
    if any(is_within(real_path(top), folder) for top in (project.root, state.home)):
        raise InvalidParams(
            f"{folder} holds more than memory: every Markdown file in it would become a note. "
            "Give the folder that holds only the notes."
        )
    global_roots = [mount.place.root for mount in workspace if mount.place.scope == "global"]
    is_state = is_within(folder, real_path(state.root))
    if is_state or folder in map(real_path, global_roots):
        raise InvalidParams(f"{folder} serves every project, so one project cannot take it.")


def _stranded(identity: Identity, state: State) -> Iterator[tuple[str, ProjectRecord]]:
    """The projects that are gone, have left something behind, and have not been taken over."""
    adopted = {id for record in identity.records.projects.values() for id in record.adopted}
    for id, record in identity.others.items():
        if id not in adopted and has_left(record, state) and holds_something(id, record, state):
            yield id, record


def _is_related(stranded: ProjectRecord, identity: Identity) -> bool:
    """Whether it had this project's folder name or its commits, or may be this one as 0.1 knew it.

    0.1 kept no marks, so a project that it wrote to and that was then renamed looks like any other
    that has memory files and no past.
    """
    record = identity.record
    has_no_past = not (record.is_from_0_1 or record.marks.token)
    has_files = os.path.isdir(os.path.join(identity.project.root, HME_FOLDER))
    if stranded.marks == Marks() and stranded.is_from_0_1 and has_no_past and has_files:
        return True
    return os.path.basename(stranded.location) == os.path.basename(record.location) or (
        shares_history(identity.project.checkout, record.marks, stranded.marks)
    )


def _paths_naming(id: str, record: ProjectRecord, state: State) -> set[str]:
    """The paths by which a person may name a stranded project: its state, or where it was."""
    root = state.absolute(record.location)
    paths = [state.project_folder(id), root, os.path.join(root, HME_FOLDER)]
    paths += [state.path("stores", key) for key in record.stores.values()]
    return set(map(real_path, paths))


def _folders_outside(record: ProjectRecord, state: State) -> list[str]:
    named = [folder for folders in record.named_folders.values() for folder in folders]
    used = [folder for folder in record.used if not folder.startswith("./")]
    return list(map(state.absolute, [*used, *named]))


def _sharers(identity: Identity, folder: str, state: State) -> Iterator[str]:
    for other in identity.others.values():
        root = state.absolute(other.location)
        is_its = is_within(folder, root) and not is_within(identity.project.code_root, root)
        if (is_its or folder in _folders_outside(other, state)) and not has_left(other, state):
            yield f"This folder is also the memory of {root}. The two projects share its notes."


def _count_files(root: str) -> int:
    walked = islice(os.walk(root), _MOST_FOLDERS_COUNTED)
    return sum(name.lower().endswith(".md") for _, _, names in walked for name in names)
