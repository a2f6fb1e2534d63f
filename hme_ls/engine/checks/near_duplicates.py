"""Entries that say nearly what a newer one says."""

import os
from collections.abc import Collection, Iterator

from hme_ls.engine.checks.problem import File, Fix, Problem, quoted
from hme_ls.engine.entries import spans
from hme_ls.engine.retrieval.recall import NEAR_DUPLICATE
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.engine.upkeep import duplicates
from hme_ls.engine.upkeep.duplicates import Pair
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
    is_few = paths is not None and len(chosen) < total * _FEW
    entries = _around(workspace, chosen) if is_few else workspace.entries()
    pairs = reversed(duplicates.similar(workspace, entries, NEAR_DUPLICATE))
    return {pair.older.id: pair for pair in pairs}


def _around(workspace: Workspace, entries: list[Entry]) -> Iterator[Entry]:
    """`entries`, and those that the search indexes find alike."""
    indexes = [mount.indexer.index() for mount in workspace if mount.contents.entries and entries]
    alike = (
        id for e in entries for index in indexes for id, _ in index.similar(e.text, NEAR_DUPLICATE)
    )
    return filter(None, map(workspace.get, sorted({*alike, *(e.id for e in entries)})))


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
