"""The commands that change memory: on entries named by id, or on a range of a file.

Agents read only what is saved, so commands work on the saved files, and refuse to touch one that
has unsaved text.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from hme_ls.api import shapes
from hme_ls.engine.changes import move, rename, write
from hme_ls.engine.changes.transaction import Transaction, transact
from hme_ls.engine.entries import links, lookup
from hme_ls.engine.history import rollback
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.engine.upkeep import duplicates
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.lsp import tidying
from hme_ls.lsp.markup import brief
from hme_ls.lsp.server import Server, decoded, encoded, own_request
from hme_ls.lsp.targets import Location, Target
from hme_ls.model import Category, Entry, Scope

_TEXT_LENGTH = 200
_SUMMARY_LENGTH = 80


class Arguments(Target, kw_only=True, omit_defaults=True):
    """Whom a command is for, and the fields that only some commands take."""

    category: Category = "facts"
    duplicate_of: str | None = None
    change: str | None = None
    undo_later: bool = False
    name: str = ""
    text: str = ""
    allow_secret: bool = False
    scope: Scope = "project"
    tier: Literal["core", "archive"] = "core"
    steps: tuple[tidying.Step, ...] = ()

    @property
    def content(self) -> write.Content:
        return write.Content(self.text, allow_secret=self.allow_secret)


class Found(shapes.Shape, kw_only=True):
    entries: list[shapes.Entry]


class Done(Found, kw_only=True):
    summary: str
    location: Location | None
    """Where the first entry now is."""
    undo: Arguments | None
    """What `hme.rollback` needs to take the command back, if it made just one change."""


def _archive(transaction: Transaction, id: str, arguments: Arguments) -> Entry:
    entry = lookup.find(transaction.workspace, lookup.Target(id), lookup.LIVE)
    if arguments.duplicate_of:
        kept = lookup.find(
            transaction.workspace, lookup.Target(arguments.duplicate_of), lookup.LIVE
        )
        return duplicates.supersede(transaction, entry, kept)
    return move.archive(transaction, entry, arguments.category)


def _restore(transaction: Transaction, id: str, arguments: Arguments) -> Entry:
    entry = lookup.find(transaction.workspace, lookup.Target(id), ["archive"])
    return move.restore(transaction, entry)


def _promote(transaction: Transaction, id: str, arguments: Arguments) -> Entry:
    return move.promote(transaction, _entry(transaction, id))


def _edit(transaction: Transaction, id: str, arguments: Arguments) -> Entry:
    entry = _entry(transaction, id)
    return write.replace(transaction, entry, arguments.content, entry.tier).entry


def _remove(transaction: Transaction, id: str, arguments: Arguments) -> Entry:
    return write.remove(transaction, _entry(transaction, id)).entry


def _rename(transaction: Transaction, id: str, arguments: Arguments) -> Entry:
    return rename.apply(transaction, _entry(transaction, id), arguments.name)


def _roll_back(transaction: Transaction, id: str, arguments: Arguments) -> Entry:
    target = lookup.Target(id)
    return rollback.rollback(transaction, target, arguments.change, undo_later=arguments.undo_later)


def _remember(transaction: Transaction, arguments: Arguments) -> list[Entry]:
    return [write.add(transaction, arguments.tier, arguments.scope, arguments.content).entry]


def _tidy(transaction: Transaction, arguments: Arguments) -> list[Entry]:
    return tidying.apply(transaction, arguments.steps)


def _entry(transaction: Transaction, id: str) -> Entry:
    return lookup.find(transaction.workspace, lookup.Target(id))


def _is_promotable(workspace: Workspace, entry: Entry) -> bool:
    """It is the project's, and global memory holds nothing with its name or, for a fact, text."""
    if entry.scope == "global":
        return False
    stores = [mount.contents for mount in workspace if mount.place.scope == "global"]
    if entry.name is not None:
        notes = (note for contents in stores for note in contents.namesakes(entry.name))
        return not any(lookup.is_called(workspace, note, entry.name) for note in notes)
    copies = Entry(tier="core", text=entry.text), Entry(tier="archive", text=entry.text)
    return not any(contents.find_twin(fact) for contents in stores for fact in copies)


class EntryCommand(NamedTuple):
    done: str
    suits: Callable[[Workspace, Entry], bool]
    plan: Callable[[Transaction, str, Arguments], Entry]


class FolderCommand(NamedTuple):
    done: str
    plan: Callable[[Transaction, Arguments], list[Entry]]


