"""Code actions: the fixes for the problems in a range, and the commands that suit its entries."""

from collections.abc import Iterator
from typing import Any, get_args

import msgspec
from lsprotocol import types

from hme_ls.engine import checks
from hme_ls.engine.entries import links
from hme_ls.engine.entries.spans import Span
from hme_ls.lsp import collisions
from hme_ls.lsp.commands import ENTRY_COMMANDS, Arguments
from hme_ls.lsp.diagnostics import diagnostic
from hme_ls.lsp.server import Page, Server, feature
from hme_ls.model import Category, Entry

_FIX, _MOVE = types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorMove
_MOST_PROBLEMS = 20


@feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(code_action_kinds=[_FIX, _MOVE]))
def actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction] | None:
    if (page := ls.page(params.text_document.uri)) is None:
        return None
    span = page.mapper.span(params.range.start, params.range.end)
    asked = tuple(f"{_name(kind)}." for kind in params.context.only or ()) or ""
    offers = {_FIX: _fixes(ls, page, span), _MOVE: _moves(page, span)}
    wanted = (found for kind, found in offers.items() if f"{kind.value}.".startswith(asked))
    is_read_only = page.file.workspace.settings.read_only
    return [action for found in wanted for action in found if not (is_read_only and action.command)]


def _name(kind: types.CodeActionKind | str) -> str:
    return kind.value if isinstance(kind, types.CodeActionKind) else kind


def _fixes(ls: Server, page: Page, span: Span) -> Iterator[types.CodeAction]:
    workspace = page.file.workspace
    path = page.file.path
    if (merged := collisions.merged_text(page.view.saved, path, ls.buffers.get(path))) is not None:
        edit = ls.edit(workspace, {path: merged})
        yield types.CodeAction(title=collisions.FIX, kind=_FIX, edit=edit, is_preferred=True)
    problems = page.view.checker.check(workspace, path)
    on_lines = [
        p for p in problems if p.span.line <= span.end_line and span.line <= p.span.end_line
    ]
    touched = [problem for problem in on_lines if problem.span.touches(span)]
    for problem in (touched or on_lines)[:_MOST_PROBLEMS]:
        for fix in checks.fixes(workspace, problem):
            action = types.CodeAction(
                title=fix.title,
                kind=_FIX,
                diagnostics=[diagnostic(ls, workspace, page.mapper, problem)],
                is_preferred=fix.is_certain or None,
            )
            if fix.archives:
                newer = fix.in_favour_of and fix.in_favour_of.id
                action.command = _command(
                    page, fix.title, "archive", list(fix.archives), duplicate_of=newer
                )
            else:
                action.edit = ls.edit(workspace, fix.texts)
            if action.command or action.edit:
                yield action


def _moves(page: Page, span: Span) -> Iterator[types.CodeAction]:
    selected = links.selected(*page.file, span)

    def offer(name: str, title: str, **more: Any) -> Iterator[types.CodeAction]:
        suits = ENTRY_COMMANDS[name].suits
        if entries := [entry for entry in selected if suits(page.file.workspace, entry)]:
            title = title.format(f" {len(entries):,} entries" if entries[1:] else "")
            command = _command(page, title, name, entries, **more)
            yield types.CodeAction(title=title, kind=_MOVE, command=command)

    for category in get_args(Category):
        yield from offer("archive", f"Archive{{}} under {category}", category=category)
    yield from offer("restore", "Restore{} from the archive")
    yield from offer("promote", "Promote{} to global memory")
    if len(selected) == 1 and _has_history(page, selected[0]):
        yield from offer("rollback", "Roll back the last change")


def _has_history(page: Page, entry: Entry) -> bool:
    """The times speak for changes that another program made, and kept in its own history."""
    history = page.file.workspace.mount_of(entry).store.history
    return entry.updated > entry.created or history.has_earlier_version(entry.id)


def _command(page: Page, title: str, name: str, entries: list[Entry], **more: Any) -> types.Command:
    arguments = Arguments(uri=page.mapper.uri, ids=tuple(entry.id for entry in entries), **more)
    return types.Command(
        title=title, command=f"hme.{name}", arguments=[msgspec.to_builtins(arguments)]
    )
