"""The project's files that entries cite: as links, in hovers, and when they are renamed."""

import os
from collections.abc import Iterable, Iterator

from lsprotocol import types

from hme_ls.engine.citations import cited_files, rewriting, staleness
from hme_ls.engine.citations.cited_files import CitedFile
from hme_ls.engine.entries import spans
from hme_ls.engine.entries.spans import Span
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.lsp.server import Page, Server, feature
from hme_ls.lsp.wording import counted

_ANY_FILE = types.FileOperationFilter(scheme="file", pattern=types.FileOperationPattern(glob="**"))


def cited_at(page: Page, cursor: Span) -> CitedFile | None:
    found = cited_files.in_document(page.file.workspace, page.file.path)
    return next((cited for cited in found if cited.span.touches(cursor)), None)


def document_links(ls: Server, page: Page) -> Iterator[types.DocumentLink]:
    for cited in cited_files.in_document(page.file.workspace, page.file.path):
        if cited.path:
            line = "" if cited.line is None else f"#L{cited.line + 1}"
            target = ls.uri(cited.path) + line
            yield types.DocumentLink(range=page.mapper.range(cited.span), target=target)


def card(page: Page, cited: CitedFile) -> Iterator[str]:
    """The paragraphs of a hover, as plain text. The first is its title."""
    workspace, stale = page.file.workspace, cited.stale
    if stale or cited.path is None:
        yield cited.written
        if stale and stale.moved_to:
            verb = "It has moved to" if stale.is_recorded else "It is gone. Perhaps it is now"
            yield f"{verb} {stale.moved_to}."
        else:
            yield "The project once had this, and no longer has."
        return
    relative = os.path.relpath(cited.path, staleness.code_root(workspace)).replace(os.sep, "/")
    yield relative
    entry = spans.entry_on(page.file.contents, page.file.path, cited.span.line)
    if entry and relative in staleness.of(workspace, entry).changed:
        yield "It has changed since this entry was last written."
    citing = [one for one in cited_files.citing(workspace, cited.path) if one.by != "folder"]
    yield f"Cited by {counted(max(len(citing), 1), 'entry', 'entries')}."


@feature(
    types.WORKSPACE_WILL_RENAME_FILES, types.FileOperationRegistrationOptions(filters=[_ANY_FILE])
)
def will_rename(ls: Server, params: types.RenameFilesParams) -> types.WorkspaceEdit | None:
    """The edit that makes the entries which cite these files follow them."""
    pairs = ((ls.path(file.old_uri), ls.path(file.new_uri)) for file in params.files)
    renames = {old: new for old, new in pairs if old and new}
    for view in ls.views.folders():
        shown = view.shown(ls.buffers)
        if not shown.settings.read_only and _mentions(shown, renames):
            staleness.wait(shown)
            if texts := rewriting.after_rename(shown, renames):
                return ls.edit(shown, texts)
    return None


def _mentions(workspace: Workspace, paths: Iterable[str]) -> bool:
    """The editor waits for our answer, so the code is read only if memory has one of the names."""
    names = [os.path.basename(path) for path in paths]
    return any(name in entry.source for entry in workspace.entries() for name in names)
