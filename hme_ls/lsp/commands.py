"""Archive, restore, promote and roll back: on entries named by id, or on a range of a file.

Agents read only what is saved, so commands work on the saved files, and refuse to touch one that
has unsaved text.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import msgspec
from lsprotocol import types

from hme_ls.api import shapes
from hme_ls.engine.changes import move
from hme_ls.engine.changes.transaction import Transaction, transact
from hme_ls.engine.entries import links, lookup
from hme_ls.engine.entries.lookup import Target
from hme_ls.engine.history import rollback
from hme_ls.engine.upkeep import duplicates
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.lsp.buffers import path_of
from hme_ls.lsp.server import Server, feature
from hme_ls.model import Category, Entry

_TEXT_LENGTH = 200
_Index = Annotated[int, msgspec.Meta(ge=0, lt=1 << 31)]


class _Position(msgspec.Struct):
    line: _Index
    character: _Index


class _Range(msgspec.Struct):
    start: _Position
    end: _Position


class Arguments(shapes.Shape, kw_only=True, omit_defaults=True):
    """`uri` and `range`, or `ids`. With `ids`, `uri` or `workspace` says whose memory is meant."""

    uri: str | None = None
    range: _Range | None = None
    ids: tuple[str, ...] = ()
    workspace: str | None = None
    category: Category = "facts"
    change: str | None = None
    duplicate_of: str | None = None


class Command(NamedTuple):
    verb: str
    suits: Callable[[Entry], bool]
    """Which entries of a range it acts on."""
    plan: Callable[[Transaction, str, Arguments], Entry]


def _archive(transaction: Transaction, id: str, arguments: Arguments) -> Entry:
    entry = lookup.find(transaction.workspace, Target(id), lookup.LIVE)
    if arguments.duplicate_of:
        newer = lookup.find(transaction.workspace, Target(arguments.duplicate_of), lookup.LIVE)
        return duplicates.supersede(transaction, entry, newer)
    return move.archive(transaction, entry, arguments.category)


def _restore(transaction: Transaction, id: str, arguments: Arguments) -> Entry:
    return move.restore(transaction, lookup.find(transaction.workspace, Target(id), ["archive"]))


def _promote(transaction: Transaction, id: str, arguments: Arguments) -> Entry:
    return move.promote(transaction, lookup.find(transaction.workspace, Target(id)))


def _roll_back(transaction: Transaction, id: str, arguments: Arguments) -> Entry:
    return rollback.rollback(transaction, Target(id), arguments.change)


COMMANDS = {
    "hme.archive": Command("archive", lambda entry: entry.live, _archive),
    "hme.restore": Command("restore", lambda entry: not entry.live, _restore),
    "hme.promote": Command("promote", lambda entry: entry.scope == "project", _promote),
    "hme.rollback": Command("roll back", lambda entry: True, _roll_back),
}


def register(ls: Server) -> None:
    def handler(command: Command) -> Callable[..., object]:
        return lambda *given: _execute(ls, command, _arguments(next(iter(given), {})))

    for name, command in COMMANDS.items():
        ls.command(name)(handler(command))


@feature("editor/entries")
def entries_in(ls: Server, params: object) -> object:
    """The entries that a range touches, with their texts cut short."""
    entries = _selected(ls, _arguments(params))
    return _result([shapes.Entry.of(entry, text=entry.text[:_TEXT_LENGTH]) for entry in entries])


def _execute(ls: Server, command: Command, arguments: Arguments) -> object:
    path = path_of(arguments.uri) if arguments.uri else None
    view = ls.views.of(path) if path else None
    workspace = (view or ls.views.at(arguments.workspace)).writable(ls.buffers)
    # Also where the file would stay as it is: the entry that is meant is the one on screen.
    workspace.check_saved([path] if path else [])
    ids = arguments.ids or [entry.id for entry in _selected(ls, arguments) if command.suits(entry)]
    if not ids:
        raise Refusal("no-match", f"There is no entry to {command.verb} here.")
    workspace.check_saved(entry.path for entry in filter(None, map(workspace.get, ids)))

    def plan(transaction: Transaction) -> list[Entry]:
        return [command.plan(transaction, id, arguments) for id in dict.fromkeys(ids)]

    return _result(list(map(shapes.Entry.of, transact(workspace, plan))))


def _selected(ls: Server, arguments: Arguments) -> list[Entry]:
    if arguments.uri is None or arguments.range is None:
        raise InvalidParams("Name the entries with `uri` and `range`, or with `ids`.")
    if (page := ls.page(arguments.uri)) is None:
        return []
    ends = arguments.range.start, arguments.range.end
    span = page.mapper.span(*(types.Position(end.line, end.character) for end in ends))
    return links.selected(*page.file, span)


def _arguments(given: object) -> Arguments:
    try:
        return msgspec.convert(given, Arguments)
    except msgspec.ValidationError as error:
        raise InvalidParams(f"Invalid arguments: {error}.") from None


def _result(entries: list[shapes.Entry]) -> Any:
    return msgspec.Raw(msgspec.json.encode({"entries": entries}))
