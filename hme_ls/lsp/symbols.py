"""Symbols: the outline of one memory file, and any entry by its name."""

import heapq
from collections.abc import Iterator

from lsprotocol import types

from hme_ls.engine.checks import File
from hme_ls.engine.entries import links, spans
from hme_ls.engine.entries.spans import Span
from hme_ls.lsp.markup import brief
from hme_ls.lsp.server import Server, feature
from hme_ls.model import Entry
from hme_ls.text.names import fold_name

_NAME_LENGTH = 100
_MOST_FOUND = 200
_BELOW_HEADINGS = 7

_Item = tuple[Span, int, str, types.SymbolKind]
"""Its first line (all its lines, for a fact), its depth in the outline, its name and its kind."""


@feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def outline(ls: Server, params: types.DocumentSymbolParams) -> types.DocumentSymbolResult:
    if (page := ls.page(params.text_document.uri)) is None:
        return None
    items = sorted(_items(page.file), key=lambda item: (item[1] > 0, item[0]))
    if not ls.supports("text_document.document_symbol.hierarchical_document_symbol_support"):
        return [
            types.SymbolInformation(name=name, kind=kind, location=page.mapper.location(span))
            for span, _, name, kind in items
        ]
    document = page.file.document
    built: list[tuple[int, int, types.DocumentSymbol]] = []
    # From the end, so that an item finds its children built and knows where it stops.
    for span, depth, name, kind in reversed(items):
        children = []
        while built and built[-1][0] > depth:
            children.append(built.pop()[2])
        stop = built[-1][1] if built else len(document.lines)
        last = span.end_line if depth == _BELOW_HEADINGS else max(stop - 1, span.line)
        symbol = types.DocumentSymbol(
            name=name,
            kind=kind,
            range=page.mapper.range(Span.of_lines(document, span.line if depth else 0, last)),
            selection_range=page.mapper.range(span),
            children=children or None,
        )
        built.append((depth, span.line, symbol))
    return [symbol for _, _, symbol in reversed(built)]


def _items(file: File) -> Iterator[_Item]:
    contents, document = file.contents, file.document
    taken: set[int] = set()
    for entry in file.entries:
        block = Span.of_lines(document, entry.line, spans.last_line(entry))
        span = spans.heading(contents, entry) if entry.name else block
        depth = 0 if contents.stem(entry) else 2
        taken.update(range(span.line, span.end_line + 1))
        yield span, depth if entry.name else _BELOW_HEADINGS, _name(entry), _kind(entry)
    index_links = links.links_in(contents, file.path) if file.path == contents.index else []
    for link in index_links:
        span = Span.of_lines(document, document.position(link.span[0])[0])
        if not link.wiki and span.line not in taken:
            taken.add(span.line)
            for note in links.follow(file.workspace, file.mount, file.path, link):
                yield span, _BELOW_HEADINGS, _name(note), _kind(note)
    for line, level, title in spans.headings(contents, file.path, range(len(document.lines))):
        if line not in taken:
            name = brief(title, _NAME_LENGTH)
            yield Span.of_lines(document, line), level, name, types.SymbolKind.Namespace


@feature(types.WORKSPACE_SYMBOL)
def search(ls: Server, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    """Notes before facts, and the closest names first."""
    words = fold_name(params.query).replace("-", " ").split()
    shown = [view.shown(ls.buffers) for view in ls.views.all()]
    found = {
        entry.id: (entry, workspace)
        for workspace in shown
        for entry in workspace.entries()
        if all(map(fold_name(entry.name or entry.text).__contains__, words))
    }

    def rank(id: str) -> tuple[bool, bool, int]:
        entry = found[id][0]
        return entry.name is None, not entry.live, len(entry.name or entry.text)

    return [
        types.SymbolInformation(
            name=_name(entry),
            kind=_kind(entry),
            location=ls.location(workspace, entry),
            container_name=f"{entry.scope} {entry.tier}",
        )
        for entry, workspace in map(found.__getitem__, heapq.nsmallest(_MOST_FOUND, found, rank))
    ]


def _name(entry: Entry) -> str:
    return brief(entry.name or entry.text, _NAME_LENGTH) or "(unnamed)"


def _kind(entry: Entry) -> types.SymbolKind:
    return types.SymbolKind.String if entry.name is None else types.SymbolKind.File
