"""Purging: the one operation that destroys text, with every copy that we keep of it."""

import os
from collections.abc import Iterator

from hme_ls.engine.changes.transaction import Transaction, check_writable, transact
from hme_ls.engine.conversations import candidates
from hme_ls.engine.entries.lookup import Target
from hme_ls.engine.history import lineage
from hme_ls.engine.history.lineage import Lineage
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.model import Change, Entry
from hme_ls.storage import derived, files


def purge(workspace: Workspace, target: Target) -> Lineage:
    """Destroy an entry, the copies that were made of it, and all of their history."""
    check_writable(workspace)

    def plan(transaction: Transaction) -> Lineage:
        doomed = lineage.trace(transaction.workspace, target)
        for entry in doomed.entries:
            transaction.draft_of(entry).purge(transaction.current(entry))
        return doomed

    purged = transact(workspace, plan)
    for mount in workspace.latest():
        _erase_traces(workspace, mount, purged)
    texts = [entry.text.encode() for entry in purged.entries]
    stores = [mount.store.state_folder for mount in workspace]
    derived.purge(workspace.state, stores, lambda data: any(text in data for text in texts))
    return purged


def _erase_traces(workspace: Workspace, mount: Mount, purged: Lineage) -> None:
    store, place = mount.store, mount.place
    versions = purged.entries + [e for c in purged.changes for e in c.before + c.after]
    versions = [version for version in versions if version.id.startswith(mount.contents.tag)]
    if not versions:
        return
    changes = {change.id for change in purged.changes}
    # The same words may also stand in the history of another entry.
    destroyed = {entry.identity for entry in purged.entries}

    def is_spared(change: Change) -> bool:
        concerned = (entry.identity for entry in change.before + change.after)
        return change.id not in changes and destroyed.isdisjoint(concerned)

    with workspace.state.writing([place] if os.path.isdir(place.root) else []), store.mutex:
        store.history.purge([entry.id for entry in purged.entries], is_spared)
        store.external_edits.reset()
        store.clear_litter(again=True)
        for path in list(_native_copies(mount, versions)):
            files.discard(path)
    store.usage.forget(versions, mount.contents)


def _native_copies(mount: Mount, versions: list[Entry]) -> Iterator[str]:
    """The old versions and the accepted candidates that a layered store keeps as files."""
    names = {version.identity for version in versions}
    for folder in (".history", "archive"):
        for path, _, version in lineage.native_versions(mount, folder):
            if version.identity in names:
                yield path
    sources = {(version.session, version.events) for version in versions if version.events}
    for candidate in candidates.accepted(mount):
        if (candidate.session, candidate.events) in sources:
            yield candidate.path
