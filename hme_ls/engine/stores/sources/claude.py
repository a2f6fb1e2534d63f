"""Claude Code's memory in the home folder: `~/.claude/projects/<the path, with dashes>/memory`."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from hme_ls.engine.stores.sources.surroundings import FoundStore, Surroundings, absolute
from hme_ls.model import Place
from hme_ls.real_paths import real_path
from hme_ls.storage import files, git

_WHY = "Claude Code's memory for this project"
_LONGEST_NAME = 200
"""A longer name is cut, and ends in a hash that is not documented."""


def config_folder(home: str, environment: Mapping[str, str]) -> str:
    return absolute(environment.get("CLAUDE_CONFIG_DIR") or ".claude", home)


def memory_folders(surroundings: Surroundings) -> Iterator[FoundStore]:
    config, environment = (
        config_folder(surroundings.home, surroundings.environment),
        surroundings.environment,
    )
    projects = os.path.join(config, "projects")

    def name(path: str) -> list[str]:
        """In git, Claude Code goes by the repository's root."""
        checkout = git.find_checkout(path, surroundings.home)
        root = checkout.root if checkout else path
        names = []
        for key in dict.fromkeys(map(_dashed, (root, real_path(root)))):
            if len(key) <= _LONGEST_NAME:
                names.append(key)
            else:
                start = key[:_LONGEST_NAME]
                names += [n for n in surroundings.path_cache.names(projects) if n.startswith(start)]
        return [os.path.join(projects, name, "memory") for name in names]

    own, anothers = surroundings.named_folders("claude", name)
    fixed_name = environment.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    if moved := _moved_to(surroundings, os.path.join(config, "settings.json")):
        own, anothers = [moved], own + anothers
    elif fixed_name and environment.get("CLAUDE_CONFIG_DIR"):
        own, anothers = [os.path.join(projects, fixed_name, "memory")], own + anothers
    for folder in own + anothers:
        place, warning = Place("notes", "project", folder), _clash(surroundings, folder)
        yield FoundStore(place, _WHY, is_doubtful=folder not in own, warning=warning)

    # A repository can name any folder, so what its settings name is never more than offered.
    in_project = os.path.join(surroundings.project.code_root, ".claude")
    if surroundings.path_cache.is_folder(in_project):
        for file in ("settings.local.json", "settings.json"):
            if moved := _moved_to(surroundings, os.path.join(in_project, file)):
                why = f"named as Claude Code's memory in .claude/{file}"
                yield FoundStore(Place("notes", "project", moved), why, is_doubtful=True)


def _dashed(path: str) -> str:
    """Claude Code's text is UTF-16, so a character beyond U+FFFF makes two dashes."""
    return re.sub(r"[^A-Za-z0-9]", lambda found: "-" if found[0] <= "\uffff" else "--", path)


def _clash(surroundings: Surroundings, folder: str) -> str:
    """A warning if a folder next to the project has the same name in dashes, as `a_b` and `a-b`."""
    parent, name = os.path.split(surroundings.project.main_root)
    dashed = _dashed(name)
    if "-" in dashed and os.path.dirname(folder).endswith(dashed):
        with suppress(OSError):
            for other in files.names(parent):
                path = os.path.join(parent, other)
                if other != name and _dashed(other) == dashed and os.path.isdir(path):
                    return f"Claude Code keeps the memory of {path} in the same folder."
    return ""


def _moved_to(surroundings: Surroundings, settings_file: str) -> str | None:
    folder = surroundings.json(settings_file).get("autoMemoryDirectory")
    if not isinstance(folder, str) or "\0" in folder:
        return None
    return (
        absolute(folder, surroundings.home)
        if folder.startswith("~/") or os.path.isabs(folder)
        else None
    )
