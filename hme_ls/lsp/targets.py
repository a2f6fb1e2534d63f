"""How an editor names entries in a request, and how we name a place in the answer."""

from typing import Annotated, Self

import msgspec
from lsprotocol import types

from hme_ls.api.shapes import Shape
from hme_ls.engine.entries.spans import Span
from hme_ls.lsp.mapper import Mapper
from hme_ls.model import Entry

_Index = Annotated[int, msgspec.Meta(ge=0, lt=1 << 31)]


class Position(msgspec.Struct):
    line: _Index
    character: _Index


class Range(msgspec.Struct):
    start: Position
    end: Position

    @classmethod
    def of(cls, mapper: Mapper, span: Span) -> Self:
        start, end = mapper.ends(span)
        return cls(Position(*start), Position(*end))

    def span(self, mapper: Mapper) -> Span:
        ends = self.start, self.end
        return mapper.span(*(types.Position(end.line, end.character) for end in ends))


class Target(Shape, kw_only=True, omit_defaults=True):
    """`uri` and `range`, or `ids`. With `ids`, `uri` or `workspace` says whose memory is meant."""

    uri: str | None = None
    range: Range | None = None
    ids: tuple[str, ...] = ()
    workspace: str | None = None

    def naming(self, *entries: Entry) -> "Target":
        """These entries, in the same memory."""
        return Target(uri=self.uri, workspace=self.workspace, ids=tuple(e.id for e in entries))


class Location(Shape, kw_only=True):
    uri: str
    line: int = 0
