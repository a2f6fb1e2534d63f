"""Applying the table of sources: which stores a workspace has, and where its new entries go."""

import os
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from hme_ls.engine.stores.namespaces import Namespaces
from hme_ls.engine.stores.project import is_within
from hme_ls.engine.stores.sources import SOURCES, Source
from hme_ls.engine.stores.sources.survey import Found, Survey
from hme_ls.model import Place, Policy, Scope


class Layout(NamedTuple):
    reasons: dict[Place, str]
    """Every store to mount, project first, and why."""
    facts: dict[Scope, Place]
    """Where new facts go."""
    notes: dict[Scope, Place]
    """Where new notes go."""
    namespaces: Namespaces
    offered: dict[Place, str]
    """The stores that are not read until the user takes one, and what each is."""
    hosts: dict[Place, str]
    """The mounted stores whose index an agent loads by itself, and that agent."""
    warnings: dict[str, str]
    """What to tell someone who takes one of these folders."""
    claims: dict[Place, str]
    """The name that a write to each of these stores would reserve for the project."""


def lay_out(survey: Survey, key: Callable[[Place], str]) -> Layout:
    rows: list[tuple[Source, Found]] = []
    for source in SOURCES:
        if source.scope == "global" or survey.known_identity:
            found = list(source.find(survey))
            survey.found += found
            rows += [(source, one) for one in found]

    layout = Layout({}, {}, {}, survey.namespaces, {}, {}, {}, {})
    receivers = _receivers(rows)
    taken: dict[tuple[str, str], Place] = {}
    for source, one in rows:
        receives = [role for role, receiver in receivers.items() if receiver is one]
        if not (
            receives or source.scope == "global" or survey.path_cache.is_folder(one.place.root)
        ):
            continue
        policy = _policy(source, one, survey)
        folder = one.place.dialect, os.path.realpath(one.place.root)
        place = taken.get(folder)
        if place is None or (place.policy == "offered" and policy != "offered"):
            if policy == "beside" and any(_overlap(one.place, other) for other in layout.reasons):
                continue
            place = taken[folder] = replace(one.place, policy=policy)
            if policy != "offered":
                place = taken[folder] = replace(place, key=key(place))
                layout.reasons[place] = one.why
        for scope, kind in receives:
            (layout.facts if kind == "facts" else layout.notes)[scope] = place
        if place.policy == "offered":
            layout.offered.setdefault(place, one.why)
        elif source.host and not one.is_doubtful:
            layout.hosts[place] = source.host
        if one.warning:
            layout.warnings[folder[1]] = one.warning
        if one.claim:
            layout.claims[place] = one.claim
    for place in set(layout.offered) - set(taken.values()):
        del layout.offered[place]
    return layout


def _receivers(rows: list[tuple[Source, Found]]) -> dict[tuple[Scope, str], Found]:
    """For each scope, the store that takes its new `facts`, and the one for its `notes`."""
    receivers: dict[tuple[Scope, str], Found] = {}
    for takes, kind in (("facts", "facts"), ("notes", "notes"), ("notes by default", "notes")):
        for source, found in rows:
            if found.takes == takes:
                receivers.setdefault((source.scope, kind), found)
    return receivers


def _policy(source: Source, found: Found, survey: Survey) -> Policy:
    if found.is_doubtful:
        return "offered"
    return "own" if source.host in survey.settings.shared_hosts else source.policy


def _overlap(new: Place, mounted: Place) -> bool:
    """Whether some file would belong to both stores."""
    if new.index and new.index in (mounted.core, mounted.index):
        return True
    is_nested = is_within(new.root, mounted.root) or is_within(mounted.root, new.root)
    return is_nested and mounted.dialect == new.dialect
