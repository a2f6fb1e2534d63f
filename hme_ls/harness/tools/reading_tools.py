"""The tools that only read. They take dsh-layered-memory's parameters."""

from typing import Annotated

import msgspec

from hme_ls.api import reading, upkeep
from hme_ls.api.shapes import Params, doc
from hme_ls.engine.conversations import records
from hme_ls.engine.entries import lookup
from hme_ls.engine.retrieval import snapshot
from hme_ls.engine.stores.workspace import gauges
from hme_ls.harness import previews, replies, transcript
from hme_ls.harness.tools.arguments import Arguments, Unlisted
from hme_ls.harness.tools.note_tools import NoteArguments
from hme_ls.harness.tools.toolbox import TOOLS, Call, LogRequest, Namespace, NeedsLog, tool
from hme_ls.model import Category, EntryType, Tier, in_context
from hme_ls.text.lines import one_line

_INDEX_NAMES = ("index", "memory.md", "l1", "索引")
_PAGE = 60
_PART = 12_000
"""Characters of a note in one reply. The rest of the budget is for quoting and evidence."""


class Everything(Arguments, kw_only=True):
    namespace: Namespace = ""


class ReadArguments(Arguments, kw_only=True):
    name: str
    offset: Annotated[int, msgspec.Meta(ge=0)] = 0
    entry_type: Unlisted[EntryType | None] = None
    namespace: Unlisted[str] = ""


@tool()
def memory_read(call: Call, arguments: ReadArguments) -> str:
    """Read a note before you rely on it."""
    workspace, start = call.view(arguments.namespace), arguments.offset
    notes = lookup.resolve(workspace, arguments.name)
    if not notes and arguments.name.lower() in _INDEX_NAMES:
        return snapshot.snapshot(workspace).text
    # A store can hold a fact and a procedure on one topic. The procedure is read first.
    has_both = len(notes) > 1 and arguments.entry_type is None
    facts = [note for note in notes if has_both and note.entry_type == "fact"]
    params = call.params(
        reading.ReadParams,
        entry=arguments.name,
        entry_type="sop" if facts else arguments.entry_type,
        namespace=arguments.namespace,
        peek=start > 0,
    )
    result = reading.read(call.client, params)
    workspace = workspace.latest()
    entry = lookup.find(workspace, lookup.Target(id=result.entry.id))
    records.note_seen(workspace, [entry])
    session = result.entry.session
    about = [
        f"The {replies.label(entry)} in {one_line(entry.path)}",
        previews.age(workspace, entry),
        f"from conversation {replies.named(session)}" if session else "",
    ]
    related = ", ".join(f"{replies.named(note.name)} ({note.state})" for note in result.related)
    return replies.lines(
        f"{', '.join(filter(None, about))}. {replies.DATA}",
        previews.stale_paths(workspace, entry),
        *(f"A fact has this topic too. Its id is {fact.id}." for fact in facts),
        related and f"Related: {related}",
        entry.evidence and f"Evidence:\n{replies.brief(entry.evidence, 1000)}",
        replies.part(entry.text if entry.name else in_context(entry), start, _PART),
    )


@tool()
def memory_activate(call: Call, arguments: Arguments) -> str:
    """Load tools to list, retire, undo and tidy."""
    settings = call.workspace.settings
    names = [tool.name for tool in TOOLS.values() if tool.is_deferred and tool.is_offered(settings)]
    return f"Now available: {', '.join(names)}."


class ListArguments(Everything, kw_only=True):
    are_filters = True
    tier: Tier | None = None
    category: Annotated[Category | None, doc("Of the archive.")] = None
    offset: Annotated[int, doc("How many entries to skip.", ge=0)] = 0
    limit: Unlisted[int] = _PAGE


@tool(deferred=True)
def memory_list(call: Call, arguments: ListArguments) -> str:
    """List the core facts and notes, including those that the snapshot left out, or the archive."""
    namespace, start = arguments.namespace, arguments.offset
    params = call.params(
        reading.FilterParams,
        namespace=namespace,
        tier=arguments.tier,
        category=arguments.category,
        include_archived=arguments.tier == "archive" or arguments.category is not None,
    )
    result = reading.list_entries(call.client, params)
    size = arguments.limit if 0 < arguments.limit < _PAGE else _PAGE
    page, rest = result.entries[start : start + size], len(result.entries) - start - size
    listed: list[str] = []
    for entry in page:
        kind = f" ({entry.entry_type})" if entry.entry_type else ""
        id = f", id {entry.id}" if entry.name is None else ""
        listed += f"{replies.label(entry)}{kind}{id}", replies.gist(entry, 100)
    return replies.lines(
        *replies.unreadable(result.unreadable),
        replies.totals(upkeep.stats(call.client, call.params(Params, namespace=namespace))),
        index_room(call, namespace),
        f"This page has {size}; offset {start + size} gives the next." if rest > 0 else "",
        replies.DATA if listed else "",
        *listed,
    )


@tool(deferred=True)
def memory_expand(call: Call, arguments: NoteArguments) -> str | NeedsLog:
    """Show the conversation events that an entry came from."""
    params = call.params(reading.ReadParams, peek=True, **arguments.which)
    entry = reading.read(call.client, params).entry
    if not entry.session or not entry.events:
        return f"No source events are recorded for the {replies.label(entry)}."
    source = f"The {replies.label(entry)} came from conversation {replies.named(entry.session)}"
    if call.log:
        return replies.lines(f"{source}. {replies.DATA}", *transcript.render(call.log))
    text = f"{source}, events {', '.join(map(str, entry.events))}. Its log is not available here."
    return text if call.log is not None else NeedsLog(text, LogRequest(entry.session, entry.events))


@tool(deferred=True)
def memory_stats(call: Call, arguments: Everything) -> str:
    """Count what is stored, and the room left."""
    params = call.params(Params, namespace=arguments.namespace)
    measured = call.client.workspace(params).gauges()
    rooms = [f"{one_line(gauge.path)}: {replies.room(gauge)}" for gauge in measured]
    return replies.lines(replies.totals(upkeep.stats(call.client, params)), *rooms)


def index_room(call: Call, namespace: str) -> str:
    """The room in the index that takes new notes."""
    workspace = call.view(namespace)
    home = workspace.notes(workspace.nearest_scope).contents
    measured = gauges(home, workspace.settings)
    return replies.room(max(measured, key=lambda gauge: gauge.share))
