"""Reading memory."""

from typing import Annotated, Literal

from hme_ls.api.service import Client
from hme_ls.api.shapes import Entry, EntryParams, Fault, Params, Shape, doc, faults
from hme_ls.api.table import method
from hme_ls.engine.entries import lookup
from hme_ls.engine.entries.heat import Heat, count_reads
from hme_ls.engine.retrieval import recall, relevance, snapshot
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import DAY, Category, EntryType, Scope, Tier

Peek = Annotated[bool, doc("Do not count this as a read, as when a person browses.")]
Faults = Annotated[list[Fault], doc("Files that could not be read, and so were left out.")]


class SnapshotParams(Params, kw_only=True):
    since: Annotated[str | None, doc("A revision: return only what has changed since.")] = None
    budget: Annotated[
        Annotated[int, doc("", ge=500)] | None, doc("The most characters to return, from 500.")
    ] = None


class SnapshotResult(Shape, kw_only=True):
    text: Annotated[str, doc("Empty if nothing has changed since `since`.")]
    revision: str
    complete: Annotated[bool, doc("True without `since`, or when that revision is unknown.")]


@method("memory/snapshot", repeatable=True)
def take_snapshot(client: Client, params: SnapshotParams) -> SnapshotResult:
    """What a model should see of memory: both cores, each index, and the folder for new notes.

    With `since`, changes that `session` made itself are left out.
    """
    text, revision, complete = snapshot.snapshot(
        client.workspace(params), params.since, params.budget
    )
    return SnapshotResult(text=text, revision=revision, complete=complete)


class FilterParams(Params, kw_only=True):
    tier: Tier | None = None
    scope: Scope | None = None
    category: Category | None = None
    entry_type: EntryType | None = None
    include_archived: bool = True
    all_namespaces: Annotated[bool, doc("Include every layered namespace.")] = False

    def select(self, client: Client) -> tuple[Workspace, recall.Filter]:
        workspace = client.workspace(self)
        return workspace.with_all_namespaces() if self.all_namespaces else workspace, recall.Filter(
            self.tier, self.scope, self.category, self.entry_type, self.include_archived
        )


class RecallParams(FilterParams, kw_only=True):
    query: str
    limit: Annotated[int, doc("At most 1000.", ge=1, le=1000)] = 8
    peek: Peek = False


class Hit(Entry, kw_only=True):
    score: float
    strong: Annotated[bool, doc("It is likely to matter.")]
    best_lines: Annotated[str, doc("The line or two that match best, in 240 characters at most.")]
    age: Annotated[float, doc("Days since it was last written.")]


class RecallResult(Shape, kw_only=True):
    hits: Annotated[
        list[Hit], doc("Best first. For a long note, `text` and `line` are an excerpt's.")
    ]
    mode: Annotated[
        relevance.Mode,
        doc("`words` without the model, `partial` while vectors are being made, else `meaning`."),
    ]
    unreadable: Faults


@method("recall", repeatable=True, query="how do we deploy")
def search(client: Client, params: RecallParams) -> RecallResult:
    """Search every tier. Credentials in hits are masked, and no match gives no hits."""
    workspace, wanted = params.select(client)
    found = recall.recall(workspace, params.query, params.limit, wanted)
    if not params.peek:
        count_reads(workspace, [hit.entry for hit in found])
    hits = [
        Hit.of(
            hit.entry,
            score=hit.score,
            strong=hit.score >= 2,
            best_lines=relevance.best_lines(hit.entry, params.query, 240),
            age=round(max(workspace.now - hit.updated, 0) / DAY, 2),
        )
        for hit in found
    ]
    return RecallResult(hits=hits, mode="words", unreadable=faults(workspace.known_faults()))


class ReadParams(EntryParams, kw_only=True):
    peek: Peek = False
    exact: Annotated[bool, doc("Find only what a change would: `user_x` is not `project_x`.")] = (
        False
    )


class Related(Shape, kw_only=True):
    name: str
    state: Literal["active", "archived", "missing"]


class ReadResult(Shape, kw_only=True):
    entry: Entry
    related: list[Related]
    uses: Annotated[float, doc("How often it was read before.")]


@method("memory/read", repeatable=True, name="deploy")
def read(client: Client, params: ReadParams) -> ReadResult:
    """One whole entry, with its provenance and the state of the notes that it relates to."""
    workspace = client.workspace(params)
    workspace = workspace.refreshed(lookup.find(workspace, params.target, as_link=True).path)
    entry = lookup.find(workspace, params.target, as_link=not params.exact)
    mount = workspace.mount_of(entry)
    heat = Heat(mount, workspace.now)
    entry, uses = heat.with_provenance(entry), heat.use(entry).count
    if not params.peek:
        count_reads(workspace, [entry])
    related = []
    for name in entry.related:
        notes = lookup.resolve(workspace, name, mount)
        related.append(
            Related(
                name=name, state=("active" if notes[0].live else "archived") if notes else "missing"
            )
        )
    return ReadResult(entry=Entry.of(entry), related=related, uses=uses)


class ListResult(Shape, kw_only=True):
    entries: list[Entry]
    unreadable: Faults


@method("memory/list", repeatable=True, tier="core")
def list_entries(client: Client, params: FilterParams) -> ListResult:
    """The entries that pass the filters, project first, in the order of their files."""
    workspace, wanted = params.select(client)
    entries = [Entry.of(entry) for entry in workspace.entries() if wanted.admits(entry)]
    return ListResult(entries=entries, unreadable=faults(workspace.faults()))
