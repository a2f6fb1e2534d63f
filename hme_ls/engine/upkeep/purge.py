"""Purging: the one operation that destroys text, with every copy that we keep of it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.engine.changes.transaction import Transaction, check_writable, transact
from hme_ls.engine.conversations import candidates, digests
from hme_ls.engine.entries import timeline
from hme_ls.engine.entries.lookup import Target
from hme_ls.engine.history import lineage
from hme_ls.engine.history.lineage import Lineage
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.engine.upkeep.mentions import Mentions
from hme_ls.engine.upkeep.purge_extent import extent, named
from hme_ls.errors import Refusal
from hme_ls.model import Change, Entry
from hme_ls.storage import derived, files
from hme_ls.storage.history import History
from hme_ls.storage.locks import refusing_failures


def preview(workspace: Workspace, target: Target) -> Lineage:
    """The entries and the changes that `purge` would destroy."""
    everywhere = workspace.with_all_projects(switched_off=True)
    return extent(everywhere, named(workspace, target), _all_histories(everywhere))


def purge(workspace: Workspace, target: Target) -> Lineage:
    """Destroy an entry, the copies that were made of it, and all of their history."""
    check_writable(workspace)
    if not workspace.state.is_writable:
        raise Refusal("read-only", f"{workspace.state.root} is read-only, so copies would remain.")
    meant, everywhere = named(workspace, target), workspace.with_all_projects(switched_off=True)
    histories = _all_histories(everywhere)

    def plan(transaction: Transaction) -> Lineage:
        transaction.keeps_history = False
        doomed = extent(transaction.workspace, meant, histories)
        for entry in doomed.entries:
            transaction.draft_of(entry).purge(transaction.current(entry))
        for version in {v.identity: v for v in doomed.versions if v.name and v.source}.values():
            _clear_remains(transaction, version)
        return doomed

    purged = transact(everywhere, plan)
    with refusing_failures():
        mentions = Mentions(purged, digests.sessions_shown(workspace.state, purged.versions))
        _erase_copies(everywhere.latest(), histories, purged, mentions)
    for mount in everywhere:
        mount.indexer.save_vectors()
    return purged


def _all_histories(everywhere: Workspace) -> list[History]:
    """Those of every known project, and of the stores that no project leads to any more."""
    state, histories = everywhere.state, timeline.histories(everywhere)
    for key in sorted({*files.names(state.path("stores"))} - {h.key for h in histories}):
        histories.append(History(state, key, os.sep, key[:TAG_LENGTH]))
        with suppress(OSError):
            histories[-1].take_in_older_format()
    return histories


def _clear_remains(transaction: Transaction, note: Entry) -> None:
    """A note that was deleted by hand leaves its line in the index, and perhaps other records.

    Putting it back and purging it takes them away, as each dialect knows its own.
    """
    mount = transaction.workspace.mounts.get(note.id[:TAG_LENGTH])
    if (
        mount
        and note.id not in mount.contents.entries
        and mount.contents.index in mount.contents.documents
    ):
        draft = transaction.draft(mount)
        with suppress(Refusal):
            draft.purge(draft.reinstate(note, None))


def _erase_copies(
    everywhere: Workspace, histories: Sequence[History], purged: Lineage, mentions: Mentions
) -> None:
    state, versions = everywhere.state, purged.versions
    change_ids = {change.id for change in purged.changes}
    destroyed = {entry.identity for entry in purged.entries}
    texts = {version.text for version in versions}

    def is_doomed(change: Change) -> bool:
        concerned = change.before + change.after
        is_quoting = any(e.name is None and mentions.is_pointer(e.source) for e in concerned)
        return (
            change.id in change_ids or is_quoting or any(e.identity in destroyed for e in concerned)
        )

    def is_stranded_copy(entry: Entry) -> bool:
        return entry.text in texts and not lineage.present(everywhere, entry)

    tags, affected = {version.id[:TAG_LENGTH] for version in versions}, []
    for history in histories:
        has_words = any(history.has_words(v.text) for v in versions if v.text and not v.source)
        if history.tag in tags or has_words or any(map(history.holds, versions)):
            history.erase(is_doomed, is_stranded_copy, mentions.is_told_in)
            affected.append(history.state_folder)
        derived.discard_mentions(
            os.path.join(history.state_folder, "pending"), mentions.is_quoted_in
        )
    for mount in everywhere:
        own = [version for version in versions if version.id.startswith(mount.contents.tag)]
        if own:
            _erase_in_store(everywhere, mount, own, mentions)
    derived.purge(state, affected, mentions.is_hinted_at_in)
    derived.discard_mentions(state.path("journal"), mentions.is_quoted_in)


def _erase_in_store(
    workspace: Workspace, mount: Mount, versions: list[Entry], mentions: Mentions
) -> None:
    if os.path.isdir(mount.place.root):
        with workspace.state.writing([mount.place]):
            mount.store.clear_litter()
            copies = list(_copies_in_store(mount, versions))
            _erase_records(mount, versions, copies)
            for path in copies:
                files.discard(path)
            if folder := mount.contents.candidates_folder:
                derived.discard_mentions(folder, mentions.is_quoted_in)
    mount.store.usage.forget(versions, mount.contents)


def _erase_records(mount: Mount, versions: list[Entry], copies: list[str]) -> None:
    """What a dialect's own history keeps about a note apart from its text, such as evidence."""
    folder = mount.contents.history_folder
    if folder is None:
        return
    for name in files.names(folder):
        with suppress(files.Unreadable):
            if document := files.read(os.path.join(folder, name), mount.place.fence):
                text = mount.contents.without_records(document, versions, copies)
                if text is None:
                    files.discard(document.path)
                elif text != document.text:
                    files.write(document.path, text.encode())


def _copies_in_store(mount: Mount, versions: list[Entry]) -> Iterator[str]:
    """The old versions and the accepted candidates that a dialect keeps as files."""
    identities = {version.identity for version in versions}
    for folder in mount.contents.version_folders:
        for path, _, version in timeline.foreign_versions(mount, folder):
            if version.identity in identities:
                yield path
    sources = {(version.session, version.events) for version in versions if version.events}
    for candidate in candidates.accepted(mount):
        if (candidate.session, candidate.events) in sources:
            yield candidate.path
