"""Our own stores: `.dsh/hme` in the project, and `hme` in the DSH home."""

import os
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from hme_ls.engine.stores.project import HME_FOLDER
from hme_ls.engine.stores.sources.survey import Found, Survey, absolute
from hme_ls.engine.stores.sources.zcode import bucket_name
from hme_ls.model import Place


def dsh_home(home: str, environment: Mapping[str, str]) -> str:
    """A client has made a relative `DSH_HOME` absolute, since only it knows its working folder."""
    return absolute(environment.get("DSH_HOME") or ".dsh", home)


def project_facts(survey: Survey) -> Iterator[Found]:
    root, project = _project_folder(survey), survey.project

    def file(setting: str, default: str) -> str:
        is_default = os.path.normpath(setting) in (".", os.path.join(HME_FOLDER, default))
        return os.path.join(root, default) if is_default else absolute(setting, project.root)

    core = file(survey.settings.workspace_memory_file, "MEMORY.md")
    archive = file(survey.settings.archive_memory_file, "archive.md")
    place = replace(survey.place("hme", root), core=core, archive=archive)
    yield Found(place, f"the project's facts; the project is {project.why}", "facts")


def project_notes(survey: Survey) -> Iterator[Found]:
    root = os.path.join(_project_folder(survey), "notes")
    place, why = survey.place("notes", root), "the project's own notes"
    yield Found(place, why, "notes" if survey.path_cache.is_folder(root) else "notes by default")


def global_facts(survey: Survey) -> Iterator[Found]:
    root = _global_folder(survey)
    core = absolute(survey.settings.user_memory_file or "USER.md", root)
    place = Place("hme", "global", root, None, core, os.path.join(root, "archive.md"))
    yield Found(place, "global facts, in the DSH home", "facts")


def global_notes(survey: Survey) -> Iterator[Found]:
    place = Place("notes", "global", os.path.join(_global_folder(survey), "notes"))
    yield Found(place, "global notes, in the DSH home", "notes by default")


def _global_folder(survey: Survey) -> str:
    return os.path.join(dsh_home(survey.home, survey.environment), "hme")


def _project_folder(survey: Survey) -> str:
    """`.dsh/hme`, unless that is the global store, as it is for a workspace in the home folder."""
    base, shared = survey.project.root, _global_folder(survey)
    own = os.path.join(base, HME_FOLDER)
    if own != shared and not survey.path_cache.are_same(own, shared):
        return own

    def apart(path: str) -> list[str]:
        return [os.path.join(shared, "projects", bucket_name(path))]

    earlier, _ = survey.named_folders("dsh", apart)
    return (earlier or apart(base))[0]
