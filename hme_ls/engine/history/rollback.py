"""Going back to an earlier step of an entry's history."""

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.engine.changes import move
from hme_ls.engine.changes.transaction import Transaction
from hme_ls.engine.entries.lookup import Target
from hme_ls.engine.history import lineage
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import Refusal
from hme_ls.model import Change, Entry


def rollback(transaction: Transaction, target: Target, change_id: str | None = None) -> Entry:
    """Undo the entry's latest change, or go back to before `change_id`. A repeat redoes it."""
    workspace = transaction.workspace
    entries, changes = lineage.trace(workspace, target)
    for position, change in enumerate(changes):
        is_undoable = change.before or change.action in ("promote", "rollback")
        is_undoable = is_undoable and any(map(target.admits, change.before + change.after))
        if change.id == change_id or (
            not change_id and is_undoable and not is_undone(workspace, change)
        ):
            return _undo(transaction, change, changes[:position])
    # Other programs archive a note without leaving any history.
    for note in entries if not change_id else ():
        if note.name is not None and not note.live:
            return move.restore(transaction, note)
    raise Refusal("no-match", "History holds no earlier version of that entry to go back to.")


def is_undone(workspace: Workspace, change: Change) -> bool:
    """Whether things already stand as before the change, as after a crash in the middle of it."""
    results = {entry.id for entry in change.after} - {entry.id for entry in change.before}
    stands = (any(m.contents.has_unchanged(e) for m in workspace) for e in change.before)
    return all(stands) and not any(map(workspace.get, results))


def _undo(transaction: Transaction, change: Change, later: list[Change]) -> Entry:
    for version in change.before + change.after:
        if version.id[:TAG_LENGTH] not in transaction.workspace.mounts:
            message = f"That change also concerns {version.path}. Roll it back from that project."
            raise Refusal("no-match", message)
    undone = _outcome(transaction.workspace, change, later)
    unmatched, restored = list(undone), []
    for version in change.before:
        same_store = (e for e in unmatched if e.id[:TAG_LENGTH] == version.id[:TAG_LENGTH])
        if current := next(same_store, None):
            unmatched.remove(current)
        draft = transaction.draft_of(version)
        restored.append(draft.reinstate(version, transaction.current(current) if current else None))
    for entry in unmatched:
        kept = transaction.draft_of(entry).remove(transaction.current(entry))
        undone[undone.index(entry)] = kept
    transaction.record("rollback", undone, restored)
    return min(restored or undone or change.after, key=lambda entry: not entry.live)


def _outcome(workspace: Workspace, change: Change, later: list[Change]) -> list[Entry]:
    """The entries that a change has led to, through the changes that came after it."""
    results = {entry.identity: entry for entry in change.after}
    for step in reversed(later):
        if [entry for entry in step.before if results.pop(entry.identity, None)]:
            results |= {entry.identity: entry for entry in step.after}
    # A note that was removed may have been written again.
    results |= {entry.identity: entry for entry in change.before if entry.name is not None}
    return [entry for version in results.values() if (entry := lineage.present(workspace, version))]
