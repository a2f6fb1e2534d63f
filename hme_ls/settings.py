"""Settings: the user's config.toml, its table for one project, then one connection's options.

Nothing here comes from a repository, and nothing here reads a file.
"""

import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import msgspec

from hme_ls.real_paths import real_path

Positive = Annotated[int, msgspec.Meta(gt=0)]
Count = Annotated[int, msgspec.Meta(ge=0)]
Path = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]


class Settings(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """An empty path means the default one. A count of 0 switches its feature off."""

    enabled: bool = True
    read_only: bool = False
    memory_char_limit: Positive = 2584
    user_char_limit: Positive = 1597
    archive_char_limit: Positive = 131_072
    user_memory_file: Path = ""
    workspace_memory_file: Path = ""
    archive_memory_file: Path = ""
    memory_root: Path = ""
    memory_dir: Path = ""
    max_index_lines: Positive = 30
    l1_max_chars: Positive = 12_288
    default_namespace: str = ""
    auto_namespace: bool = True
    auto_pending: bool = True
    model: bool | str = True
    reminders: bool = True
    digests: bool = True
    tools: bool = True
    progressive: bool = True
    maintain_every_turns: Count = 20
    reflect_pending_threshold: Count = 5
    reflect_sops_threshold: Count = 40
    disabled_diagnostics: tuple[str, ...] = ()
    shared_hosts: tuple[str, ...] = ()

    @property
    def is_layered(self) -> bool:
        """Whether the user has chosen layered stores for new notes."""
        return bool(self.memory_dir or self.default_namespace)


KEYS = tuple(field.encode_name for field in msgspec.structs.fields(Settings))


class ProjectTable(msgspec.Struct, frozen=True):
    """One `[projects."~/code/shop"]` table."""

    name: str
    """The path as it is written."""
    folder: str
    """The same, made `comparable`."""
    values: Mapping[str, Any]


class Config(msgspec.Struct, frozen=True):
    """What config.toml says: keys for every project, and a table for some."""

    shared: Mapping[str, Any] = {}
    projects: tuple[ProjectTable, ...] = ()
    notices: tuple[str, ...] = ()

    def settings(self, overrides: Iterable[Mapping[str, Any]]) -> Settings:
        """The shared settings, with each of `overrides` laid over them in turn."""
        merged = dict(self.shared)
        for values in overrides:
            merged.update(values)
        return msgspec.convert(merged, Settings)


def parse_config(text: str) -> Config:
    """Read config.toml. Raises ValueError, naming the line or key, if a value is unusable."""
    shared = tomllib.loads(text)
    projects = shared.pop("projects", {})
    if not (isinstance(projects, dict) and all(isinstance(t, dict) for t in projects.values())):
        raise ValueError('`projects` must hold tables such as [projects."/path/to/project"]')
    notices: list[str] = []
    for table in (shared, *projects.values()):
        msgspec.convert(table, Settings)
        notices += unknown_keys(table)
    tables = (ProjectTable(name, comparable(name), values) for name, values in projects.items())
    return Config(shared, tuple(tables), tuple(notices))


def unknown_keys(table: Mapping[str, Any]) -> list[str]:
    """One sentence for each key that is no setting, naming the nearest one that is."""
    return [
        f"Unknown setting `{key}`; the nearest is `{nearest}`."
        for key in table
        if key not in KEYS
        for nearest in difflib.get_close_matches(key, KEYS, n=1, cutoff=0)
    ]


def comparable(folder: str) -> str:
    return os.path.normcase(real_path(os.path.expanduser(folder)))
