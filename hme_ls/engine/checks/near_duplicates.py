"""Entries that say nearly what a newer one says."""

import os
from collections.abc import Collection, Iterator

from hme_ls.engine.checks.check import Check, Overview, Transition
from hme_ls.engine.checks.problem import File, Fix, Problem, ProblemKind, quoted
from hme_ls.engine.entries import spans
from hme_ls.engine.retrieval.closest import NEAR_DUPLICATE, near_duplicates
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.engine.upkeep import duplicates
from hme_ls.engine.upkeep.duplicates import Pair
from hme_ls.engine.upkeep.steps import Steps
from hme_ls.model import Entry

_SHARE_ASKED_FOR = 0.05
"""Up to this share of all entries, asking the index for each is quicker than comparing all."""


def find_pairs(
    workspace: Workspace, entries: Collection[Entry] | None = None
) -> Steps[dict[str, Pair]]:
    """By the older entry's id, its closest pair. With `entries`, one of the two is among them."""
    total = sum(len(mount.contents.entries) for mount in workspace)
    is_off = REPEATED.code in workspace.settings.disabled_diagnostics
    if total < 2 or is_off or (entries is not None and not entries):
        return {}
    compared = workspace.entries()
    if entries is not None and len(entries) < total * _SHARE_ASKED_FOR:
        compared = _with_alike(workspace, entries)
    pairs = yield from duplicates.similar(workspace, compared, NEAR_DUPLICATE)
    if entries is not None:
        ids = {entry.id for entry in entries}
        pairs = [pair for pair in pairs if pair.older.id in ids or pair.newer.id in ids]
    return {pair.older.id: pair for pair in reversed(pairs)}


def _with_alike(workspace: Workspace, entries: Collection[Entry]) -> Iterator[Entry]:
    """`entries`, and those that the search indexes find alike."""
    alike = (other for entry in entries for other in near_duplicates(workspace, entry))
    return iter({entry.id: entry for entry in (*entries, *alike)}.values())


def _find(file: File, overview: Overview) -> Iterator[Problem]:
    """The pairs may be from a moment ago, so each is looked at again."""
    pairs = overview.pairs
    for older in [entry for entry in file.entries if entry.id in pairs]:
        pair = pairs[older.id]
        newer = file.workspace.get(pair.newer.id)
        if newer and older.live and newer.live and _still_alike(pair, older, newer):
            where = f"{os.path.basename(newer.path)}, line {newer.line + 1}"
            other = quoted(newer.name) if newer.name else f"in {where}"
            message = f"The newer {newer.scope} entry {other} says nearly the same."
            span = spans.heading(file.contents, older)
            yield Problem(file.path, span, REPEATED, message, (newer,))


def _still_alike(pair: Pair, older: Entry, newer: Entry) -> bool:
    from hme_ls.search.similarity import similarity

    is_unchanged = (pair.older.text, pair.newer.text) == (older.text, newer.text)
    return is_unchanged or similarity(older.text, newer.text) >= NEAR_DUPLICATE


def _fixes(file: File, problem: Problem) -> Iterator[Fix]:
    if older := spans.entry_on(file.contents, file.path, problem.span.line):
        newer = problem.entries[0]
        yield Fix(
            "Keep the newer entry and archive this one", archives=(older,), in_favour_of=newer
        )
        yield Fix(
            "Keep this entry and archive the newer one", archives=(newer,), in_favour_of=older
        )


def _on_newer_entries(change: Transition) -> set[str]:
    """When a file changes: the files whose entries it nearly repeats."""
    paths = {path for _, path in change.files}
    return {pair.older.path for pair in change.overview.pairs.values() if pair.newer.path in paths}


REPEATED = ProblemKind(
    "near-duplicate", "information", "A newer entry says nearly the same.", _fixes, has_figures=True
)
CHECK = Check((REPEATED,), _find, depends_on=(_on_newer_entries,))
