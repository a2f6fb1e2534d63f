"""Upkeep: do what needs no judgement, and report what does."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from hme_ls.engine.changes.transaction import Transaction, transact
from hme_ls.engine.citations import staleness
from hme_ls.engine.citations.staleness import StaleEntry
from hme_ls.engine.conversations import candidates
from hme_ls.engine.entries.backlinks import Backlinks
from hme_ls.engine.retrieval import snapshot
from hme_ls.engine.retrieval.closest import NEAR_DUPLICATE
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.engine.upkeep import duplicates
from hme_ls.engine.upkeep.duplicates import Pair
from hme_ls.engine.upkeep.steps import Steps, finished
from hme_ls.errors import Refusal
from hme_ls.model import Author, Entry

UPKEEP = Author("upkeep")

_WAIT_SECONDS = 2.0
"""How long a report waits for the code to be read. After that it lists what is known."""
_MOST_PAIRS = 20
_MOST_TWINS = 100
"""For one run and store, so that upkeep never keeps a store's lock for long."""


class Stats(NamedTuple):
    core: int
    notes: int
    procedures: int
    archived: int
    candidates: int
    size_bytes: int


class Report(NamedTuple):
    archived: list[Pair]
    repaired: list[str]
    """The indexes that were brought up to date."""
    near_duplicates: list[Pair]
    merge_candidates: list[Pair]
    contradictions: list[Pair]
    """Pairs that may say the same or the opposite, and are in neither list above."""
    stale: list[StaleEntry]
    unlisted: list[Entry]
    skipped: list[str]
    stats: Stats


def stats(workspace: Workspace) -> Stats:
    entries = [entry for mount in workspace for entry in mount.contents.entries.values()]
    tiers = [entry.tier for entry in entries]
    documents = (document for mount in workspace for document in mount.contents.documents.values())
    return Stats(
        core=tiers.count("core"),
        notes=sum(entry.live and entry.name is not None for entry in entries),
        procedures=sum(entry.live and entry.entry_type == "sop" for entry in entries),
        archived=tiers.count("archive"),
        candidates=candidates.count(workspace),
        size_bytes=sum(len(document.saved.encode()) for document in documents),
    )


def maintain(
    workspace: Workspace, *, preview: bool = False, only: Collection[str] | None = None
) -> Report:
    """Archive twins, or those of them whose ids are in `only`, and report the rest.

    A store that cannot be tidied is skipped with its reason, and the others still are.
    """
    archived: list[Pair] = []
    repaired: list[str] = []
    skipped: list[str] = []
    for tag in _tidied(workspace):
        plan = partial(_tidy, tag=tag, only=only)
        try:
            pairs, indexes = plan(Transaction(workspace)) if preview else transact(workspace, plan)
            archived += pairs
            repaired += indexes
        except Refusal as refusal:
            skipped.append(str(refusal))
    workspace = workspace.latest()
    staleness.wait(workspace, _WAIT_SECONDS)
    gone = {pair.older.id for pair in archived}
    near, mergeable = finished(_alike(workspace, gone if preview else set()))
    if not preview and not skipped:
        _leave_reports(workspace, archived, near + mergeable)
    listed = {_ids(pair) for pair in near + mergeable}
    close = finished(duplicates.suspects(workspace, include_archive=True))
    others = [pair for pair in close if _ids(pair) not in listed and gone.isdisjoint(_ids(pair))]
    return Report(
        archived=archived,
        repaired=repaired,
        near_duplicates=near,
        merge_candidates=mergeable,
        contradictions=others[:_MOST_PAIRS],
        stale=staleness.entries(workspace),
        unlisted=unlisted(workspace),
        skipped=list(dict.fromkeys(skipped)),
        stats=stats(workspace),
    )


def schedule(workspace: Workspace) -> None:
    """Tidy each store on the background queue. Nobody reads a report, so none is made."""
    workspace.background.submit((schedule, *workspace.mounts), _in_steps(workspace.by(UPKEEP)))


def reindex(workspace: Workspace) -> list[str]:
    """Bring every generated index up to date, and name those that changed."""

    def plan(transaction: Transaction) -> list[str]:
        mounts = transaction.workspace.mounts
        return [index for tag in _tidied(workspace) for index in _repair(transaction, mounts[tag])]

    return transact(workspace, plan)


def unlisted(workspace: Workspace) -> list[Entry]:
    """The notes that the diagnostic `unlisted-note` marks."""
    backlinks = Backlinks()
    return [entry for entry in workspace.entries() if backlinks.is_unlisted(workspace, entry)]


def _in_steps(workspace: Workspace) -> Iterator[None]:
    archived: list[Pair] = []
    for tag in _tidied(workspace):
        with suppress(Refusal):
            archived += transact(workspace.latest(), partial(_tidy, tag=tag, only=None))[0]
        yield
    workspace = workspace.latest()
    if any(mount.contents.report_file for mount in workspace):
        near, mergeable = yield from _alike(workspace, set())
        _leave_reports(workspace, archived, near + mergeable)


def _tidied(workspace: Workspace) -> list[str]:
    """The tags of the stores that upkeep may change. Another tool's store is not among them."""
    mounts = workspace.mounts.items()
    return [tag for tag, m in mounts if m.place.policy == "own" and m.contents.documents]


def _tidy(
    transaction: Transaction, tag: str, only: Collection[str] | None
) -> tuple[list[Pair], list[str]]:
    mount = transaction.workspace.mounts[tag]
    mount.contents.check_readable()
    twins = duplicates.twins(transaction.workspace, mount)
    twins = [pair for pair in twins if only is None or pair.older.id in only][:_MOST_TWINS]
    for older, newer, _ in twins:
        duplicates.supersede(transaction, older, newer)
    return twins, _repair(transaction, mount)


def _repair(transaction: Transaction, mount: Mount) -> list[str]:
    index = mount.contents.index
    if index is None or not mount.contents.index_is_generated:
        return []
    transaction.reindex(mount)
    return [index] if index in transaction.draft(mount).edits else []


def _alike(workspace: Workspace, left_out: set[str]) -> Steps[tuple[list[Pair], list[Pair]]]:
    """The near-duplicates, and the pairs that are worth merging."""
    entries = (entry for entry in workspace.entries() if entry.id not in left_out)
    pairs = yield from duplicates.similar(workspace, entries, duplicates.MERGEABLE)
    near = [pair for pair in pairs if pair.similarity >= NEAR_DUPLICATE]
    return near[: 5 * _MOST_PAIRS], pairs[len(near) :][:_MOST_PAIRS]


def _ids(pair: Pair) -> frozenset[str]:
    return frozenset((pair.older.id, pair.newer.id))


def _leave_reports(workspace: Workspace, archived: list[Pair], alike: list[Pair]) -> None:
    """Save the outcome in each store whose dialect keeps a report."""
    for mount in map(workspace.mounts.__getitem__, _tidied(workspace)):
        if path := mount.contents.report_file:
            shown = snapshot.visible_ids(workspace)
            report = partial(
                mount.contents.upkeep_report,
                now=workspace.now,
                shown_ids=shown,
                archived=archived,
                similar=alike,
            )
            with suppress(Refusal):
                workspace.state.rewrite(path, report, mount.place)
