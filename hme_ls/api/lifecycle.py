"""Moving entries, and their history."""

from collections.abc import Callable
from typing import Annotated

from hme_ls.api.service import Client
from hme_ls.api.shapes import Entry, EntryParams, EntryResult, Shape, doc
from hme_ls.api.table import method
from hme_ls.api.writing import entry_result
from hme_ls.engine.changes import move
from hme_ls.engine.changes.transaction import Transaction, transact
from hme_ls.engine.entries import lookup
from hme_ls.engine.history import lineage, purge, rollback
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Action, Category
from hme_ls.model import Change as StoredChange
from hme_ls.model import Entry as StoredEntry
from hme_ls.text.times import to_iso


class MoveParams(EntryParams, kw_only=True):
    category: Category = "facts"


@method("archive/move", oldText="pytest -q", category="methods")
def archive(client: Client, params: MoveParams) -> EntryResult:
    """Move a core fact or a note to the archive, where only `recall` finds it."""

    def plan(transaction: Transaction) -> StoredEntry:
        entry = lookup.find(transaction.workspace, params.target, lookup.LIVE)
        return move.archive(transaction, entry, params.category)

    return _moved(client.workspace(params), plan)


@method("archive/restore", oldText="pytest -q")
def restore(client: Client, params: EntryParams) -> EntryResult:
    """Bring a fact back to the core, if it fits, or a note back to its index."""

    def plan(transaction: Transaction) -> StoredEntry:
        entry = lookup.find(transaction.workspace, params.target, ["archive"])
        return move.restore(transaction, entry)

    return _moved(client.workspace(params), plan)


class PromoteParams(EntryParams, kw_only=True):
    to_namespace: Annotated[str | None, doc("A layered namespace, in place of global scope.")] = (
        None
    )
    archive_source: bool = True


@method("memory/promote", name="deploy")
def promote(client: Client, params: PromoteParams) -> EntryResult:
    """Copy a project entry to global scope, and archive the source. Returns the copy."""
    source = client.workspace(params)
    place = source.layout.namespaces.place(params.to_namespace or "default")
    is_global = place.scope == "global"

    def plan(transaction: Transaction) -> StoredEntry:
        workspace = transaction.workspace
        entry = lookup.find(workspace.among(source), params.target._replace(scope=scope))
        to = None if is_global else workspace.mount_at(place)
        return move.promote(transaction, entry, to, keep=not params.archive_source)

    scope = params.scope or ("project" if is_global and not params.id else None)
    return _moved(source if is_global else source.including(place, "asked for by name"), plan)


class HistoryParams(EntryParams, kw_only=True):
    limit: Annotated[int, doc("", ge=1)] = 50


class Version(Entry, kw_only=True):
    source: Annotated[str, doc("The entry as its file held it.")]
    pointer: Annotated[str, doc("A note's line in its index.")] = ""


class Change(Shape, kw_only=True):
    id: str
    at: str
    action: Action
    author: Annotated[str, doc("A client's name, or `outside` for any other program.")]
    session: str | None
    before: list[Version]
    after: Annotated[list[Entry], doc("Their texts are cut to 200 characters.")]

    @classmethod
    def of(cls, change: StoredChange) -> "Change":
        return cls(
            id=change.id,
            at=to_iso(change.at),
            action=change.action,
            author=change.author.name,
            session=change.author.session,
            before=[
                Version.of(old, source=old.source, pointer=old.pointer) for old in change.before
            ],
            after=list(map(Entry.of, change.after)),
        )


class HistoryResult(Shape, kw_only=True):
    changes: Annotated[list[Change], doc("Newest first.")]


@method("memory/history", repeatable=True, name="deploy")
def history(client: Client, params: HistoryParams) -> HistoryResult:
    """Who changed what and when: for one entry, even a removed one, or with none named for all."""
    workspace = client.workspace(params)
    is_named = params.target.asked
    changes = (
        lineage.trace(workspace, params.target).changes if is_named else lineage.log(workspace)
    )
    return HistoryResult(changes=list(map(Change.of, changes[: params.limit])))


class RollbackParams(EntryParams, kw_only=True):
    change: Annotated[str | None, doc("Go back to before this change. Default: the latest.")] = None


@method("memory/rollback", name="deploy")
def roll_back(client: Client, params: RollbackParams) -> EntryResult:
    """Undo an entry's latest change. That is a change too, so a second rollback undoes it."""
    workspace = client.workspace(params).refreshed(thorough=True)
    return _moved(workspace, lambda change: rollback.rollback(change, params.target, params.change))


class PurgeParams(EntryParams, kw_only=True):
    preview: Annotated[bool, doc("Only say what would be destroyed.")] = False


class PurgeResult(Shape, kw_only=True):
    entries: list[Entry]
    changes: list[Change]


@method("memory/purge", name="deploy", preview=True)
def destroy(client: Client, params: PurgeParams) -> PurgeResult:
    """Destroy an entry, its promoted copy and all of their history. Never offer this to a model."""
    act = lineage.trace if params.preview else purge.purge
    entries, changes = act(client.workspace(params), params.target)
    return PurgeResult(entries=list(map(Entry.of, entries)), changes=list(map(Change.of, changes)))


def _moved(workspace: Workspace, plan: Callable[[Transaction], StoredEntry]) -> EntryResult:
    return entry_result(workspace, transact(workspace, plan))
