"""Applying the table of sources: which stores a workspace has, and where its new entries go."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from hme_ls.engine.stores.namespaces import Namespaces
from hme_ls.engine.stores.project import is_within
from hme_ls.engine.stores.sources import SOURCES, Source
from hme_ls.engine.stores.sources.surroundings import FoundStore, Surroundings
from hme_ls.model import Dialect, Place, Policy, Scope
from hme_ls.real_paths import real_path


class Layout(NamedTuple):
    reasons: dict[Place, str]
    """Every store to mount, project first, and why."""
    facts: dict[Scope, Place]
    """Where new facts go."""
    notes: dict[Scope, Place]
    """Where new notes go."""
    namespaces: Namespaces
    offered: dict[str, str]
    """The folders that are not read until the user takes one, and what each is."""
    hosts: dict[Place, str]
    """The mounted stores whose index an agent loads by itself, and that agent."""
    warnings: dict[str, str]
    """What to tell someone who takes one of these folders."""
    claims: dict[Place, str]
    """The name that a write to each of these stores would reserve for the project."""


class _Row(NamedTuple):
    source: Source
    found: FoundStore
    policy: Policy

    @property
    def store(self) -> tuple[Dialect, str]:
        """Equal for two rows that have found one store, however its path is spelled."""
        return self.found.place.dialect, real_path(self.found.place.root)


def lay_out(surroundings: Surroundings, key: Callable[[Place], str]) -> Layout:
    rows = _ask_sources(surroundings)
    facts, notes = _receivers(rows, "facts"), _receivers(rows, "notes", "notes by default")
    # A store that does not exist yet counts only if it may be written to or has a history.
    stores = [
        (row.store, row)
        for row in rows
        if row.source.scope == "global"
        or row in (facts["project"], notes["project"])
        or row.found.is_gone
        or surroundings.path_cache.is_folder(row.found.place.root)
    ]
    mounted: dict[tuple[Dialect, str], Place] = {}
    layout = Layout({}, {}, {}, surroundings.namespaces, {}, {}, {}, {})
    for store, (_, found, policy) in stores:
        is_covered = policy == "beside" and any(_overlap(found.place, p) for p in mounted.values())
        if policy != "offered" and store not in mounted and not is_covered:
            place = mounted[store] = replace(found.place, policy=policy, key=key(found.place))
            layout.reasons[place] = found.why

    layout.facts.update({scope: mounted[row.store] for scope, row in facts.items()})
    layout.notes.update({scope: mounted[row.store] for scope, row in notes.items()})
    for store, (source, found, policy) in stores:
        if found.warning:
            layout.warnings[store[1]] = found.warning
        if store not in mounted:
            if policy == "offered":
                layout.offered.setdefault(found.place.root, found.why)
        elif source.host and not found.is_doubtful:
            layout.hosts[mounted[store]] = source.host
        elif found.claim:
            layout.claims[mounted[store]] = found.claim
    return layout


def _ask_sources(surroundings: Surroundings) -> list[_Row]:
    rows = []
    for source in SOURCES:
        if source.scope == "global" or surroundings.known_identity:
            for found in list(source.find(surroundings)):
                surroundings.found.append(found)
                rows.append(_Row(source, found, _policy(source, found, surroundings)))
    return rows


def _receivers(rows: list[_Row], *roles: str) -> dict[Scope, _Row]:
    """For each scope, the first store with the first of `roles` that any of its stores has."""
    receivers: dict[Scope, _Row] = {}
    for role in roles:
        for row in rows:
            if row.found.takes == role:
                receivers.setdefault(row.source.scope, row)
    return receivers


def _policy(source: Source, found: FoundStore, surroundings: Surroundings) -> Policy:
    if found.is_doubtful:
        return "offered"
    return "own" if source.host in surroundings.settings.shared_hosts else source.policy


def _overlap(new: Place, mounted: Place) -> bool:
    """Whether some file would belong to both stores."""
    if new.index and new.index in (mounted.core, mounted.index):
        return True
    is_nested = is_within(new.root, mounted.root) or is_within(mounted.root, new.root)
    return is_nested and mounted.dialect == new.dialect
