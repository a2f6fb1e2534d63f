"""Where things are in a file: spans of text, and the entries that they belong to."""

from bisect import bisect_right
from typing import NamedTuple, Self

from hme_ls.dialects import frontmatter
from hme_ls.dialects.contents import Contents
from hme_ls.dialects.document import Document
from hme_ls.dialects.text import split_lines
from hme_ls.model import Entry


class Span(NamedTuple):
    """Lines and code-point columns, from 0. The end is not part of it."""

    line: int = 0
    column: int = 0
    end_line: int = 0
    end_column: int = 0

    @classmethod
    def between(cls, document: Document, start: int, end: int) -> Self:
        return cls(*document.position(start), *document.position(end))

    @classmethod
    def of_lines(cls, document: Document, first: int, last: int | None = None) -> Self:
        """Whole lines, without the last one's line end."""
        if not document.lines:
            return cls()
        last = min(first if last is None else last, len(document.lines) - 1)
        return cls(min(first, last), 0, last, len(document.lines[last].rstrip("\r\n")))

    def touches(self, other: "Span") -> bool:
        return self[:2] <= other[2:] and other[:2] <= self[2:]

    def offsets(self, document: Document) -> tuple[int, int]:
        starts = document.line_starts
        return starts[self.line] + self.column, starts[self.end_line] + self.end_column

    def replaced(self, document: Document, new: str) -> str:
        """The document's text with `new` in place of this span."""
        start, end = self.offsets(document)
        return document.text[:start] + new + document.text[end:]


def last_line(entry: Entry) -> int:
    return entry.line + max(len(split_lines(entry.source)) - 1, 0)


def heading(contents: Contents, entry: Entry) -> Span:
    """The line that stands for an entry: a note's `name:`, else its first line."""
    document = contents.document(entry.path)
    has_fields = entry.dialect == "notes" and entry.name is not None
    field = frontmatter.fields(document).get("name") if has_fields else None
    return Span.of_lines(document, field.start if field else entry.line)


def entry_on(contents: Contents, path: str, line: int) -> Entry | None:
    """The entry whose text is on a line."""
    entries = contents.by_file.get(path, [])
    before = bisect_right(entries, line, key=lambda entry: entry.line)
    if not before:
        return None
    entry = entries[before - 1]
    fills_file = entry.name is not None and contents.stem(entry) is not None
    return entry if fills_file or line <= last_line(entry) else None


def entries_on(contents: Contents, path: str, first: int, last: int) -> list[Entry]:
    """The entries whose text is on any line from `first` to `last`."""
    entries = contents.by_file.get(path, [])
    low, high = (bisect_right(entries, n, key=lambda entry: entry.line) for n in (first, last))
    opening = entry_on(contents, path, first)
    return ([opening] if opening else []) + entries[low:high]
