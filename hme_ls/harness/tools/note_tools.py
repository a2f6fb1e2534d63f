"""The tools that write and move notes. Their names and parameters are dsh-layered-memory's."""

from collections.abc import Iterator
from typing import Annotated, Any

import msgspec

from hme_ls.api import lifecycle, writing
from hme_ls.api.shapes import EntryParams, doc
from hme_ls.engine.changes.write import first_line
from hme_ls.engine.entries import lookup
from hme_ls.engine.stores.namespaces import DEFAULT
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.harness import replies
from hme_ls.harness.tools.toolbox import Arguments, Call, Namespace, tool
from hme_ls.model import EntryType

Topic = Annotated[str, doc("A note's name, or any entry's id.")]


class WriteArguments(Arguments, kw_only=True):
    topic: str
    entry_type: EntryType
    content: str
    evidence: str
    related: list[str] | None = None
    namespace: str = ""
    source_session: Annotated[str, msgspec.Meta(max_length=200)] = msgspec.field(
        default="", name="sourceSession"
    )
    source_seqs: Annotated[tuple[int, ...], msgspec.Meta(max_length=1000)] = msgspec.field(
        default=(), name="sourceSeqs"
    )


@tool(writes=True)
def memory_write(call: Call, arguments: WriteArguments) -> str:
    """Save or replace the note named topic (sop: a procedure). Line 1 is its index line.
    evidence: how you verified it. namespace "default" is global. The source fills itself in."""
    if not arguments.evidence.strip():
        raise InvalidParams('`evidence` is blank. Say how you verified it, or "the user said so".')
    source: dict[str, Any] = {}
    if arguments.source_session or arguments.source_seqs:
        session = arguments.source_session or call.origin.session
        source = {"session": session, "events": arguments.source_seqs}
    which = {"name": arguments.topic, "namespace": arguments.namespace}
    return _write(call, arguments, action="save", **which, **source)


class UpdateArguments(Arguments, kw_only=True):
    topic: str
    entry_type: EntryType
    content: Annotated[str, doc("The whole new text.")]
    evidence: Annotated[str, doc("Omit to keep the old evidence.")] = ""
    description: Annotated[str, doc("A new index line.")] = ""
    related: Annotated[list[str] | None, doc("Names of other notes; [] clears them.")] = None
    supersede: Annotated[bool, doc("Ignored: history always keeps the old text.")] = True
    namespace: Namespace = ""


@tool(deferred=True, writes=True)
def memory_update(call: Call, arguments: UpdateArguments) -> str:
    """Replace a note's text where it lives, or create the note."""
    which = call.note(arguments.topic, "topic", arguments.namespace)
    which["description"] = arguments.description
    is_anywhere = arguments.namespace in ("", DEFAULT)
    notes = lookup.resolve(call.workspace.in_namespace(arguments.namespace), which.get("name", ""))
    scope = notes[0].scope if notes and is_anywhere else None
    try:
        return _write(call, arguments, action="replace", scope=scope, **which)
    except Refusal as refusal:
        if refusal.reason != "no-match" or "id" in which:
            raise
    return _write(call, arguments, action="save", **which)


class NoteArguments(Arguments, kw_only=True):
    topic: Topic
    entry_type: EntryType | None = None
    namespace: Namespace = ""

    def which(self, call: Call) -> dict[str, Any]:
        return call.note(self.topic, "topic", self.namespace) | {"entry_type": self.entry_type}


class RetireArguments(NoteArguments, kw_only=True):
    restore: Annotated[bool, doc("Bring an archived note back instead.")] = False


@tool(deferred=True, writes=True)
def memory_archive(call: Call, arguments: RetireArguments) -> str:
    """Take a note out of the index. Its text stays, and recall still finds it."""
    which = arguments.which(call)
    if arguments.restore:
        restored = lifecycle.restore(call.client, call.params(EntryParams, **which))
        return replies.moved("restore", restored)
    params = call.params(lifecycle.MoveParams, **which)
    return replies.moved("archive", lifecycle.archive(call.client, params))


@tool(deferred=True, writes=True)
def memory_rollback(call: Call, arguments: NoteArguments) -> str:
    """Undo an entry's latest change. A second rollback undoes the first."""
    params = call.params(lifecycle.RollbackParams, **arguments.which(call))
    result = lifecycle.roll_back(call.client, params)
    return replies.lines(
        replies.done(replies.VERBS["rollback"], result), replies.brief(result.entry.text)
    )


class PromoteArguments(Arguments, kw_only=True):
    topic: Topic
    entry_type: EntryType | None = None
    from_namespace: Annotated[str, doc("Omit for this project.")] = ""
    to_namespace: Annotated[str, doc("Omit for global.")] = ""
    archive_source: Annotated[bool, doc("Default true.")] = True


@tool(deferred=True, writes=True)
def memory_promote(call: Call, arguments: PromoteArguments) -> str:
    """Copy a project's entry to global memory, and archive the original."""
    params = call.params(
        lifecycle.PromoteParams,
        **call.note(arguments.topic, "topic", arguments.from_namespace),
        entry_type=arguments.entry_type,
        to_namespace=arguments.to_namespace,
        archive_source=arguments.archive_source,
    )
    return replies.moved("promote", lifecycle.promote(call.client, params))


def _write(call: Call, arguments: WriteArguments | UpdateArguments, **fields: object) -> str:
    if not arguments.topic.strip():
        raise InvalidParams("`topic` is blank. Give the note a short name.")
    params = call.params(
        writing.WriteParams,
        tier="note",
        entry_type=arguments.entry_type,
        content=arguments.content,
        evidence=arguments.evidence,
        related=arguments.related,
        **fields,
    )
    result = writing.write_entry(call.client, params)
    return replies.lines(replies.written(result), *_caveats(call, result, arguments.namespace))


def _caveats(call: Call, result: writing.WriteResult, namespace: str) -> Iterator[str]:
    """What a later conversation will see of the note, where that is not what one would expect."""
    new, old = result.entry, result.replaced
    if namespace and call.client.workspace(call.origin).get(new.id) is None:
        yield "This project does not use that namespace, so the index and `recall` leave it out."
    is_kept = old and old.text != new.text and old.description == new.description
    if is_kept and new.dialect == "notes" and new.description not in ("", first_line(new.text)):
        yield "Its index line stays. If that is now wrong, give `memory_update` a `description`:"
        yield replies.brief(new.description)
