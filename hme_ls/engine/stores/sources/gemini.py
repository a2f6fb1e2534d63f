"""Gemini CLI's memory in the home folder: `~/.gemini/tmp/<the project's slug>/memory`."""

import os
from collections.abc import Iterator, Mapping

from hme_ls.engine.stores.sources.surroundings import FoundStore, Surroundings, absolute
from hme_ls.model import Place
from hme_ls.real_paths import real_path


def config_folder(home: str, environment: Mapping[str, str]) -> str:
    return os.path.join(absolute(environment.get("GEMINI_CLI_HOME") or home, home), ".gemini")


def memory_folders(surroundings: Surroundings) -> Iterator[FoundStore]:
    config = config_folder(surroundings.home, surroundings.environment)
    listed = surroundings.json(os.path.join(config, "projects.json")).get("projects")
    # A clash numbers a slug, so it must be looked up and cannot be worked out.
    slugs = listed if isinstance(listed, dict) else {}

    def name(path: str) -> list[str]:
        spellings = map(os.path.normcase, (path, real_path(path)))
        found = (slug for slug in map(slugs.get, spellings) if isinstance(slug, str))
        return [os.path.join(config, "tmp", slug, "memory") for slug in found]

    own, anothers = surroundings.named_folders("gemini", name)
    for folder in own + anothers:
        place = Place("notes", "project", folder)
        yield FoundStore(
            place, "Gemini CLI's memory for this project", is_doubtful=folder not in own
        )
