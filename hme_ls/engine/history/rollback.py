"""Going back to an earlier step of an entry's history."""

from typing import NamedTuple

from hme_ls.dialects.contents import TAG_LENGTH, stem
from hme_ls.engine.changes import move, rename
from hme_ls.engine.changes.transaction import Transaction
from hme_ls.engine.entries.lookup import Target, label
from hme_ls.engine.entries.timeline import is_undone
from hme_ls.engine.history import lineage, losses, lost_files
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import Refusal
from hme_ls.model import Change, Entry
from hme_ls.storage.history.external_edits import OUTSIDE
from hme_ls.text import credentials

_MOST_LISTED = 10


class _Undoing(NamedTuple):
    change: Change
    outcome: list[Entry]
    """The entries that the change has led to, as they are now."""
    later: list[Change]
    """The changes since then that made them so, newest first."""


def rollback(
    transaction: Transaction,
    target: Target,
    change_id: str | None = None,
    *,
    undo_later: bool = False,
) -> Entry:
    """Undo the entry's latest change, or go back to before `change_id`. A repeat redoes it.

    Naming a change asks for the text from before it. If later changes would go for another reason,
    as when the entry itself would vanish, `undo_later` must allow it.
    """
    undoing = _choose(transaction.workspace, target, change_id)
    if isinstance(undoing, Entry):
        return move.restore(transaction, undoing)
    if undoing.later and not undo_later and not (change_id and undoing.change.before):
        raise _refusal(undoing.later)
    return _undo(transaction, undoing)


def rollback_lost(transaction: Transaction, change_id: str | None = None) -> list[Entry]:
    """Undo all of the latest loss to another program, or of the one with `change_id`."""
    workspace = transaction.workspace
    transaction.keeps_caps = False
    loss = losses.latest(workspace, change_id)
    for tag, mount in workspace.mounts.items():
        if own := [change for change in loss if change.before[0].id.startswith(tag)]:
            lost_files.put_back(transaction, mount, own)
    return [_undo_loss(transaction, change) for change in loss]


def later_changes(workspace: Workspace, target: Target, change_id: str | None) -> list[Change]:
    """What else the same `rollback` would undo, newest first."""
    undoing = _choose(workspace, target, change_id)
    return [] if isinstance(undoing, Entry) else undoing.later


def _choose(workspace: Workspace, target: Target, change_id: str | None) -> _Undoing | Entry:
    """What to undo, or else a note that another program archived without leaving any history."""
    entries, changes = lineage.trace(workspace, target, strictly=not change_id)
    if change_id:
        chosen = [change for change in changes if change.id == change_id]
    else:
        chosen = [change for change in changes if _is_undoable(workspace, target, change)]
    for change in (change for change in chosen if not change.elsewhere):
        since = [step for step in changes[: changes.index(change)] if not step.elsewhere]
        undoing = _undoing(workspace, change, since, is_named=bool(change_id))
        # Another note may have taken the name that this one had.
        own = [entry for entry in undoing.outcome if entry.name is None or entry in entries]
        return undoing._replace(outcome=own)
    if chosen:
        message = "That change also concerns another project. Roll it back from there."
        raise Refusal("no-match", message)
    for note in entries:
        if not change_id and note.name is not None and not note.live:
            return note
    raise Refusal("no-match", "History holds no earlier version of that entry to go back to.")


def _is_undoable(workspace: Workspace, target: Target, change: Change) -> bool:
    has_earlier_state = bool(change.before) or change.action in ("promote", "rollback")
    is_in_scope = any(map(target.admits, change.before + change.after))
    return has_earlier_state and is_in_scope and not is_undone(workspace, change)


