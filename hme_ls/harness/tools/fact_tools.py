"""The tools for one-line facts. They also take hme-plugin's `target` and `old_text`."""

from typing import Any, Literal

from hme_ls.api import lifecycle, writing
from hme_ls.api.shapes import EntryParams
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.harness import replies
from hme_ls.harness.tools import write_replies
from hme_ls.harness.tools.arguments import Arguments, Expected
from hme_ls.harness.tools.toolbox import Call, tool
from hme_ls.model import Category, Entry, Scope, Tier


class MemoryArguments(Arguments, kw_only=True):
    action: Expected[Literal["add", "replace", "remove"] | None] = None
    content: str = ""
    entry: str = ""
    scope: Scope | None = None
    demote: tuple[str, ...] = ()


@tool(writes=True)
def memory(call: Call, arguments: MemoryArguments) -> str:
    """Change core facts. entry: words from the fact to remove, or to replace whole.
    demote: facts to archive for room."""
    return _write_where_it_is(call, arguments, "core", demote=arguments.demote)


class ArchiveArguments(Arguments, kw_only=True):
    action: Expected[Literal["add", "replace", "remove", "move", "restore"] | None] = None
    content: str = ""
    entry: str = ""
    scope: Scope | None = None
    category: Category | None = None


@tool(writes=True)
def archive(call: Call, arguments: ArchiveArguments) -> str:
    """Change archive facts, as `memory` does core ones. move demotes a core fact;
    restore undoes it."""
    scope, category = arguments.scope, arguments.category
    if arguments.action not in ("move", "restore"):
        return _write_where_it_is(call, arguments, "archive", category=category)
    which = {"old_text": _named(arguments), "scope": scope or call.workspace.nearest_scope}
    if arguments.action == "restore":
        restored = lifecycle.restore(call.client, call.params(EntryParams, **which))
        return replies.moved("restore", restored)
    params = call.params(lifecycle.MoveParams, **which, category=category or "facts")
    return replies.moved("archive", lifecycle.archive(call.client, params))


def _write_where_it_is(
    call: Call, arguments: MemoryArguments | ArchiveArguments, tier: Tier, **fields: Any
) -> str:
    """Follow a fact to global scope if the call names no scope, and from the core to an index.

    A fact in an index is always shown too, so to a model it is one of the core.
    """
    try:
        return _write(call, arguments, tier, scope=arguments.scope, **fields)
    except Refusal as refusal:
        fact = _found_elsewhere(call, refusal)
        if fact is None or fact.name is not None or fact.live != (tier == "core"):
            raise
        if arguments.scope not in (None, fact.scope):
            raise
    return _write(call, arguments, fact.tier, id=fact.id, **fields)


def _write(
    call: Call, arguments: MemoryArguments | ArchiveArguments, tier: Tier, **fields: Any
) -> str:
    action, content = _action(arguments), arguments.content
    params = call.params(
        writing.WriteParams,
        action=action,
        tier=tier,
        content=(content or arguments.entry) if action == "add" else content,
        old_text=None if action == "add" else _named(arguments),
        **fields,
    )
    result = writing.write_entry(call.client, params)
    if action == "remove":
        return write_replies.removed(result)
    return write_replies.written(call.workspace.latest(), result)


def _action(arguments: MemoryArguments | ArchiveArguments) -> str:
    """A text alone can only be meant to be added."""
    if arguments.action is None and (arguments.entry or not arguments.content):
        raise InvalidParams("Give an `action`: add, replace or remove.")
    return arguments.action or "add"


def _named(arguments: MemoryArguments | ArchiveArguments) -> str:
    """Unless `content` is a new text, it can name the fact too."""
    if named := arguments.entry or (arguments.action != "replace" and arguments.content):
        return named
    raise InvalidParams("Say which fact: give `entry`, with its id or some of its words.")


def _found_elsewhere(call: Call, refusal: Refusal) -> Entry | None:
    """The one entry that a miss found in another tier or scope."""
    match refusal.data:
        case {"elsewhere": {"id": str(id)}, "candidates": [_]}:
            return call.workspace.get(id)
    return None
