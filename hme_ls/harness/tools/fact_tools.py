"""The tools for one-line facts, and `recall`. Their names and parameters are hme-plugin's."""

from typing import Literal

from msgspec.structs import replace

from hme_ls.api import lifecycle, reading, writing
from hme_ls.api.shapes import EntryParams
from hme_ls.errors import Refusal
from hme_ls.harness import replies
from hme_ls.harness.tools import naming
from hme_ls.harness.tools.toolbox import Arguments, Call, tool
from hme_ls.model import Category, Scope


class MemoryArguments(Arguments, kw_only=True):
    action: Literal["add", "replace", "remove"]
    target: Literal["memory", "user"]
    content: str = ""
    old_text: str = ""
    demote: tuple[str, ...] = ()


@tool(writes=True)
def memory(call: Call, arguments: MemoryArguments) -> str:
    """Edit core facts of this project (memory) or all projects (user). old_text: part of the
    fact to replace whole or remove. demote: facts to archive for room."""
    scope: Scope = "global" if arguments.target == "user" else "project"
    try:
        return _write(call, arguments, tier="core", scope=scope, demote=arguments.demote)
    except Refusal as refusal:
        # A fact in an index is always shown too, so to a model it is one of the core.
        is_miss = refusal.reason == "no-match" and arguments.action != "add"
        fact = naming.index_fact(call.workspace, arguments.old_text, scope) if is_miss else None
        if fact is None:
            raise
    return _write(call, replace(arguments, old_text=fact.id), tier="note")


class ArchiveArguments(Arguments, kw_only=True):
    action: Literal["add", "replace", "remove", "move", "restore"]
    category: Category | None = None
    content: str = ""
    old_text: str = ""
    scope: Scope | None = None


@tool(writes=True)
def archive(call: Call, arguments: ArchiveArguments) -> str:
    """Edit archive facts; move demotes a core fact, restore undoes it. Add only on four yeses:
    Useful in later sessions? Not in the code or docs? A method, not an instance? Lasting?"""
    scope, category = arguments.scope, arguments.category
    if arguments.action not in ("move", "restore"):
        return _write(call, arguments, tier="archive", scope=scope, category=category)
    which = naming.fact(arguments.old_text) | {"scope": scope or call.workspace.nearest_scope}
    if arguments.action == "restore":
        restored = lifecycle.restore(call.client, call.params(EntryParams, **which))
        return replies.moved("restore", restored)
    params = call.params(lifecycle.MoveParams, **which, category=category or "facts")
    return replies.moved("archive", lifecycle.archive(call.client, params))


class RecallArguments(Arguments, kw_only=True):
    query: str


@tool()
def recall(call: Call, arguments: RecallArguments) -> str:
    """Search all memory by key words."""
    params = call.params(reading.RecallParams, query=arguments.query)
    return replies.hits(reading.search(call.client, params))


def _write(call: Call, arguments: MemoryArguments | ArchiveArguments, **where: object) -> str:
    action = arguments.action
    which = {} if action == "add" else naming.fact(arguments.old_text)
    params = call.params(
        writing.WriteParams, action=action, content=arguments.content, **which, **where
    )
    return replies.written(writing.write_entry(call.client, params), is_removal=action == "remove")
