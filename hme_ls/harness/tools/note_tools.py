"""The tools that write and move notes. They take dsh-layered-memory's parameters."""

from collections.abc import Iterator
from typing import Annotated, Any

import msgspec

from hme_ls.api import lifecycle, writing
from hme_ls.api.shapes import EntryParams, doc
from hme_ls.engine.entries import lookup
from hme_ls.engine.stores.namespaces import DEFAULT
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.harness import replies
from hme_ls.harness.tools import write_replies
from hme_ls.harness.tools.arguments import Arguments, Expected, Unlisted
from hme_ls.harness.tools.toolbox import Call, Namespace, tool
from hme_ls.model import EntryType, Scope
from hme_ls.text.markdown import first_line

Topic = Annotated[str, doc("A note's name, or any entry's id.")]


class WriteArguments(Arguments, kw_only=True):
    topic: str
    content: str
    evidence: Expected[str] = ""
    scope: Scope | None = None
    namespace: Unlisted[str] = ""
    description: Unlisted[str] = ""
    entry_type: Unlisted[EntryType | None] = None
    related: Unlisted[list[str] | None] = None
    source_session: Unlisted[Annotated[str, msgspec.Meta(max_length=200)]] = ""
    source_seqs: Unlisted[Annotated[tuple[int, ...], msgspec.Meta(max_length=1000)]] = ()


@tool(writes=True)
def memory_write(call: Call, arguments: WriteArguments) -> str:
    """Save a whole note. Line 1 says when it matters. evidence: how you know."""
    source: dict[str, Any] = {}
    if arguments.source_session or arguments.source_seqs:
        session = arguments.source_session or call.origin.session
        source = {"session": session, "events": arguments.source_seqs}
    namespace = arguments.namespace or (DEFAULT if arguments.scope == "global" else "")
    return _write(call, arguments, namespace, action="save", **source)


class EditArguments(Arguments, kw_only=True):
    entry: Expected[str | None] = None
    find: str | None = None
    replacement: str | None = None
    append: str | None = None
    description: str | None = None
    evidence: Unlisted[str | None] = None
    namespace: Unlisted[str] = ""


@tool(writes=True)
def memory_edit(call: Call, arguments: EditArguments) -> str:
    """Change part of a note (by name) or fact, or append to it."""
    if not (arguments.entry or arguments.find):
        raise InvalidParams("Say which one: give `entry`, with its name, id or some of its words.")
    holding = None if arguments.entry else arguments.find
    params = call.params(writing.EditParams, old_text=holding, **msgspec.structs.asdict(arguments))
    return _reply(call, writing.edit_entry(call.client, params), arguments.namespace)


class UpdateArguments(Arguments, kw_only=True):
    topic: str
    content: Annotated[str, doc("The whole new text.")]
    evidence: Annotated[str, doc("Omit to keep the old evidence.")] = ""
    description: Annotated[str, doc("A new index line.")] = ""
    related: Annotated[list[str] | None, doc("Names of other notes; [] clears them.")] = None
    entry_type: Annotated[EntryType | None, doc("sop is a procedure.")] = None
    namespace: Namespace = ""
    supersede: Unlisted[bool] = True
    """Has no effect, since history always keeps the old text."""


@tool(deferred=True, writes=True)
def memory_update(call: Call, arguments: UpdateArguments) -> str:
    """Replace a note's whole text where it lives, or create the note."""
    namespace = arguments.namespace
    is_anywhere = call.namespace(namespace) in (None, DEFAULT)
    notes = lookup.resolve(call.view(namespace), arguments.topic)
    scope = notes[0].scope if notes and is_anywhere else None
    try:
        return _write(call, arguments, namespace, action="replace", scope=scope)
    except Refusal as refusal:
        is_id = lookup.interpret(call.workspace, lookup.Target(name=arguments.topic)).id
        if refusal.reason != "no-match" or is_id:
            raise
    return _write(call, arguments, namespace, action="save")


class NoteArguments(Arguments, kw_only=True):
    topic: Topic
    entry_type: EntryType | None = None
    namespace: Namespace = ""

    @property
    def which(self) -> dict[str, Any]:
        return {"entry": self.topic, "entry_type": self.entry_type, "namespace": self.namespace}


class RetireArguments(NoteArguments, kw_only=True):
    restore: Annotated[bool, doc("Bring an archived note back instead.")] = False


@tool(deferred=True, writes=True)
def memory_archive(call: Call, arguments: RetireArguments) -> str:
    """Take a note out of the index. Its text stays, and recall still finds it."""
    which = arguments.which
    if arguments.restore:
        restored = lifecycle.restore(call.client, call.params(EntryParams, **which))
        return replies.moved("restore", restored)
    params = call.params(lifecycle.MoveParams, **which)
    return replies.moved("archive", lifecycle.archive(call.client, params))


@tool(deferred=True, writes=True)
def memory_rollback(call: Call, arguments: NoteArguments) -> str:
    """Undo an entry's latest change. A second rollback undoes the first."""
    params = call.params(lifecycle.RollbackParams, **arguments.which)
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
        entry=arguments.topic,
        namespace=arguments.from_namespace,
        entry_type=arguments.entry_type,
        to_namespace=call.namespace(arguments.to_namespace),
        archive_source=arguments.archive_source,
    )
    return replies.moved("promote", lifecycle.promote(call.client, params))


def _write(
    call: Call, arguments: WriteArguments | UpdateArguments, namespace: str, **fields: Any
) -> str:
    params = call.params(
        writing.WriteParams,
        tier="note",
        name=arguments.topic,
        namespace=namespace,
        entry_type=arguments.entry_type,
        content=arguments.content,
        evidence=arguments.evidence,
        description=arguments.description,
        related=arguments.related,
        **fields,
    )
    return _reply(call, writing.write_entry(call.client, params), namespace)


def _reply(call: Call, result: writing.WriteResult, namespace: str) -> str:
    view = call.view(namespace)
    return replies.lines(write_replies.written(view, result), *_caveats(call, view, result))


def _caveats(call: Call, view: Workspace, result: writing.WriteResult) -> Iterator[str]:
    """What a later conversation will see of the note, where that is not what one would expect."""
    old, new = result.replaced, view.get(result.entry.id)
    if new is None or new.name is None:
        return
    if not call.workspace.owner(new.path):
        yield "This project does not use that namespace, so the index and `recall` leave it out."
    is_kept = old and old.text != new.text and old.description == new.description
    is_own = new.description not in ("", first_line(new.text, new.name))
    if is_kept and is_own and view.mount_of(new).contents.has_frontmatter(new.path):
        redescribing = write_replies.call("memory_edit", entry=new.id, description="…")
        yield f"Its index line stays. If that is now wrong, call {redescribing}:"
        yield replies.brief(new.description)