ENTRY_COMMANDS = {
    "archive": EntryCommand("Archived", lambda _, entry: entry.live, _archive),
    "restore": EntryCommand("Restored", lambda _, entry: not entry.live, _restore),
    "promote": EntryCommand("Promoted", _is_promotable, _promote),
    "edit": EntryCommand("Edited", lambda *_: True, _edit),
    "remove": EntryCommand("Removed", lambda *_: True, _remove),
    "rename": EntryCommand("Renamed", lambda _, entry: entry.name is not None, _rename),
    "rollback": EntryCommand("Rolled back", lambda *_: True, _roll_back),
}
_COMMANDS: dict[str, EntryCommand | FolderCommand] = {
    **ENTRY_COMMANDS,
    "remember": FolderCommand("Remembered", _remember),
    "tidy": FolderCommand("Archived", _tidy),
}


def register(ls: Server) -> None:
    def handler(name: str) -> Callable[..., object]:
        return lambda *given: encoded(_execute(ls, name, decoded(next(iter(given), {}), Arguments)))

    for name in _COMMANDS:
        ls.command(f"hme.{name}")(handler(name))


def suitable(workspace: Workspace, entry: Entry) -> list[str]:
    """The names of the commands that can change an entry."""
    if workspace.settings.read_only:
        return []
    return [name for name, command in ENTRY_COMMANDS.items() if command.suits(workspace, entry)]


def selected(ls: Server, target: Target, command: str = "") -> list[Entry]:
    """The entries that a range touches. For `rename`, a link stands for the note that it means."""
    if target.uri is None or target.range is None:
        raise InvalidParams("Name the entries with `uri` and `range`, or with `ids`.")
    if (page := ls.page(target.uri)) is None:
        return []
    span = target.range.span(page.mapper)
    if command == "rename":
        entries = links.pointed_at(*page.file, span)[1]
    else:
        entries = links.selected(*page.file, span)
    known = ENTRY_COMMANDS.get(command)
    return [entry for entry in entries if not known or known.suits(page.file.workspace, entry)]


@own_request("editor/entries")
def entries_in(ls: Server, params: Target) -> Found:
    """The entries that a range touches, with their texts cut short."""
    entries = selected(ls, params)
    return Found(entries=[shapes.Entry.of(e, text=e.text[:_TEXT_LENGTH]) for e in entries])


def _execute(ls: Server, name: str, arguments: Arguments) -> Done:
    command, workspace = _COMMANDS[name], ls.view(arguments).writable(ls.buffers)

    def plan(transaction: Transaction) -> tuple[list[Entry], list[str]]:
        if isinstance(command, FolderCommand):
            entries = command.plan(transaction, arguments)
        else:
            entries = [command.plan(transaction, id, arguments) for id in ids]
        return entries, [change.id for change in transaction.changes]

    try:
        ids = _saved_ids(ls, workspace, name, arguments) if name in ENTRY_COMMANDS else []
        entries, changes = transact(workspace, plan)
    except Refusal as refusal:
        if refusal.reason == "unsaved":
            refusal.data["uri"] = ls.uri(str(refusal.data["path"]))
        raise
    named = brief("; ".join(map(lookup.label, entries)), _SUMMARY_LENGTH)
    first = next(filter(None, (workspace.latest().get(entry.id) for entry in entries)), None)
    return Done(
        entries=list(map(shapes.Entry.of, entries)),
        summary=f"{command.done}: {named or 'nothing'}",
        location=Location(uri=ls.uri(first.path), line=first.line) if first else None,
        undo=_undoing(arguments, entries[0], changes[0]) if entries and len(changes) == 1 else None,
    )


def _saved_ids(ls: Server, workspace: Workspace, name: str, arguments: Arguments) -> list[str]:
    """The ids to act on. It refuses while the editor shows them otherwise than their files do."""
    if arguments.uri and (path := ls.path(arguments.uri)):
        workspace.check_saved([path])
    ids = arguments.ids or [entry.id for entry in selected(ls, arguments, name)]
    if not ids:
        raise Refusal(
            "no-match", f"There is no entry here that can be {_COMMANDS[name].done.lower()}."
        )
    view = ls.view(arguments)
    shown = view.shown(ls.buffers)
    for entry in filter(None, (workspace.get(id) or shown.get(id) for id in ids)):
        workspace.check_saved([entry.path])
        if name == "rename":
            workspace.check_saved(view.checker.backlinks.linking_files(shown, entry))
    return list(dict.fromkeys(ids))


def _undoing(arguments: Arguments, entry: Entry, change: str) -> Arguments:
    return Arguments(
        uri=arguments.uri, workspace=arguments.workspace, ids=(entry.id,), change=change
    )
