"""Upkeep: do what needs no judgement, and report what does."""

import os
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from hme_ls.dialects.layered.contents import Layered
from hme_ls.dialects.notes.contents import Notes
from hme_ls.engine.changes.transaction import Transaction, transact
from hme_ls.engine.conversations import candidates
from hme_ls.engine.retrieval import snapshot
from hme_ls.engine.retrieval.recall import NEAR_DUPLICATE
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.engine.upkeep import duplicates
from hme_ls.engine.upkeep.duplicates import Pair
from hme_ls.errors import Refusal
from hme_ls.model import Entry
from hme_ls.text import json_files
from hme_ls.text.times import to_iso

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


def maintain(workspace: Workspace, *, preview: bool = False) -> Report:
    """A store that cannot be tidied is skipped with its reason, and the others still are."""
    archived: list[Pair] = []
    repaired: list[str] = []
    skipped: list[str] = []
    for tag in [mount.contents.tag for mount in workspace if mount.contents.documents]:
        plan = partial(_tidy, tag=tag)
        try:
            pairs, indexes = plan(Transaction(workspace)) if preview else transact(workspace, plan)
            archived += pairs
            repaired += indexes
        except Refusal as refusal:
            skipped.append(str(refusal))
    workspace = workspace.latest()
    gone = {pair.older.id for pair in archived} if preview else set()
    pairs = duplicates.similar(workspace, workspace.entries(), duplicates.MERGEABLE)
    pairs = [pair for pair in pairs if gone.isdisjoint((pair.older.id, pair.newer.id))]
    report = Report(
        archived=archived,
        repaired=repaired,
        near_duplicates=[p for p in pairs if p.similarity >= NEAR_DUPLICATE][: 5 * _MOST_PAIRS],
        merge_candidates=[p for p in pairs if p.similarity < NEAR_DUPLICATE][:_MOST_PAIRS],
        unlisted=[note for mount in workspace for note in unlisted(mount)],
        skipped=list(dict.fromkeys(skipped)),
        stats=stats(workspace),
    )
    for mount in () if preview or skipped else workspace:
        _leave_report(workspace, mount, report)
    return report


def reindex(workspace: Workspace) -> list[str]:
    """Bring every generated index up to date, and name those that changed."""

    def plan(transaction: Transaction) -> list[str]:
        mounts = [mount for mount in transaction.workspace if mount.contents.documents]
        return [index for mount in mounts for index in _repair(transaction, mount)]

    return transact(workspace, plan)


def unlisted(mount: Mount) -> list[Entry]:
    """Live notes that their index does not link to."""
    contents = mount.contents
    if not isinstance(contents, Notes):
        return []
    mentions = contents.document(contents.index).wiki_links
    mentioned = (note for link in mentions for note in contents.namesakes(link.target))
    listed = {*contents.listings(), *(note.id for note in mentioned)}
    notes = (entry for entry in contents.entries.values() if entry.live and entry.name is not None)
    return sorted((note for note in notes if note.id not in listed), key=lambda note: note.path)


def _tidy(transaction: Transaction, tag: str) -> tuple[list[Pair], list[str]]:
    mount = transaction.workspace.mounts[tag]
    mount.contents.check_readable()
    twins = duplicates.twins(transaction.workspace, mount)[:_MOST_TWINS]
    for older, newer, _ in twins:
        duplicates.supersede(transaction, older, newer)
    return twins, _repair(transaction, mount)


def _repair(transaction: Transaction, mount: Mount) -> list[str]:
    transaction.reindex(mount)
    index = mount.contents.index
    is_generated = isinstance(mount.contents, Layered)
    return [index] if index and is_generated and index in transaction.draft(mount).edits else []


def _leave_report(workspace: Workspace, mount: Mount, report: Report) -> None:
    """The `layered` dialect keeps the last report in a file of its own."""
    contents = mount.contents
    if not isinstance(contents, Layered) or not os.path.isdir(mount.place.root):
        return
    shown = snapshot.visible_ids(workspace)
    live = [note for note in contents.entries.values() if note.live]
    totals: dict[str, int] = {}
    compress: dict[str, int] = {}
    for name, entry_type in (("facts", "fact"), ("sops", "sop")):
        layer = [note for note in live if note.entry_type == entry_type]
        totals[name], kept = len(layer), sum(note.id in shown for note in layer)
        compress |= {
            f"{name}_kept": kept,
            f"total_{name}": len(layer),
            f"{name}_hidden": len(layer) - kept,
        }
    removed = [
        f"{older.entry_type}:{older.name} -> duplicate of {newer.name}"
        for older, newer, _ in report.archived
        if older.id in contents.entries
    ]
    mergeable = [
        {"a": older.name, "b": newer.name, "similarity": round(similarity, 2)}
        for older, newer, similarity in report.near_duplicates + report.merge_candidates
        if older.id in contents.entries and newer.id in contents.entries
    ]
    saved = {
        "runAt": to_iso(workspace.now),
        "dedupe": {"removed": removed, "merged": []},
        "compress": compress | {"compressed": any(note.id not in shown for note in live)},
        "stats": totals | {"archived": len(contents.entries) - len(live)},
        "mergeCandidates": mergeable,
    }
    with suppress(Refusal):
        workspace.state.rewrite(
            contents.file("maintenance-report.json"),
            lambda old: json_files.encode({**json_files.decode(old), **saved}, old),
            mount.place,
        )
