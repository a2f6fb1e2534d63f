"""The tools that only read. Their names and parameters are dsh-layered-memory's."""

from typing import Annotated

from hme_ls.api import reading, upkeep
from hme_ls.api.shapes import Entry, Params, doc
from hme_ls.engine.entries import lookup
from hme_ls.engine.retrieval import snapshot
from hme_ls.engine.stores.workspace import gauges
from hme_ls.errors import Refusal
from hme_ls.harness import replies, transcript
from hme_ls.harness.tools.note_tools import NoteArguments
from hme_ls.harness.tools.toolbox import (
    TOOLS,
    Arguments,
    Call,
    LogRequest,
    Namespace,
    NeedsLog,
    tool,
)
from hme_ls.text import credentials
from hme_ls.text.lines import one_line

_INDEX_NAMES = ("index", "l1", "索引")
_MOST_HITS = 50
_PAGE = 60
_PART = 12_000
"""Characters of a note in one reply. The rest of the budget is for quoting and evidence."""


class Everything(Arguments, kw_only=True):
    namespace: Namespace = ""


@tool()
def memory_activate(call: Call, arguments: Arguments) -> str:
    """Load the tools that read, correct and tidy notes."""
    settings = call.workspace.settings
    names = [tool.name for tool in TOOLS.values() if tool.is_deferred and tool.is_offered(settings)]
    return f"Now available: {', '.join(names)}."


class ListArguments(Everything, kw_only=True):
    offset: Annotated[int, doc("How many entries to skip.", ge=0)] = 0


@tool(deferred=True)
def memory_list(call: Call, arguments: ListArguments) -> str:
    """List the core facts and notes, including those that the snapshot left out."""
    namespace, start = arguments.namespace, arguments.offset
    params = call.params(reading.FilterParams, namespace=namespace, include_archived=False)
    result = reading.list_entries(call.client, params)
    page, rest = result.entries[start : start + _PAGE], len(result.entries) - start - _PAGE
    listed: list[str] = []
    for entry in page:
        kind = f" ({entry.entry_type})" if entry.entry_type else ""
        id = f", id {entry.id}" if entry.name is None else ""
        about = replies.brief(entry.description or entry.text, 100)
        listed += f"{replies.label(entry)}{kind}{id}", about
    return replies.lines(
        *replies.unreadable(result.unreadable),
        replies.totals(upkeep.stats(call.client, call.params(Params, namespace=namespace))),
        index_room(call, namespace),
        f"This page has {_PAGE}; offset {start + _PAGE} gives the next." if rest > 0 else "",
        replies.DATA if listed else "",
        *listed,
    )


class ReadArguments(Everything, kw_only=True):
    name: Annotated[str, doc("A note's name, any entry's id, or `index`.")]
    offset: Annotated[int, doc("How many characters of a long note to skip.", ge=0)] = 0


@tool(deferred=True)
def memory_read(call: Call, arguments: ReadArguments) -> str:
    """Read a whole note, with its evidence and related notes."""
    which = call.note(arguments.name, "name", arguments.namespace)
    workspace = call.workspace.in_namespace(arguments.namespace)
    # A layered store can hold a fact and a procedure on one topic.
    notes = lookup.resolve(workspace, which.get("name", ""))
    facts = [note for note in notes if note.entry_type == "fact" and notes[1:]]
    which["entry_type"] = "sop" if facts else None
    try:
        params = call.params(reading.ReadParams, peek=arguments.offset > 0, **which)
        result = reading.read(call.client, params)
    except Refusal:
        if arguments.name.lower() not in _INDEX_NAMES:
            raise
        return snapshot.snapshot(workspace).text
    entry, start = result.entry, arguments.offset
    text, end = credentials.mask(entry.text), start + _PART
    rest = f"This is a part of its {len(text)} characters; offset {end} gives the next."
    related = ", ".join(f"{replies.named(note.name)} ({note.state})" for note in result.related)
    return replies.lines(
        f"The {replies.label(entry)} in {one_line(entry.path)}{_written(entry)}. {replies.DATA}",
        *(f"A fact has this topic too. Its id is {fact.id}." for fact in facts),
        related and f"Related: {related}",
        entry.evidence and f"Evidence:\n{replies.brief(entry.evidence, 1000)}",
        rest if len(text) > end else "",
        f"Text:\n{replies.quote(text[start:end])}",
    )


class SearchArguments(Everything, kw_only=True):
    query: str
    all_namespaces: Annotated[bool, doc("Also search other projects' namespaces.")] = False
    include_archived: Annotated[bool, doc("Default true.")] = True
    limit: Annotated[int, doc(f"Default 8, at most {_MOST_HITS}.")] = 8


@tool(deferred=True)
def memory_search(call: Call, arguments: SearchArguments) -> str:
    """Like recall, with more choices."""
    params = call.params(
        reading.RecallParams,
        query=arguments.query,
        namespace=arguments.namespace,
        all_namespaces=arguments.all_namespaces,
        include_archived=arguments.include_archived,
        limit=min(max(arguments.limit, 1), _MOST_HITS),
    )
    return replies.hits(reading.search(call.client, params))


@tool(deferred=True)
def memory_expand(call: Call, arguments: NoteArguments) -> str | NeedsLog:
    """Show the conversation events that an entry came from."""
    params = call.params(reading.ReadParams, peek=True, **arguments.which(call))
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
    workspace = call.workspace.in_namespace(namespace).latest()
    home = workspace.notes(workspace.nearest_scope).contents
    measured = gauges(home, workspace.settings)
    return replies.room(max(measured, key=lambda gauge: gauge.share))


def _written(entry: Entry) -> str:
    when = f", written {entry.updated[:10]}" if entry.updated else ""
    return when + (f", from conversation {replies.named(entry.session)}" if entry.session else "")
