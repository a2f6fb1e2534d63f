"""Our own stores: `.dsh/hme` in the project, and `hme` in the DSH home."""

import os
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from hme_ls.engine.stores.project import HME_FOLDER
from hme_ls.engine.stores.sources.surroundings import FoundStore, Surroundings, absolute
from hme_ls.engine.stores.sources.zcode import bucket_name
from hme_ls.model import Place


def dsh_home(home: str, environment: Mapping[str, str]) -> str:
    """A client has made a relative `DSH_HOME` absolute, since only it knows its working folder."""
    return absolute(environment.get("DSH_HOME") or ".dsh", home)


def project_facts(surroundings: Surroundings) -> Iterator[FoundStore]:
    root, project = _project_folder(surroundings), surroundings.project

    def file(setting: str, default: str) -> str:
        is_default = os.path.normpath(setting) in (".", os.path.join(HME_FOLDER, default))
        return os.path.join(root, default) if is_default else absolute(setting, project.root)

    core = file(surroundings.settings.workspace_memory_file, "MEMORY.md")
    archive = file(surroundings.settings.archive_memory_file, "archive.md")
    place = replace(surroundings.place("hme", root), core=core, archive=archive)
    yield FoundStore(place, f"the project's facts; the project is {project.why}", "facts")


def project_notes(surroundings: Surroundings) -> Iterator[FoundStore]:
    root = os.path.join(_project_folder(surroundings), "notes")
    place, why = surroundings.place("notes", root), "the project's own notes"
    yield FoundStore(
        place, why, "notes" if surroundings.path_cache.is_folder(root) else "notes by default"
    )


def global_facts(surroundings: Surroundings) -> Iterator[FoundStore]:
    root = _global_folder(surroundings)
    core = absolute(surroundings.settings.user_memory_file or "USER.md", root)
    place = Place("hme", "global", root, None, core, os.path.join(root, "archive.md"))
    yield FoundStore(place, "global facts, in the DSH home", "facts")


def global_notes(surroundings: Surroundings) -> Iterator[FoundStore]:
    place = Place("notes", "global", os.path.join(_global_folder(surroundings), "notes"))
    yield FoundStore(place, "global notes, in the DSH home", "notes by default")


def _global_folder(surroundings: Surroundings) -> str:
    return os.path.join(dsh_home(surroundings.home, surroundings.environment), "hme")


def _project_folder(surroundings: Surroundings) -> str:
    """`.dsh/hme`, unless that is the global store, as it is for a workspace in the home folder."""
    base, shared = surroundings.project.root, _global_folder(surroundings)
    own = os.path.join(base, HME_FOLDER)
    if own != shared and not surroundings.path_cache.are_same(own, shared):
        return own

    def apart(path: str) -> list[str]:
        return [os.path.join(shared, "projects", bucket_name(path))]

    earlier, _ = surroundings.named_folders("dsh", apart)
    return (earlier or apart(base))[0]
