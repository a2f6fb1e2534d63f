"""Reading an entry's history, and going back to an earlier step of it."""

import os
from collections.abc import Iterator
from contextlib import suppress

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.dialects.layered import Layered
from hme_ls.dialects.text import digest, fold_name
from hme_ls.engine import lookup
from hme_ls.engine.lookup import Target
from hme_ls.engine.transaction import Transaction
from hme_ls.engine.workspace import Mount, Workspace
from hme_ls.errors import Refusal
from hme_ls.model import Author, Change, Entry
from hme_ls.storage import files
from hme_ls.storage.history import outline

_PLUGIN = Author("dsh-layered-memory")


def log(workspace: Workspace) -> list[Change]:
    """Every change to the workspace's stores, newest first."""
    changes: dict[str, Change] = {}
    for mount in workspace:
        own = mount.store.history.changes()
        kept = {(e.id, round(change.at * 1000)) for change in own for e in change.before}
        native = (
            c for c in _native_changes(mount) if (c.before[0].id, round(c.at * 1000)) not in kept
        )
        changes |= {change.id: change for change in (*native, *own)}
    return sorted(changes.values(), key=lambda change: change.at)[::-1]


def history(workspace: Workspace, target: Target) -> list[Change]:
    """The changes to one entry, which need not exist any more, newest first."""
    changes = log(workspace)
    return lineage(changes, identify(workspace, target, changes))


def identify(workspace: Workspace, target: Target, changes: list[Change]) -> str:
    """The id that `target` means, now or else in history."""
    past = [entry for change in changes for entry in change.before if target.admits(entry)]
    if target.id:
        found = [entry for entry in past if entry.id == target.id]
    elif target.name:
        found = [entry for entry in past if entry.name == target.name]
    else:
        found = [entry for entry in past if entry.text == (target.old_text or "").strip()]
    try:
        entry = lookup.find(workspace, target)
    except Refusal as refusal:
        if refusal.reason == "no-match" and target.name:
            found = found or [e for e in past if fold_name(e.name or "") == fold_name(target.name)]
        elif refusal.reason == "no-match" and target.old_text:
            found = found or lookup.by_text(past, target.old_text)
        if not found or len({e.id for e in found if e.text != found[0].text} - {found[0].id}) > 0:
            raise
        return found[0].id
    # An exact match in history beats a loose one among the living.
    is_exact = target.id or target.name == entry.name or target.old_text == entry.text
    return found[0].id if found and not is_exact else entry.id


def lineage(changes: list[Change], id: str) -> list[Change]:
    """The changes that lead to or from `id`. A fact has a new id after every edit."""
    by_id: dict[str, list[Change]] = {}
    for change in changes:
        for entry in change.before + change.after:
            by_id.setdefault(entry.id, []).append(change)
    related: set[str] = set()
    waiting = [id]
    while waiting:
        for change in by_id.pop(waiting.pop(), ()):
            related.add(change.id)
            waiting += [entry.id for entry in change.before + change.after]
    return [change for change in changes if change.id in related]


def rollback(transaction: Transaction, target: Target, change_id: str | None = None) -> Entry:
    """Undo the entry's latest change, or go back to before `change_id`. A repeat redoes it."""
    workspace = transaction.workspace
    changes = history(workspace, target)
    for position, change in enumerate(changes):
        is_undoable = change.before or change.action in ("promote", "rollback")
        if change.id == change_id or (
            not change_id and is_undoable and not is_undone(workspace, change)
        ):
            return _undo(transaction, change, changes[:position])
    raise Refusal("no-match", "History holds no earlier version of that entry to go back to.")


def _undo(transaction: Transaction, change: Change, later: list[Change]) -> Entry:
    workspace = transaction.workspace
    for version in change.before + change.after:
        if version.id[:TAG_LENGTH] not in workspace.mounts:
            message = f"That change also concerns {version.path}. Roll it back from that project."
            raise Refusal("no-match", message)
    ids = {entry.id for entry in change.after}
    for step in reversed(later):
        if ids & {entry.id for entry in step.before}:
            ids = ids - {entry.id for entry in step.before} | {entry.id for entry in step.after}
    present = [entry for id in sorted(ids) if (entry := workspace.get(id))]
    present += [
        entry
        for version in change.before
        if (entry := workspace.get(version.id))
        and entry not in present
        and entry.name is not None
        and (entry.name == version.name or change.after)
    ]
    unmatched, restored = list(present), []
    for version in change.before:
        same_store = (e for e in unmatched if e.id[:TAG_LENGTH] == version.id[:TAG_LENGTH])
        if current := next(same_store, None):
            unmatched.remove(current)
        draft = transaction.draft_of(version)
        restored.append(draft.reinstate(version, transaction.current(current) if current else None))
    for entry in unmatched:
        transaction.draft_of(entry).remove(transaction.current(entry))
    transaction.record("rollback", present, restored)
    return min(restored or present or change.after, key=lambda entry: not entry.live)


def is_undone(workspace: Workspace, change: Change) -> bool:
    """Whether things already stand as before the change, as after a crash in the middle of it."""
    results = {entry.id for entry in change.after} - {entry.id for entry in change.before}
    stands = (any(m.contents.has_unchanged(e) for m in workspace) for e in change.before)
    return all(stands) and not any(map(workspace.get, results))


def native_versions(mount: Mount, folder: str) -> Iterator[tuple[str, float, Entry]]:
    """The copies that the `layered` dialect keeps in one of its own folders: path, time, entry."""
    contents = mount.contents
    if isinstance(contents, Layered):
        for name in files.names(contents.file(folder)):
            with suppress(files.Unreadable):
                document = files.read(os.path.join(contents.file(folder), name))
                if document and (version := contents.old_version(document)):
                    yield document.path, *version


def _native_changes(mount: Mount) -> Iterator[Change]:
    for path, at, version in native_versions(mount, ".history"):
        yield Change(digest(path), at, "replace", _PLUGIN, (version,), (outline(version),))
