"""Reading memory."""

from collections.abc import Sequence
from itertools import islice
from typing import Annotated, ClassVar, Literal

from hme_ls.api.conversations import Digest
from hme_ls.api.service import Client
from hme_ls.api.shapes import Entry, EntryParams, Fault, Params, Shape, doc, faults
from hme_ls.api.table import method
from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.embedding.models import ModelState
from hme_ls.engine.citations import staleness
from hme_ls.engine.conversations import digests, records
from hme_ls.engine.entries import lookup
from hme_ls.engine.entries.ages import Age, Ages
from hme_ls.engine.entries.heat import Heat, count_reads
from hme_ls.engine.retrieval import excerpts, recall, relevance, snapshot
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import DAY, Category, EntryType, Scope, Tier
from hme_ls.text import credentials

_EXCERPT_LENGTH = 600
_BEST_LINES_LENGTH = 240
_MOST_CONVERSATIONS = 3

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
    taken = snapshot.snapshot(client.workspace(params), params.since, params.budget)
    return SnapshotResult(text=taken.text, revision=taken.revision, complete=taken.is_complete)


class FilterParams(Params, kw_only=True):
    tier: Tier | None = None
    scope: Scope | None = None
    category: Category | None = None
    entry_type: EntryType | None = None
    include_archived: bool = True
    all_namespaces: Annotated[bool, doc("Include every layered namespace.")] = False
    all_projects: Annotated[bool, doc("Include every project that hme-ls has seen.")] = False

    will_search: ClassVar[bool] = False

    def select(self, client: Client) -> tuple[Workspace, recall.Filter]:
        workspace = client.workspace(self, will_search=self.will_search)
        if self.all_namespaces:
            workspace = workspace.with_all_namespaces()
        if self.all_projects:
            workspace = workspace.with_all_projects()
        return workspace, recall.Filter(
            self.tier, self.scope, self.category, self.entry_type, self.include_archived
        )


class RecallParams(FilterParams, kw_only=True):
    query: str
    limit: Annotated[int, doc("At most 1000.", ge=1, le=1000)] = 8
    peek: Peek = False

    will_search: ClassVar[bool] = True


class Hit(Entry, kw_only=True):
    score: float
    strong: Annotated[bool, doc("It is likely to matter.")]
    best_lines: Annotated[str, doc("The line or two that match best, in 240 characters at most.")]
    age: Annotated[float | None, doc("Days since it was last written. Null if nobody knows.")]
    age_is_minimum: Annotated[bool, doc("It is at least that old, and may be older.")] = False
    stale_paths: Annotated[list[str], doc("The files that it cites and that are gone.")]


def hits_of(workspace: Workspace, matches: Sequence[relevance.Match], query: str) -> list[Hit]:
    """Matches without their credentials, each cut to the part that matches `query`."""
    entries = [match.entry for match in matches]
    tags = [entry.id[:TAG_LENGTH] for entry in entries]
    ages = {tag: Ages(workspace.mounts[tag], workspace.now) for tag in set(tags)}
    return [
        _hit(match, ages[tag].age(match.entry), gone, query, workspace.now)
        for match, tag, gone in zip(
            matches, tags, staleness.gone_paths(workspace, entries), strict=True
        )
    ]


def _hit(match: relevance.Match, age: Age | None, gone: list[str], query: str, now: float) -> Hit:
    entry, mask = match.entry, credentials.mask
    text, line = excerpts.excerpt(entry, query, _EXCERPT_LENGTH, match.offset)
    hit = Hit.of(
        entry,
        text=text,
        line=line,
        score=match.score,
        strong=match.strong,
        best_lines=excerpts.best_lines_of(text, query, _BEST_LINES_LENGTH),
        age=age and round(max(now - age.time, 0) / DAY, 2),
        age_is_minimum=bool(age and not age.is_exact),
        stale_paths=gone,
    )
    if entry.context:
        hit.context = tuple(map(mask, entry.context))
    if entry.name is not None:
        hit.name, hit.description = mask(entry.name), mask(entry.description)
        hit.evidence = mask(entry.evidence)[: _EXCERPT_LENGTH * 4]
        hit.related = tuple(map(mask, entry.related))
    return hit


class RecallResult(Shape, kw_only=True):
    hits: Annotated[
        list[Hit], doc("Best first. For a long note, `text` and `line` are an excerpt's.")
    ]
    mode: Annotated[
        relevance.Mode,
        doc("`words` without the model, `partial` while vectors are being made, else `meaning`."),
    ]
    conversations: Annotated[
        list[Digest], doc("The latest, for a query such as `what did we do last time`.")
    ]
    model_state: Annotated[ModelState, doc("While it is `loading`, asking again may find more.")]
    unreadable: Faults


@method("recall", repeatable=True, query="how do we deploy")
def search(client: Client, params: RecallParams) -> RecallResult:
    """Search every tier. Credentials in hits are masked, and the strong ones count as read."""
    workspace, wanted = params.select(client)
    matches, mode, state = recall.recall(workspace, params.query, params.limit, wanted)
    if not params.peek:
        strong = [match.entry for match in matches if match.strong]
        count_reads(workspace, strong)
        records.note_seen(workspace, strong)
    earlier = digests.earlier(workspace) if digests.are_asked_for(params.query) else iter(())
    return RecallResult(
        hits=hits_of(workspace, matches, params.query),
        mode=mode,
        conversations=list(map(Digest.of, islice(earlier, _MOST_CONVERSATIONS))),
        model_state=state,
        unreadable=faults(workspace.known_faults()),
    )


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
        records.note_seen(workspace, [entry])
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