def _undoing(
    workspace: Workspace, change: Change, since: list[Change], *, is_named: bool
) -> _Undoing:
    results = {entry.identity: entry for entry in change.after}
    # A note that was removed may have been written again.
    results |= {entry.identity: entry for entry in change.before if entry.name is not None}
    if change.action == "promote" and not is_named:
        for identity in _edited_copies(change, since):
            del results[identity]
    later: list[Change] = []
    for step in reversed(since):
        if any(entry.identity in results for entry in step.before + step.after):
            later.insert(0, step)
            if not is_undone(workspace, step):
                for fact in (entry for entry in step.before if entry.name is None):
                    results.pop(fact.identity, None)
            results |= {entry.identity: entry for entry in step.after}
    outcome = filter(None, (lineage.present(workspace, entry) for entry in results.values()))
    has_effect = any(not is_undone(workspace, step) for step in later)
    return _Undoing(change, list(outcome), later if has_effect else [])


def _edited_copies(promotion: Change, since: list[Change]) -> set[tuple[str, str | None]]:
    """A promoted copy that has been changed since has a life of its own."""
    sources = {entry.id[:TAG_LENGTH] for entry in promotion.before}
    copies = {entry.identity for entry in promotion.after if entry.id[:TAG_LENGTH] not in sources}
    return copies & {entry.identity for step in since for entry in step.before}


def _undo(transaction: Transaction, undoing: _Undoing) -> Entry:
    change, unmatched = undoing.change, list(undoing.outcome)
    undone: list[Entry] = []
    restored: list[Entry] = []
    shared: list[Entry] = []
    for version in change.before:
        same_store = (e for e in unmatched if e.id[:TAG_LENGTH] == version.id[:TAG_LENGTH])
        if current := next(same_store, None):
            unmatched.remove(current)
            undone.append(current)
        restored.append(_reinstate(transaction, change, version, current))
    for entry in unmatched:
        if change.action in ("promote", "rollback") and _is_promoted_elsewhere(transaction, entry):
            undone.append(entry)
            shared.append(entry)
        else:
            undone.append(transaction.draft_of(entry).remove(transaction.current(entry)))
    transaction.record("rollback", undone, restored + shared)
    return min(restored or undone or change.after, key=lambda entry: not entry.live)


def _undo_loss(transaction: Transaction, change: Change) -> Entry:
    """Record an entry that came back with its file, or else bring it back by itself."""
    [version], draft = change.before, transaction.draft_of(change.before[0])
    outcome = _undoing(transaction.workspace, change, [], is_named=True).outcome
    drafted = (draft.entries.get(entry.id) for entry in (*outcome, version))
    current = next((e for e in drafted if e and (outcome or e.name == version.name)), None)
    if current is None or current.id != version.id or not draft.has_unchanged(version):
        current = _reinstate(transaction, change, version, current)
    transaction.record("rollback", outcome, [current])
    return current


def _reinstate(
    transaction: Transaction, change: Change, version: Entry, current: Entry | None
) -> Entry:
    current = current and transaction.current(current)
    if current and version.name and _needs_renaming(change, version, current):
        taken = transaction.draft_of(version).documents
        is_free = version.path == current.path or version.path not in taken
        path = version.path if is_free else None
        current = rename.move_note(transaction, current, version.name, path)
    entry = transaction.draft_of(version).reinstate(version, current)
    transaction.recreate_as(version, entry.path)
    return entry


def _needs_renaming(change: Change, version: Entry, current: Entry) -> bool:
    """Not if another program only dropped the note's `name`: links to its file go on holding."""
    has_lost_name = change.author == OUTSIDE and current.name == stem(current.path)
    return version.path != current.path or (version.name != current.name and not has_lost_name)


def _is_promoted_elsewhere(transaction: Transaction, copy: Entry) -> bool:
    workspace = transaction.workspace
    return not move.promoters(workspace, copy) <= workspace.mounts.keys()


def _refusal(later: list[Change]) -> Refusal:
    def described(change: Change) -> str:
        entry = (change.after or change.before)[0]
        text = "" if entry.name is None else f": {credentials.preview(entry.text, 120)}"
        return f"\n- {change.action} by {change.author.name} ({change.id}): {label(entry)}{text}"

    listed = "".join(map(described, later[:_MOST_LISTED]))
    message = f"Nothing was rolled back, as that would also undo these later changes:{listed}"
    return Refusal("later-changes", message, changes=[change.id for change in later])
