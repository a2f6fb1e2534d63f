"""What a source is given to look with, and what it gives back."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from hme_ls.engine.stores.identity.identity import Identity
from hme_ls.engine.stores.namespaces import Namespaces
from hme_ls.engine.stores.project import Project, is_within
from hme_ls.model import Dialect, Place
from hme_ls.settings import Settings
from hme_ls.storage import files
from hme_ls.storage.path_cache import PathCache
from hme_ls.storage.state import State
from hme_ls.text import json_files


class FoundStore(NamedTuple):
    place: Place
    why: str
    takes: Literal["facts", "notes", "notes by default"] | None = None
    """What it would take of its scope's new entries. By default: unless another takes notes."""
    is_doubtful: bool = False
    """It may not be this project's, so it is only offered, whatever its source's policy."""
    is_gone: bool = False
    """Only its history is left."""
    warning: str = ""
    """What to tell someone who takes it."""
    claim: str = ""
    """A name that a write to the store reserves for this project."""


@dataclass
class Surroundings:
    """One look for a workspace's stores. Probe through `path_cache`, so that changes are seen."""

    state: State
    settings: Settings
    environment: Mapping[str, str]
    path_cache: PathCache
    namespaces: Namespaces
    known_identity: Identity | None
    folders_named_memory: Callable[[str], list[str]]
    """Searches a repository. The answer may be some seconds old."""
    found: list[FoundStore] = field(default_factory=list)
    """What the rows above have found."""

    @property
    def home(self) -> str:
        return self.state.home

    @property
    def identity(self) -> Identity:
        """Only a source of project scope may ask."""
        assert self.known_identity
        return self.known_identity

    @property
    def project(self) -> Project:
        return self.identity.project

    def place(self, dialect: Dialect, root: str) -> Place:
        """One inside the project is fenced: what a repository brings is not trusted."""
        fences = (self.project.root, self.project.code_root)
        inside = (fence for fence in fences if fence != self.home and is_within(root, fence))
        return Place(dialect, "project", root, next(inside, None))

    def named_folders(
        self, kind: str, name: Callable[[str], Iterable[str]]
    ) -> tuple[list[str], list[str]]:
        """The folders that a tool has named after the project, and those of an earlier project."""
        folders = [folder for path in self.project.folders for folder in name(path)]
        present = list(filter(self.path_cache.is_folder, folders))
        own = self.identity.named_folders(kind, name)
        return own, [folder for folder in present if folder not in own]

    def json(self, path: str) -> dict[str, Any]:
        """The object in another program's file. Empty if it cannot be read."""
        try:
            return json_files.decode_as(self.path_cache.text(path), dict[str, Any])
        except (files.Unreadable, ValueError):
            return {}


def absolute(path: str, base: str) -> str:
    """A path from the settings or the environment, which may start with `~` or be relative."""
    return os.path.normpath(os.path.join(base, os.path.expanduser(path)))
