"""Entries that say the same, or nearly, and what may be done about them without judgement."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from hme_ls.engine.changes import move
from hme_ls.engine.changes.transaction import Transaction
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.errors import InvalidParams
from hme_ls.model import Entry
from hme_ls.text.names import fold_name, fold_spacing

MERGEABLE = 0.45
_SHORT_LINE = 80


class Pair(NamedTuple):
    older: Entry
    newer: Entry
    similarity: float


def twins(workspace: Workspace, mount: Mount) -> list[Pair]:
    """Live entries of one store and tier that differ in nothing but spacing."""
    groups: dict[tuple[str, str, str | None], list[Entry]] = defaultdict(list)
    for entry in mount.contents.entries.values():
        # In an index, a line can owe its meaning to the heading above it.
        if entry.live and entry.path != mount.contents.index:
            groups[
                entry.tier, fold_spacing(entry.text), entry.name and fold_name(entry.name)
            ].append(entry)
    heat = Heat(mount, workspace.now)
    ordered = (sorted(group, key=lambda e: _age(heat, e)) for group in groups.values() if group[1:])
    # Two sections under one topic share one archived flag, so neither can be archived alone.
    return [
        Pair(older, group[-1], 1.0)
        for group in ordered
        for older in group[:-1]
        if older.name is None or (older.path, older.name) != (group[-1].path, group[-1].name)
    ]


def similar(workspace: Workspace, entries: Iterable[Entry], threshold: float) -> list[Pair]:
    """Pairs of live entries, in any of the stores, from the most alike down to `threshold`."""
    from hme_ls.search.similarity import similar_pairs

    live = {entry.id: entry for entry in entries if _stands_alone(entry)}
    found = similar_pairs({id: entry.text for id, entry in live.items()}, threshold)
    heats = {mount.store: Heat(mount, workspace.now) for mount in workspace}

    def age(entry: Entry) -> tuple[float, str, int]:
        return _age(heats[workspace.mount_of(entry).store], entry)

    pairs = []
    for a, b, score in found:
        older, newer = sorted((live[a], live[b]), key=age)
        pairs.append(Pair(older, newer, score))
    return sorted(pairs, key=lambda pair: (-pair.similarity, pair.older.id, pair.newer.id))


def confirm(transaction: Transaction, first: Entry, second: Entry) -> Pair:
    """Keep the newer of two entries, and archive the older with a citation of it."""
    if first.id == second.id:
        raise InvalidParams("A duplicate needs two different entries.")
    workspace = transaction.workspace
    older, newer = sorted(
        (first, second), key=lambda e: _age(Heat(workspace.mount_of(e), workspace.now), e)
    )
    return Pair(supersede(transaction, older, newer), newer, 1.0)


def supersede(transaction: Transaction, older: Entry, newer: Entry) -> Entry:
    return move.archive(transaction, older, marks={"duplicateOf": newer.name or newer.id})


def _stands_alone(entry: Entry) -> bool:
    """A short line of an index owes its meaning to the heading or table around it."""
    is_in_index = entry.dialect == "notes" and entry.name is None
    return entry.live and len(entry.text) > (_SHORT_LINE if is_in_index else 0)


def _age(heat: Heat, entry: Entry) -> tuple[float, str, int]:
    """Sorts older entries first. Where no time is known, files grow downwards."""
    is_dated = entry.updated or heat.created(entry) or (entry.dialect == "notes" and entry.name)
    return heat.updated(entry) if is_dated else 0, entry.path, entry.line
