"""Writing memory."""

from typing import Annotated, Literal

from hme_ls.api.service import Client
from hme_ls.api.shapes import Entry, EntryParams, EntryResult, doc
from hme_ls.api.table import method
from hme_ls.engine.changes import write
from hme_ls.engine.changes.transaction import Transaction, transact
from hme_ls.engine.entries import lookup
from hme_ls.engine.retrieval import recall
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import InvalidParams
from hme_ls.model import Category, Scope, Tier
from hme_ls.model import Entry as StoredEntry


class WriteParams(EntryParams, kw_only=True):
    tier: Tier
    action: Annotated[
        Literal["add", "replace", "remove", "save"],
        doc("`save` adds a note, or replaces the one with exactly that name."),
    ] = "add"
    scope: Annotated[Scope | None, doc("Default: `project`. An `id` needs none.")] = None
    content: Annotated[str, doc("Outside notes, line breaks become spaces.")] = ""
    category: Annotated[Category | None, doc("For the archive. Default: `facts`.")] = None
    evidence: Annotated[str | None, doc("How it was verified. A note must have some.")] = None
    description: Annotated[str | None, doc("A note's hook. Default: its first line.")] = None
    related: Annotated[list[str] | None, doc("Names of other notes. `[]` clears them.")] = None
    demote: Annotated[
        tuple[str, ...], doc("`oldText` of core facts to archive in the same step.")
    ] = ()


class WriteResult(EntryResult, kw_only=True):
    changed: Annotated[bool, doc("False if memory already said this.")]
    replaced: Annotated[Entry | None, doc("What `replace` or `remove` took away.")]
    demoted: list[Entry]
    near_duplicate: Annotated[Entry | None, doc("An entry that says nearly the same.")]


@method(
    "memory/write",
    repeatable=lambda params: params.action == "add",
    tier="core",
    content="Tests run with pytest -q",
)
def write_entry(client: Client, params: WriteParams) -> WriteResult:
    """Add, replace or remove an entry. The reply comes once the change is durable.

    `add` never overwrites, and repeating it is safe. `replace` replaces the whole text and keeps
    the fields that are left out.
    """
    workspace, tier, scope = client.workspace(params), params.tier, params.scope or "project"
    content = write.Content(
        text=params.content,
        name=params.name,
        category=params.category,
        evidence=params.evidence,
        description=params.description,
        related=params.related,
        entry_type=params.entry_type,
    )
    if params.demote and (tier != "core" or params.action == "remove"):
        raise InvalidParams("`demote` makes room in the core, so it goes with writing a core fact.")
    if params.action == "save" and tier != "note":
        raise InvalidParams("`action` `save` is for notes. Use `add` or `replace` for a fact.")

    def plan(transaction: Transaction) -> tuple[write.Written, list[StoredEntry]]:
        if params.action == "save":
            return write.save_note(transaction, scope, content), []
        if params.action == "add":
            written = write.add(transaction, tier, scope, content)
        else:
            # A name still means its note after that has been archived.
            tiers: list[Tier] = [tier, "archive"] if params.name and tier == "note" else [tier]
            target = params.target._replace(scope=params.scope or _default_scope(workspace, tier))
            old = lookup.find(transaction.workspace, target, tiers)
            if params.action == "remove":
                return write.remove(transaction, old), []
            written = write.replace(transaction, old, content, tier)
        return write.demote(transaction, written, params.demote)

    written, demoted = transact(workspace, plan)
    workspace = workspace.latest()
    similar = recall.near_duplicate(workspace, written.entry) if params.action != "remove" else None
    result = entry_result(workspace, written.entry)
    return WriteResult(
        entry=result.entry,
        gauges=result.gauges,
        changed=written.is_changed,
        replaced=Entry.of(written.replaced) if written.replaced else None,
        demoted=list(map(Entry.of, demoted)),
        near_duplicate=Entry.of(similar) if similar else None,
    )


def _default_scope(workspace: Workspace, tier: Tier) -> Scope | None:
    """The project, unless its own notes are kept in global scope: then both, project first."""
    scope = workspace.nearest_scope
    return None if tier == "note" and workspace.notes(scope).place.scope != scope else scope


def entry_result(workspace: Workspace, entry: StoredEntry) -> EntryResult:
    return EntryResult(entry=Entry.of(entry), gauges=workspace.latest().gauges(entry))
