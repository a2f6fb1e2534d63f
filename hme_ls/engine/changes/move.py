"""Moving entries between tiers and scopes: archive, restore and promote."""

from collections.abc import Mapping

from msgspec.structs import replace

from hme_ls.engine.changes.name_conflicts import is_other_layer, name_taken, twin
from hme_ls.engine.changes.transaction import Transaction
from hme_ls.engine.entries.lookup import is_called, label
from hme_ls.engine.stores.workspace import Mount
from hme_ls.errors import InvalidParams
from hme_ls.model import Category, Entry


def archive(
    transaction: Transaction,
    entry: Entry,
    category: Category = "facts",
    marks: Mapping[str, str] = {},
) -> Entry:
    archived = _archived(transaction, entry, category, marks)
    transaction.record("archive", [entry], [archived])
    return archived


def restore(transaction: Transaction, entry: Entry) -> Entry:
    restored = transaction.draft_of(entry).restore(transaction.current(entry))
    transaction.record("restore", [entry], [restored])
    return restored


def promote(
    transaction: Transaction, entry: Entry, to: Mount | None = None, keep: bool = False
) -> Entry:
    """Copy an entry to global scope, or `to` another store, and archive it unless `keep` is set."""
    workspace = transaction.workspace
    target = to or _global_home(transaction, entry)
    if target.store is workspace.mount_of(entry).store or (to is None and entry.scope == "global"):
        raise InvalidParams(f'"{label(entry)}" is already there. Name an entry of the project.')
    if entry.name is None:
        new = Entry(
            tier="core" if entry.live else "archive", text=entry.text, category=entry.category
        )
        copy = twin(transaction, target, new)
    else:
        new, copy = replace(entry, tier="note", category=None, updated=workspace.now), None
        rivals = [
            m for m in workspace if m is target or m.place.scope == target.place.scope == "global"
        ]
        for note in (note for mount in rivals for note in mount.contents.namesakes(entry.name)):
            if is_called(workspace, note, entry.name) and not is_other_layer(note, entry):
                raise name_taken(note)
    copy = copy or transaction.draft(target).add(new)
    before, after = [], [copy]
    if entry.live and not keep:
        marks = {"promotedTo": f"{target.place.namespace or 'global'}:{entry.name}"}
        before.append(entry)
        after.append(_archived(transaction, entry, "facts", marks))
    transaction.record("promote", before, after)
    return copy


def _global_home(transaction: Transaction, entry: Entry) -> Mount:
    workspace = transaction.workspace
    if entry.name is None:
        return workspace.facts("global")
    homes = (m for m in workspace if (m.place.scope, m.place.dialect) == ("global", entry.dialect))
    return next(homes, None) or workspace.notes("global")


def _archived(
    transaction: Transaction, entry: Entry, category: Category, marks: Mapping[str, str]
) -> Entry:
    draft, entry = transaction.draft_of(entry), transaction.current(entry)
    if entry.name is not None or entry.dialect == "hme":
        return draft.archive(entry, category, marks)
    # A fact written in an index has no file to carry a mark, so it joins the one-line archive.
    mount = transaction.workspace.facts(entry.scope)
    new = Entry(tier="archive", text=entry.text, category=category)
    archived = twin(transaction, mount, new) or transaction.draft(mount).add(new)
    draft.remove(entry)
    return archived
