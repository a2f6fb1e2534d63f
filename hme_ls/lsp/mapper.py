"""The one place where our code-point columns become an editor's positions, and back."""

from bisect import bisect_right
from itertools import accumulate

from lsprotocol import types
from pygls.workspace import PositionCodec

from hme_ls.engine.entries.spans import Span
from hme_ls.lsp.buffers import Buffer
from hme_ls.text.document import BOM, Document
from hme_ls.text.lines import changed_span, split_lines


class Mapper:
    """For one version of one file. pygls's own methods also break lines where editors do not."""

    def __init__(
        self, codec: PositionCodec, document: Document, uri: str, buffer: Buffer | None
    ) -> None:
        self.document = document
        self.uri = uri
        self.version = buffer.version if buffer else None
        self._units = codec.client_num_units
        # Most editors hide the byte order mark. One that sends it counts it too.
        self._lead = self._units(BOM) if buffer and buffer.text.startswith(BOM) else 0

    def range(self, span: Span) -> types.Range:
        start, end = self.ends(span)
        return types.Range(types.Position(*start), types.Position(*end))

    def ends(self, span: Span) -> tuple[tuple[int, int], tuple[int, int]]:
        """The editor's line and character for each end of a span."""
        line, column, end_line, end_column = span
        return self._position(line, column), self._position(end_line, end_column)

    def between(self, start: int, end: int) -> types.Range:
        return self.range(Span.between(self.document, start, end))

    def location(self, span: Span) -> types.Location:
        return types.Location(uri=self.uri, range=self.range(span))

    def span(self, start: types.Position, end: types.Position | None = None) -> Span:
        """A position beyond the end of a line, or of the file, counts as that end."""
        return Span(*min(ends := (self._place(start), self._place(end or start))), *max(ends))

    def edits(self, text: str) -> list[types.TextEdit]:
        """Small edits that give the file this text, so that cursors and marks stay in place."""
        start, end, new_end = changed_span(self.document.text, text)
        were, lines = split_lines(self.document.text[start:end]), split_lines(text[start:new_end])
        if len(lines) != len(were):
            return [types.TextEdit(range=self.between(start, end), new_text=text[start:new_end])]
        pairs = zip(accumulate(map(len, were), initial=start), were, lines, strict=False)
        return [self._line_edit(start, old, new) for start, old, new in pairs if old != new]

    def _line_edit(self, start: int, old: str, new: str) -> types.TextEdit:
        from rapidfuzz.distance import Postfix, Prefix

        head = Prefix.similarity(old.rstrip("\r\n"), new)
        tail = Postfix.similarity(old[head:], new[head:])
        changed = self.between(start + head, start + len(old) - tail)
        return types.TextEdit(range=changed, new_text=new[head : len(new) - tail])

    def _position(self, line: int, column: int) -> tuple[int, int]:
        before = self._line(line)[:column] if column else ""
        units = column if before.isascii() else self._units(before)
        return line, units + (0 if line else self._lead)

    def _place(self, position: types.Position) -> tuple[int, int]:
        if position.line >= len(self.document.lines):
            return self.document.position(len(self.document.text))
        text = self._line(position.line).rstrip("\r\n")
        units = max(position.character - (0 if position.line else self._lead), 0)
        if text.isascii():
            return position.line, min(units, len(text))
        return position.line, bisect_right(list(accumulate(map(self._units, text[:units]))), units)

    def _line(self, number: int) -> str:
        lines = self.document.lines
        return lines[number] if number < len(lines) else ""
