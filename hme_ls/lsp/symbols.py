"""Symbols: the outline of one memory file, and any entry by its name."""

import heapq
from collections.abc import Iterator
from functools import lru_cache

import msgspec
from lsprotocol import types

from hme_ls.engine.checks import File
from hme_ls.engine.entries import links, spans
from hme_ls.engine.entries.spans import Span
from hme_ls.lsp.mapper import Mapper
from hme_ls.lsp.markup import brief
from hme_ls.lsp.server import Server, encoded, feature
from hme_ls.lsp.targets import Range
from hme_ls.model import Entry
from hme_ls.text.names import fold_name

_NAME_LENGTH = 100
_MOST_FOUND = 200
_BELOW_HEADINGS = 7

_Item = tuple[Span, int, str, types.SymbolKind]
"""Its first line (all its lines, for a fact), its depth in the outline, its name and its kind."""


# An editor asks for the outline after each edit. lsprotocol's own classes would take several times
# as long to build and encode.


class _Location(msgspec.Struct):
    uri: str
    range: Range


class _FlatSymbol(msgspec.Struct):
    name: str
    kind: types.SymbolKind
    location: _Location


class _Symbol(msgspec.Struct, omit_defaults=True, rename="camel"):
    name: str
    kind: types.SymbolKind
    range: Range
    selection_range: Range
    children: "list[_Symbol]" = []


@feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def outline(ls: Server, params: types.DocumentSymbolParams) -> msgspec.Raw | None:
    if (page := ls.page(params.text_document.uri)) is None:
        return None
    items = sorted(_items(page.file), key=lambda item: (item[1] > 0, item[0]))
    if ls.supports("text_document.document_symbol.hierarchical_document_symbol_support"):
        return encoded(_nested(page.mapper, items))
    return encoded(
        [
            _FlatSymbol(name, kind, _Location(page.mapper.uri, Range.of(page.mapper, span)))
            for span, _, name, kind in items
        ]
    )


def _nested(mapper: Mapper, items: list[_Item]) -> list[_Symbol]:
    document = mapper.document
    built: list[tuple[int, int, _Symbol]] = []
    # From the end, so that an item finds its children built and knows where it stops.
    for span, depth, name, kind in reversed(items):
        children = []
        while built and built[-1][0] > depth:
            children.append(built.pop()[2])
        stop = built[-1][1] if built else len(document.lines)
        last = span.end_line if depth == _BELOW_HEADINGS else max(stop - 1, span.line)
        whole = Span.of_lines(document, span.line if depth else 0, last)
        symbol = _Symbol(name, kind, Range.of(mapper, whole), Range.of(mapper, span), children)
        built.append((depth, span.line, symbol))
    return [symbol for _, _, symbol in reversed(built)]


def _items(file: File) -> Iterator[_Item]:
    contents, document = file.contents, file.document
    taken: set[int] = set()
    for entry in file.entries:
        if entry.name:
            span, depth = spans.heading(contents, entry), 0 if contents.stem(entry) else 2
        else:
            span = Span.of_lines(document, entry.line, spans.last_line(entry))
            depth = _BELOW_HEADINGS
        taken.update(range(span.line, span.end_line + 1))
        yield span, depth, _name(entry), _kind(entry)
    index_links = links.links_in(contents, file.path) if file.path == contents.index else []
    for link in index_links:
        span = Span.of_lines(document, document.position(link.span[0])[0])
        if not link.wiki and span.line not in taken:
            taken.add(span.line)
            for note in links.follow(file.workspace, file.mount, file.path, link):
                yield span, _BELOW_HEADINGS, _name(note), _kind(note)
    others = (n for n, line in enumerate(document.lines) if n not in taken and "#" in line)
    for line, level, title in spans.headings(contents, file.path, others):
        yield Span.of_lines(document, line), level, _label(title), types.SymbolKind.Namespace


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
    return _label(entry.name or entry.text) or "(unnamed)"


@lru_cache(maxsize=1 << 14)
def _label(text: str) -> str:
    """Masking takes most of an outline's time, and an edit changes few names: hence the cache."""
    return brief(text, _NAME_LENGTH)


def _kind(entry: Entry) -> types.SymbolKind:
    return types.SymbolKind.String if entry.name is None else types.SymbolKind.File
