"""Writing memory."""

from typing import Annotated, Literal

from msgspec.structs import replace

from hme_ls.api.service import Client
from hme_ls.api.shapes import Entry, EntryParams, EntryResult, doc
from hme_ls.api.table import method
from hme_ls.engine.changes import write
from hme_ls.engine.changes.transaction import Transaction, transact
from hme_ls.engine.entries import lookup
from hme_ls.engine.retrieval.closest import Neighbours, neighbours
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import InvalidParams
from hme_ls.model import Category, Scope, Tier
from hme_ls.model import Entry as StoredEntry

AllowSecret = Annotated[
    bool, doc("Store text that looks like a credential. Only a person may ask for this.")
]


class WriteParams(EntryParams, kw_only=True):
    tier: Tier
    action: Annotated[
        Literal["add", "replace", "remove", "save"],
        doc("`save` adds a note, or replaces the one with that name in any spelling."),
    ] = "add"
    scope: Annotated[Scope | None, doc("Default: `project`. An `id` needs none.")] = None
    content: Annotated[str, doc("Outside notes, line breaks become spaces.")] = ""
    category: Annotated[Category | None, doc("For the archive. Default: `facts`.")] = None
    evidence: Annotated[str | None, doc("How it was verified. A new note must have some.")] = None
    description: Annotated[str | None, doc("A note's hook. Default: its first line.")] = None
    related: Annotated[list[str] | None, doc("Names of other notes. `[]` clears them.")] = None
    demote: Annotated[
        tuple[str, ...], doc("`oldText` of core facts to archive in the same step.")
    ] = ()
    allow_secret: AllowSecret = False


class WriteResult(EntryResult, kw_only=True):
    changed: Annotated[bool, doc("False if memory already said this.")]
    replaced: Annotated[Entry | None, doc("What `replace` or `remove` took away.")]
    demoted: list[Entry]
    near_duplicate: Annotated[Entry | None, doc("An entry that says nearly the same.")]
    closest: Annotated[
        list[Entry], doc("Up to three other entries that may say the same or the opposite.")
    ]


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
        allow_secret=params.allow_secret,
    )
    if params.demote and (tier != "core" or params.action == "remove"):
        raise InvalidParams("Demoting makes room in the core, so it goes with writing a core fact.")
    if params.action == "save" and tier != "note":
        raise InvalidParams("`action` `save` is for notes. Use `add` or `replace` for a fact.")

    def plan(transaction: Transaction) -> tuple[write.Written, list[StoredEntry]]:
        if params.action == "save":
            return write.save_note(transaction, scope, content), []
        if params.action == "add":
            written = write.add(transaction, tier, scope, content)
        else:
            # A name still means its note after that has been archived.
            target = params.target._replace(scope=params.scope or _default_scope(workspace, tier))
            is_name = lookup.interpret(transaction.workspace, target).name is not None
            tiers: list[Tier] = [tier, "archive"] if is_name and tier == "note" else [tier]
            old = lookup.find(transaction.workspace, target, tiers)
            if params.action == "remove":
                return write.remove(transaction, old), []
            written = write.replace(transaction, old, content, tier)
        return write.demote(transaction, written, params.demote)

    written, demoted = transact(workspace, plan)
    return _write_result(workspace, written, demoted, is_removal=params.action == "remove")


class EditParams(EntryParams, kw_only=True):
    find: Annotated[str | None, doc("A stretch that the entry's text has exactly once.")] = None
    replacement: Annotated[str | None, doc("What takes its place. It may be empty.")] = None
    append: Annotated[str | None, doc("Text to add at the end.")] = None
    description: Annotated[str | None, doc("A note's new hook.")] = None
    evidence: Annotated[str | None, doc("A note's new evidence.")] = None
    allow_secret: AllowSecret = False


@method("memory/edit", oldText="pytest -q", find="-q", replacement="-q -x")
def edit_entry(client: Client, params: EditParams) -> WriteResult:
    """Change a part of an entry: replace one stretch of its text, or add to its end."""
    workspace = client.workspace(params)
    if params.replacement and not params.find:
        raise InvalidParams("Say which words the replacement is for.")
    if params.find and params.replacement is None:
        raise InvalidParams("Give a replacement for those words. An empty one deletes them.")
    if not (params.find or params.append or params.description or params.evidence):
        raise InvalidParams("Give the words to find with their replacement, or text to append.")

    def plan(transaction: Transaction) -> write.Written:
        old = edited = lookup.find(transaction.workspace, params.target)
        if params.find:
            text = write.with_replacement(old.text, params.find, params.replacement or "")
            edited = replace(old, text=text)
        content = write.Content(
            text=write.with_addition(edited, params.append) if params.append else edited.text,
            description=params.description,
            evidence=params.evidence,
            allow_secret=params.allow_secret,
        )
        return write.replace(transaction, old, content, old.tier)

    return _write_result(workspace, transact(workspace, plan), [], is_removal=False)


def _write_result(
    workspace: Workspace, written: write.Written, demoted: list[StoredEntry], *, is_removal: bool
) -> WriteResult:
    workspace, entry = workspace.latest(), written.entry
    closest, similar = Neighbours([], None) if is_removal else neighbours(workspace, entry)
    return WriteResult(
        entry=Entry.of(entry),
        gauges=workspace.gauges(entry),
        changed=written.is_changed,
        replaced=Entry.of(written.replaced) if written.replaced else None,
        demoted=list(map(Entry.of, demoted)),
        near_duplicate=Entry.of(similar) if similar else None,
        closest=list(map(Entry.of, closest)),
    )


def _default_scope(workspace: Workspace, tier: Tier) -> Scope | None:
    """The project, unless its own notes are kept in global scope: then both, project first."""
    scope = workspace.nearest_scope
    return None if tier == "note" and workspace.notes(scope).place.scope != scope else scope


def entry_result(workspace: Workspace, entry: StoredEntry) -> EntryResult:
    return EntryResult(entry=Entry.of(entry), gauges=workspace.latest().gauges(entry))
