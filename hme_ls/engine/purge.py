"""Purging: the one operation that destroys text, with every copy that we keep of it."""

import os

from hme_ls.engine import lineage, snapshot
from hme_ls.engine.lineage import Lineage
from hme_ls.engine.lookup import Target
from hme_ls.engine.transaction import Transaction, check_writable, transact
from hme_ls.engine.workspace import Workspace
from hme_ls.model import Change
from hme_ls.storage import files


def purge(workspace: Workspace, target: Target) -> Lineage:
    """Destroy an entry, the copies that were made of it, and all of their history."""
    check_writable(workspace)

    def plan(transaction: Transaction) -> Lineage:
        doomed = lineage.trace(transaction.workspace, target)
        for entry in doomed.entries:
            transaction.draft_of(entry).purge(transaction.current(entry))
        return doomed

    purged = transact(workspace, plan)
    changes = {change.id for change in purged.changes}
    versions = purged.entries + [e for c in purged.changes for e in c.before + c.after]
    # The same words may also stand in the history of another entry.
    wordings = {(entry.id, entry.name) for entry in purged.entries}
    names = {(entry.id, entry.name) for entry in versions}

    def is_spared(change: Change) -> bool:
        concerned = ((entry.id, entry.name) for entry in change.before + change.after)
        return change.id not in changes and wordings.isdisjoint(concerned)

    for mount in workspace.latest():
        own = [version for version in versions if version.id.startswith(mount.contents.tag)]
        if not own:
            continue
        history, place = mount.store.history, mount.place
        with (
            workspace.state.writing([place] if os.path.isdir(place.root) else []),
            mount.store.mutex,
        ):
            history.rewrite(list(filter(is_spared, history.changes())))
            mount.store.outside.reset()
            mount.store.clear_litter(again=True)
            for folder in (".history", "archive"):
                for path, _, version in list(lineage.native_versions(mount, folder)):
                    if (version.id, version.name) in names:
                        files.discard(path)
        mount.store.usage.forget(own, mount.contents)
    snapshot.forget_revisions(workspace)
    return purged
