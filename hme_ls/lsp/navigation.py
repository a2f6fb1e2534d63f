"""Getting about: from a link to its note or a cited file, and from a note to its links."""

from lsprotocol import types

from hme_ls.engine.entries import links, spans
from hme_ls.engine.entries.spans import Span
from hme_ls.lsp import citations
from hme_ls.lsp.server import Server, feature
from hme_ls.text.document import Document
from hme_ls.text.markdown import Link


@feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(ls: Server, params: types.DefinitionParams) -> list[types.Location] | None:
    if (page := ls.page(params.text_document.uri)) is None:
        return None
    workspace, _, document = page.file
    cursor = page.mapper.span(params.position)
    link, entries = links.pointed_at(*page.file, cursor)
    if link is None and (cited := citations.cited_at(page, cursor)) and cited.path:
        start = types.Position(cited.line or 0, 0)
        return [types.Location(uri=ls.uri(cited.path), range=types.Range(start, start))]
    anchor = link.anchor if link else ""
    return [
        ls.mapper(workspace, note.path).location(
            spans.heading(workspace.mount_of(note).contents, note, anchor)
        )
        for note in entries
        if link or note.path != document.path
    ] or None


@feature(types.TEXT_DOCUMENT_REFERENCES)
def references(ls: Server, params: types.ReferenceParams) -> list[types.Location] | None:
    if (page := ls.page(params.text_document.uri)) is None:
        return None
    workspace, backlinks = page.file.workspace, page.view.checker.backlinks
    _, entries = links.pointed_at(*page.file, page.mapper.span(params.position))
    notes = [entry for entry in entries if entry.name is not None]
    declared = notes if params.context.include_declaration else []
    return [ls.location(workspace, note) for note in declared] + [
        ls.mapper(workspace, document.path).location(
            Span.between(document, *_naming_part(document, link))
        )
        for note in notes
        for _, document, link in backlinks.references(workspace, note)
    ]


def _naming_part(document: Document, link: Link) -> tuple[int, int]:
    """What VS Code's own Markdown support reports for a link. It lists equal ranges only once."""
    start, end = link.span
    return (start + 2, end - 2) if document.text.startswith("[[", start) else link.target_span


@feature(types.TEXT_DOCUMENT_DOCUMENT_LINK)
def document_links(ls: Server, params: types.DocumentLinkParams) -> list[types.DocumentLink] | None:
    if (page := ls.page(params.text_document.uri)) is None:
        return None
    workspace, mount, document = page.file
    found = []
    for link in links.links_in(mount.contents, document.path):
        match links.follow(workspace, mount, document.path, link):
            case [note]:
                contents = workspace.mount_of(note).contents
                line = spans.heading(contents, note, link.anchor).line if link.anchor else note.line
                target = ls.uri(note.path) + (f"#L{line + 1}" if line else "")
                range = page.mapper.between(*link.target_span)
                found.append(types.DocumentLink(range=range, target=target))
    return [*found, *citations.document_links(ls, page)]
