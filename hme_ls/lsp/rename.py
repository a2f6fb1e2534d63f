"""Renaming the note that a cursor is in, or that its link leads to."""

from lsprotocol import types

from hme_ls.engine.changes import rename
from hme_ls.engine.entries import links
from hme_ls.engine.entries.spans import Span
from hme_ls.errors import Refusal
from hme_ls.lsp.server import Page, Server, feature
from hme_ls.model import Entry


@feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare(ls: Server, params: types.PrepareRenameParams) -> types.PrepareRenameResult | None:
    if (page := ls.page(params.text_document.uri)) is None:
        return None
    span, note = _note_at(page, params.position)
    return types.PrepareRenamePlaceholder(
        range=page.mapper.range(span), placeholder=note.name or ""
    )


@feature(types.TEXT_DOCUMENT_RENAME)
def apply(ls: Server, params: types.RenameParams) -> types.WorkspaceEdit | None:
    # In a large store, an edit made a moment ago may not have been reported yet.
    for view in ls.views.all():
        view.saved.refreshed(thorough=True)
    if (page := ls.page(params.text_document.uri)) is None:
        return None
    workspace, (_, note) = page.file.workspace, _note_at(page, params.position)
    can_move = ls.can_edit_files(types.ResourceOperationKind.Rename)
    backlinks = page.view.checker.backlinks
    texts, moves = rename.rename(workspace, backlinks, note, params.new_name, move_file=can_move)
    return ls.edit(workspace, texts, moves)


def _note_at(page: Page, position: types.Position) -> tuple[Span, Entry]:
    document, cursor = page.file.document, page.mapper.span(position)
    link, entries = links.pointed_at(*page.file, cursor)
    notes = [entry for entry in entries if entry.name is not None]
    if len(notes) > 1:
        raise Refusal("ambiguous", "This could mean several notes. Open one, and rename it there.")
    if not notes:
        raise Refusal(
            "no-match", "Only a note can be renamed: put the cursor in one, or on a link."
        )
    if link is None:
        return Span.of_lines(document, cursor.line), notes[0]
    target = Span.between(document, *link.target_span)
    return target if target.touches(cursor) else Span.between(document, *link.span), notes[0]
