"""dsh-layered-memory's namespaces. It has named a project's in two ways.

At first the name was the folder's name and the branch, as in `shop__main`. Any folder of that name
reads it, until one writes to it. By 0.11 it is the folder's name and a hash of its path.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hme_ls.engine.stores.identity.records import ProjectRecord
from hme_ls.engine.stores.namespaces import DEFAULT, RESERVED, normal_name
from hme_ls.engine.stores.sources.surroundings import FoundStore, Surroundings
from hme_ls.real_paths import real_path
from hme_ls.storage import git

_WHY = "the project's layered namespace"


def project_namespaces(surroundings: Surroundings) -> Iterator[FoundStore]:
    settings, namespaces = surroundings.settings, surroundings.namespaces
    if settings.default_namespace:
        yield FoundStore(namespaces.place(settings.default_namespace), _WHY, "notes")
    elif not settings.auto_namespace:
        if settings.memory_dir:
            yield FoundStore(namespaces.place(DEFAULT), _WHY, "notes")
    elif namespaces.names() or settings.memory_dir:
        by_path = list(_named_by_path(surroundings))
        yield from by_path
        # The plugin's migration copies a namespace, and leaves the old one in place.
        copied = {namespaces.label(found.place.namespace).migrated_from for found in by_path}
        yield from (f for f in _named_by_branch(surroundings) if f.place.namespace not in copied)


def default_namespace(surroundings: Surroundings) -> Iterator[FoundStore]:
    is_layered = surroundings.settings.is_layered or any(
        found.place.dialect == "layered" and found.takes for found in surroundings.found
    )
    if is_layered or surroundings.namespaces.exists(DEFAULT):
        place, why = surroundings.namespaces.place(DEFAULT), "the layered namespace `default`"
        yield FoundStore(place, why, "notes" if is_layered else None)


def _named_by_path(surroundings: Surroundings) -> Iterator[FoundStore]:
    namespaces = surroundings.namespaces

    def name(folder: str) -> list[str]:
        path = os.path.normcase(real_path(folder))
        spellings = path, os.path.normcase(folder)
        hash = hashlib.sha512(os.fsencode(path)).hexdigest()[:12]
        automatic = f"{normal_name(os.path.basename(path))[:40]}-{hash}"
        labelled = [
            other
            for other in namespaces.names()
            if os.path.normcase(namespaces.label(other).workspace or "") in spellings
        ]
        names = dict.fromkeys([automatic, *labelled])
        return [namespaces.place(name).root for name in names if namespaces.exists(name)]

    own, anothers = surroundings.named_folders("layered", name)
    for place in filter(None, map(namespaces.place_at, own)):
        yield FoundStore(place, _WHY, "notes")
    for place in filter(None, map(namespaces.place_at, anothers)):
        yield FoundStore(
            place, "the namespace of an earlier project at this path", is_doubtful=True
        )


class _Choice(NamedTuple):
    folder_name: str
    namespace: str
    """The one for the present branch."""
    existing: list[str]
    """Those of all branches."""


def _named_by_branch(surroundings: Surroundings) -> Iterator[FoundStore]:
    choices = _choices(surroundings)
    free = [choice for choice in choices if not _is_anothers(surroundings, choice.folder_name)]
    in_use = next((choice for choice in free if choice.existing), None)
    if in_use:
        _remember(surroundings, in_use.folder_name)
    chosen = in_use or (free[0] if free and surroundings.settings.memory_dir else None)
    if chosen:
        place = surroundings.namespaces.place(chosen.namespace)
        yield FoundStore(place, _WHY, "notes", claim=normal_name(chosen.folder_name))
    for choice in choices:
        if choice not in free and choice.namespace in choice.existing:
            why = "the namespace of another project of this name"
            yield FoundStore(surroundings.namespaces.place(choice.namespace), why, is_doubtful=True)


def _choices(surroundings: Surroundings) -> list[_Choice]:
    """Best first: a subfolder's own if it exists, one that the project has claimed, any other."""
    project, identity = surroundings.project, surroundings.identity
    now = [_choice(surroundings, folder, os.path.basename(folder)) for folder in project.folders]
    earlier = [name for record in identity.own for name in record.names_read]
    earlier += [os.path.basename(path) for _, path in identity.paths_just_left()]
    choices = [
        *reversed(now),
        *(_choice(surroundings, project.main_root, name) for name in earlier),
    ]
    choices.sort(key=lambda choice: not _is_claimed(identity.own, choice.folder_name))
    if len(now) > 1 and now[0].namespace in now[0].existing:
        choices.insert(0, now[0])
    return [
        choice
        for choice in choices
        if normal_name(choice.folder_name) != DEFAULT and choice.namespace not in RESERVED
    ]


def _remember(surroundings: Surroundings, folder_name: str) -> None:
    """Note the project's own name, so that it finds these namespaces after a rename."""
    project, record = surroundings.project, surroundings.identity.record
    own_names = map(os.path.basename, (project.main_root, surroundings.identity.moved_from or ""))
    is_new = folder_name in own_names and folder_name not in record.names_read
    if is_new and os.path.isdir(project.root):
        record.names_read.append(folder_name)


def _choice(surroundings: Surroundings, folder: str, name: str) -> _Choice:
    namespaces, base, prefix = surroundings.namespaces, normal_name(name), normal_name(f"{name}__")
    alike = (other for other in namespaces.names() if other == base or other.startswith(prefix))
    existing = list(filter(namespaces.exists, alike))
    checkout = git.find_checkout(folder, surroundings.home, surroundings.path_cache)
    branch = checkout.branch(surroundings.path_cache) if checkout else ""
    return _Choice(name, normal_name(f"{name}__{branch}") if branch else base, existing)


def _is_anothers(surroundings: Surroundings, folder_name: str) -> bool:
    """Whether another project has written under this name, or read under it at this very path."""
    identity = surroundings.identity
    if _is_claimed(identity.own, folder_name):
        return False
    was_read_here = any(folder_name in other.names_read for other in identity.predecessors())
    return was_read_here or _is_claimed(identity.others.values(), folder_name)


def _is_claimed(records: Iterable[ProjectRecord], folder_name: str) -> bool:
    return any(normal_name(folder_name) in record.names_claimed for record in records)
