"""Purging: the one operation that destroys text, with every copy that we keep of it."""

import os
from typing import NamedTuple

from hme_ls.engine import rollback, snapshot
from hme_ls.engine.lookup import Target
from hme_ls.engine.transaction import Transaction, check_writable, transact
from hme_ls.engine.workspace import Workspace
from hme_ls.model import Change, Entry
from hme_ls.storage import files


class Purged(NamedTuple):
    entries: list[Entry]
    changes: list[Change]


def doomed(workspace: Workspace, target: Target) -> Purged:
    """An entry, the copies that were made of it, and all of their history."""
    log = rollback.log(workspace)
    id = rollback.identify(workspace, target, log)
    changes = rollback.lineage(log, id)
    ids = {id} | {entry.id for change in changes for entry in change.before + change.after}
    return Purged([entry for id in sorted(ids) if (entry := workspace.get(id))], changes)


def purge(workspace: Workspace, target: Target) -> Purged:
    check_writable(workspace)

    def plan(transaction: Transaction) -> Purged:
        purged = doomed(transaction.workspace, target)
        for entry in purged.entries:
            transaction.draft_of(entry).purge(transaction.current(entry))
        return purged

    purged = transact(workspace, plan)
    versions = [
        *purged.entries,
        *(e for change in purged.changes for e in change.before + change.after),
    ]
    ids = {version.id for version in versions}
    for mount in workspace.latest():
        own = [version for version in versions if version.id.startswith(mount.contents.tag)]
        if not own:
            continue
        history, place = mount.store.history, mount.place
        with (
            workspace.state.writing([place] if os.path.isdir(place.root) else []),
            mount.store.mutex,
        ):
            kept = [
                c for c in history.changes() if ids.isdisjoint(e.id for e in c.before + c.after)
            ]
            history.rewrite(kept)
            mount.store.outside.reset()
            mount.store.clear_litter(again=True)
            for folder in (".history", "archive"):
                for path, _, version in list(rollback.native_versions(mount, folder)):
                    if version.id in ids:
                        files.discard(path)
        mount.store.usage.forget(own, mount.contents)
    snapshot.forget_revisions(workspace)
    return purged
