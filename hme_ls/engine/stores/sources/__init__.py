"""The table of sources: every kind of store that discovery looks for.

A row says whose memory it is and what may be done with it. Its function says where that kind of
store lives, and how to tell that it is this project's. The first row that finds a folder has it,
and the first store that takes a scope's new notes gets them.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from hme_ls.engine.stores.sources import (
    chosen,
    claude,
    dsh,
    gemini,
    in_repository,
    layered,
    zcode,
)
from hme_ls.engine.stores.sources.surroundings import FoundStore, Surroundings
from hme_ls.model import Policy, Scope


class Source(NamedTuple):
    find: Callable[[Surroundings], Iterable[FoundStore]]
    scope: Scope
    policy: Policy
    host: str = ""
    """The agent that loads this store's index by itself. `sharedHosts` makes the store `own`."""


SOURCES = (
    Source(dsh.project_facts, "project", "own"),
    Source(chosen.used_folders, "project", "own"),
    Source(chosen.memory_root, "project", "own"),
    Source(dsh.project_notes, "project", "own"),
    Source(layered.project_namespaces, "project", "own"),
    Source(zcode.buckets, "project", "own"),
    Source(claude.memory_folders, "project", "offered", host="claude"),
    Source(gemini.memory_folders, "project", "offered", host="gemini"),
    Source(in_repository.known_folders, "project", "beside"),
    Source(in_repository.memory_folders, "project", "beside"),
    Source(in_repository.vanished_folders, "project", "beside"),
    Source(dsh.global_facts, "global", "own"),
    Source(dsh.global_notes, "global", "own"),
    Source(layered.default_namespace, "global", "own"),
)
