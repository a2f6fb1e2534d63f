"""Moving entries between tiers and scopes: archive, restore and promote."""

from collections.abc import Mapping

from msgspec.structs import replace

from hme_ls.dialects.table import is_other_layer
from hme_ls.engine.changes.name_conflicts import called, existing_copy, name_taken
from hme_ls.engine.changes.transaction import Transaction
from hme_ls.engine.entries import timeline
from hme_ls.engine.entries.lookup import label
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.errors import InvalidParams
from hme_ls.model import Category, Entry, Tier


def archive(
    transaction: Transaction,
    entry: Entry,
    category: Category = "facts",
    marks: Mapping[str, str] = {},
) -> Entry:
    """`marks` name what takes the entry's place: `promotedTo` or `duplicateOf`."""
    archived = _archived(transaction, entry, category, marks)
    transaction.record("archive", [entry], [archived])
    return archived


def restore(transaction: Transaction, entry: Entry) -> Entry:
    """Bring an entry back to the file that it came from, and to its place there."""
    workspace, draft, current = (
        transaction.workspace,
        transaction.draft_of(entry),
        transaction.current(entry),
    )
    if entry.name is None:
        homes = (mount for mount in workspace if mount.contents.is_home_of(entry))
        home = transaction.draft(next(homes, workspace.mount_of(entry)))
        restored = draft.restore_fact(current, home, _before_archiving(workspace, entry))
    else:
        restored = draft.restore(current)
    transaction.record("restore", [entry], [restored])
    return restored


def promote(
    transaction: Transaction, entry: Entry, to: Mount | None = None, keep: bool = False
) -> Entry:
    """Copy an entry to global scope, or `to` another store, and archive it unless `keep` is set."""
    workspace = transaction.workspace
    target = to or _global_home(workspace, entry)
    if target.store is workspace.mount_of(entry).store or (to is None and entry.scope == "global"):
        raise InvalidParams(f'"{label(entry)}" is already there. Name an entry of the project.')
    if entry.name is None:
        tier: Tier = "core" if entry.live else "archive"
        new = Entry(tier=tier, text=entry.text, category=entry.category, context=entry.context)
        copy = existing_copy(transaction, target, new)
    else:
        new, copy = replace(entry, tier="note", category=None, updated=workspace.now), None
        rivals = [
            m for m in workspace if m is target or m.place.scope == target.place.scope == "global"
        ]
        for note in (note for mount in rivals for note in called(mount.contents, entry.name)):
            if not is_other_layer(note, entry.entry_type):
                raise name_taken(note)
    shared = [copy] if copy and promoters(workspace, copy) else []
    copy = copy or transaction.draft(target).add(new)
    before, after = [], [copy]
    if entry.live and not keep:
        marks = {"promotedTo": f"{target.place.namespace or 'global'}:{entry.name or copy.id}"}
        before.append(entry)
        after.append(_archived(transaction, entry, "facts", marks))
    transaction.record("promote", before, after, shared=shared)
    return copy


def is_superseded(workspace: Workspace, entry: Entry) -> bool:
    """Whether an entry was archived because a promoted copy or a duplicate took its place."""
    if entry.live or entry.name is not None:
        return not entry.live and bool(entry.successor)
    change = timeline.latest_change(workspace, entry)
    return change is not None and any(e.successor for e in change.after if e.id == entry.id)


def promoters(workspace: Workspace, copy: Entry) -> set[str]:
    """The tags of the stores whose promotion of this entry still stands."""
    tags: set[str] = set()
    history = workspace.mount_of(copy).store.history
    for change in history.changes():
        was_there, is_there = (
            copy.id in (e.id for e in side) for side in (change.before, change.after)
        )
        if was_there and not is_there:
            tags = set()
        elif is_there and change.action == "promote":
            tags.update(change.elsewhere)
        elif is_there and change.action == "rollback":
            tags.symmetric_difference_update(change.elsewhere)  # A second one undoes the first.
    return tags


def _global_home(workspace: Workspace, entry: Entry) -> Mount:
    if entry.name is None:
        return workspace.facts("global")
    homes = (m for m in workspace if (m.place.scope, m.place.dialect) == ("global", entry.dialect))
    return next(homes, None) or workspace.notes("global")


def _archived(
    transaction: Transaction, entry: Entry, category: Category, marks: Mapping[str, str]
) -> Entry:
    draft, entry = transaction.draft_of(entry), transaction.current(entry)
    if entry.name is not None:
        return draft.archive(entry, category, marks)
    # Even a fact in an index joins the archive of facts, as it has no file to carry a mark.
    into = transaction.draft(transaction.workspace.facts(entry.scope))
    archived = draft.archive_fact(entry, category, into)
    # A fact's line has no room for marks, so only history keeps them.
    return replace(archived, successor=next(iter(marks.values()), ""))


def _before_archiving(workspace: Workspace, fact: Entry) -> Entry | None:
    """An archived fact as it last stood in its core or index, if history has that."""
    change = timeline.latest_change(workspace, fact)
    if change is None or change.action not in ("archive", "promote"):
        return None
    return next((version for version in change.before if version.live), None)
