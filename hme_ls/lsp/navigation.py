"""Getting about: from a link to its note, and from a note to its links."""

from lsprotocol import types

from hme_ls.engine.entries import links, spans
from hme_ls.engine.entries.spans import Span
from hme_ls.lsp.server import Server, feature


@feature(types.TEXT_DOCUMENT_DEFINITION)
def definition(ls: Server, params: types.DefinitionParams) -> list[types.Location] | None:
    if (page := ls.page(params.text_document.uri)) is None:
        return None
    workspace, _, document = page.file
    link, entries = links.pointed_at(*page.file, page.mapper.span(params.position))
    anchor = links.anchor(document, link) if link else ""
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
        ls.mapper(workspace, document.path).location(Span.between(document, *link.span))
        for note in notes
        for _, document, link in backlinks.references(workspace, note)
    ]


@feature(types.TEXT_DOCUMENT_DOCUMENT_LINK)
def document_links(ls: Server, params: types.DocumentLinkParams) -> list[types.DocumentLink] | None:
    if (page := ls.page(params.text_document.uri)) is None:
        return None
    workspace, mount, document = page.file
    found = []
    for link in links.links_in(mount.contents, document.path):
        match links.follow(workspace, mount, document.path, link):
            case [note]:
                line = f"#L{note.line + 1}" if note.line else ""
                target = ls.mapper(workspace, note.path).uri + line
                range = page.mapper.between(*link.target_span)
                found.append(types.DocumentLink(range=range, target=target))
    return found
