"""Moving entries, and their history."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from hme_ls.api.citations import brief
from hme_ls.api.service import Client
from hme_ls.api.shapes import Entry, EntryParams, EntryResult, Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.api.writing import entry_result
from hme_ls.engine.changes import move, rename
from hme_ls.engine.changes.transaction import Transaction, planned, transact
from hme_ls.engine.entries import lookup, timeline
from hme_ls.engine.history import lineage, rollback
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.engine.upkeep import purge
from hme_ls.errors import InvalidParams
from hme_ls.model import Action, Category
from hme_ls.model import Change as StoredChange
from hme_ls.model import Entry as StoredEntry
from hme_ls.storage.history import outline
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


class RenameParams(EntryParams, kw_only=True):
    to: Annotated[str, doc("The new name.")]


@method("memory/rename", name="draft", to="ship")
def rename_note(client: Client, params: RenameParams) -> EntryResult:
    """Rename a note with its file, its pointer and every link to it, as one change."""

    def plan(transaction: Transaction) -> StoredEntry:
        note = lookup.find(transaction.workspace, params.target)
        return rename.apply(transaction, note, params.to)

    return _moved(client.workspace(params).refreshed(thorough=True), plan)


class HistoryParams(EntryParams, kw_only=True):
    limit: Annotated[int, doc("", ge=1)] = 50
    query: Annotated[str, doc("Only changes whose old or new text has all these words.")] = ""
    before: Annotated[str | None, doc("Only changes older than this one: the next page.")] = None
    change: Annotated[str | None, doc("Only this change, with `after` in full.")] = None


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
    after: Annotated[list[Entry], doc("Cut to 200 characters, unless `change` asks for it.")]

    @classmethod
    def of(cls, change: StoredChange, *, in_full: bool = False) -> "Change":
        return cls(
            id=change.id,
            at=to_iso(change.at),
            action=change.action,
            author=change.author.name,
            session=change.author.session,
            before=[
                Version.of(old, source=old.source, pointer=old.pointer) for old in change.before
            ],
            after=[Entry.of(new if in_full else outline(new)) for new in change.after],
        )


class HistoryResult(Shape, kw_only=True):
    changes: Annotated[list[Change], doc("Newest first.")]
    more: Annotated[bool, doc("There are older ones.")]


@method("memory/history", repeatable=True, name="deploy")
def history(client: Client, params: HistoryParams) -> HistoryResult:
    """Who changed what and when: for one entry, even a removed one, or with none named for all."""
    workspace = client.workspace(params)
    if params.target.asked:
        changes = lineage.trace(workspace, params.target).changes
    else:
        is_filtered = params.scope or params.query or params.before or params.change
        changes = timeline.log(workspace, None if is_filtered else params.limit + 1)
        changes = [c for c in changes if any(map(params.target.admits, c.before + c.after))]
    if params.before:
        ids = [change.id for change in changes]
        if params.before not in ids:
            raise InvalidParams("`before` names no change in this history.")
        changes = changes[ids.index(params.before) + 1 :]
    if params.query:
        changes = timeline.mentioning(changes, params.query)
    if params.change:
        changes = [change for change in changes if change.id == params.change]
    page = [Change.of(change, in_full=bool(params.change)) for change in changes[: params.limit]]
    return HistoryResult(changes=page, more=len(changes) > params.limit)


class RollbackParams(EntryParams, kw_only=True):
    change: Annotated[str | None, doc("Go back to before this change. Default: the latest.")] = None
    preview: Annotated[bool, doc("Only say what the entry would be, and what else would go.")] = (
        False
    )
    undo_later: Annotated[bool, doc("Go ahead after the refusal `later-changes`.")] = False


class RollbackResult(EntryResult, kw_only=True):
    later: Annotated[list[Change], doc("The later changes that are undone too, newest first.")]


@method("memory/rollback", repeatable=lambda params: params.preview, name="deploy")
def roll_back(client: Client, params: RollbackParams) -> RollbackResult:
    """Undo an entry's latest change. That is a change too, so a second rollback undoes it.

    Going back to before `change` undoes the later ones too. Any other rollback that would undo
    later changes, such as that of an `add`, is refused with a list of them.
    """
    workspace, target = client.workspace(params).refreshed(thorough=True), params.target

    def plan(transaction: Transaction) -> tuple[StoredEntry, list[StoredChange]]:
        undo_later = params.undo_later or params.preview
        entry = rollback.rollback(transaction, target, params.change, undo_later=undo_later)
        return entry, rollback.later_changes(transaction.workspace, target, params.change)

    entry, later = planned(workspace, plan)[1] if params.preview else transact(workspace, plan)
    gauges = workspace.latest().gauges(entry)
    return RollbackResult(entry=Entry.of(entry), gauges=gauges, later=list(map(Change.of, later)))


class RollbackLostParams(Params, kw_only=True):
    change: Annotated[str | None, doc("One change of the loss. Default: the latest loss.")] = None


class RollbackLostResult(Shape, kw_only=True):
    entries: Annotated[list[Entry], doc("Those that are back. Texts are cut short.")]


@method("memory/rollbackLost")
def roll_back_lost(client: Client, params: RollbackLostParams) -> RollbackLostResult:
    """Bring back all that another program, such as `git clean`, took in one go.

    An entry that has been changed or written anew since stays as it is.
    """
    workspace = client.workspace(params).refreshed(thorough=True)
    entries = transact(workspace, partial(rollback.rollback_lost, change_id=params.change))
    return RollbackLostResult(entries=list(map(brief, entries)))


class PurgeParams(EntryParams, kw_only=True):
    preview: Annotated[bool, doc("Only say what would be destroyed.")] = False


class PurgeResult(Shape, kw_only=True):
    entries: list[Entry]
    changes: list[Change]


@method("memory/purge", name="deploy", preview=True)
def destroy(client: Client, params: PurgeParams) -> PurgeResult:
    """Destroy an entry, its promoted copy and all of their history. Never offer this to a model."""
    act = purge.preview if params.preview else purge.purge
    entries, changes = act(client.workspace(params).refreshed(thorough=True), params.target)
    return PurgeResult(entries=list(map(Entry.of, entries)), changes=list(map(Change.of, changes)))


def _moved(workspace: Workspace, plan: Callable[[Transaction], StoredEntry]) -> EntryResult:
    return entry_result(workspace, transact(workspace, plan))
