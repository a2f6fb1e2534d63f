"""Entries that say nearly what a newer one says."""

import os
from collections.abc import Collection, Iterator
from dataclasses import replace

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.engine import duplicates, spans
from hme_ls.engine.checks.problem import File, Fix, Problem, quoted
from hme_ls.engine.duplicates import Pair
from hme_ls.engine.recall import NEAR_DUPLICATE
from hme_ls.engine.workspace import Workspace
from hme_ls.model import Entry

_FEW = 0.05
"""Below this share of all entries, asking for each is quicker than comparing all."""


def find_pairs(workspace: Workspace, paths: Collection[str] | None = None) -> dict[str, Pair]:
    """By the older entry's id, its closest pair: for every file, or at least for `paths`."""
    total = sum(len(mount.contents.entries) for mount in workspace)
    if total < 2 or "near-duplicate" in workspace.settings.disabled_diagnostics:
        return {}
    chosen = [
        e for m in workspace for path in paths or () for e in m.contents.by_file.get(path, ())
    ]
    if paths is not None and len(chosen) < total * _FEW:
        workspace = _around(workspace, chosen)
    pairs = reversed(duplicates.similar(workspace, NEAR_DUPLICATE))
    return {pair.older.id: pair for pair in pairs}


def _around(workspace: Workspace, entries: list[Entry]) -> Workspace:
    """A view that lists only `entries` and those that the search indexes find alike."""
    indexes = [mount.indexer.index() for mount in workspace if mount.contents.entries and entries]
    alike = (
        id for e in entries for index in indexes for id, _ in index.similar(e.text, NEAR_DUPLICATE)
    )
    mounts = {tag: m._replace(contents=m.contents.draft()) for tag, m in workspace.mounts.items()}
    for mount in mounts.values():
        mount.contents.by_file = {}
    for entry in filter(None, map(workspace.get, sorted({*alike, *(e.id for e in entries)}))):
        mounts[entry.id[:TAG_LENGTH]].contents.by_file.setdefault(entry.path, []).append(entry)
    return replace(workspace, mounts=mounts)


def check(file: File, pairs: dict[str, Pair]) -> Iterator[Problem]:
    """`pairs` may be from a moment ago, so each is looked at again."""
    for older in file.entries if pairs else ():
        pair = pairs.get(older.id)
        newer = file.workspace.get(pair.newer.id) if pair else None
        if pair and newer and older.live and newer.live and _still_alike(pair, older, newer):
            where = f"{os.path.basename(newer.path)}, line {newer.line + 1}"
            other = quoted(newer.name) if newer.name else f"in {where}"
            message = f"The newer {newer.scope} entry {other} says nearly the same."
            span = spans.heading(file.contents, older)
            yield Problem(file.path, span, "near-duplicate", message, (newer,))


def _still_alike(pair: Pair, older: Entry, newer: Entry) -> bool:
    from hme_ls.search.similarity import similarity

    is_unchanged = (pair.older.text, pair.newer.text) == (older.text, newer.text)
    return is_unchanged or similarity(older.text, newer.text) >= NEAR_DUPLICATE


def fixes(file: File, problem: Problem) -> Iterator[Fix]:
    if older := spans.entry_on(file.contents, file.path, problem.span.line):
        title = "Keep the newer entry and archive this one"
        yield Fix(title, archives=(older,), in_favour_of=problem.entries[0])
