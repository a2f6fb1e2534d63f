"""Where things are in a file: spans of text, and the entries that they belong to."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple, Self

from hme_ls.dialects.contents import Contents
from hme_ls.model import Entry
from hme_ls.text import frontmatter, markdown
from hme_ls.text.document import Document
from hme_ls.text.lines import split_lines
from hme_ls.text.names import slug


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


def headings(document: Document) -> Iterator[tuple[int, int, str]]:
    """The line, level and title of each heading."""
    prose, body = markdown.prose(document.text), frontmatter.read(document.text).body_offset
    for number, (start, line) in enumerate(zip(document.line_starts, document.lines, strict=False)):
        found = markdown.HEADING.match(line) if start >= body else None
        if found and prose[start + found.start(1)] == "#" and (title := (found[2] or "").strip()):
            yield number, len(found[1]), title


def headings_of(contents: Contents, note: Entry) -> list[tuple[int, int, str]]:
    found = headings(contents.document(note.path))
    return [heading for heading in found if note.line <= heading[0] <= last_line(note)]


def heading(contents: Contents, entry: Entry, anchor: str = "") -> Span:
    """The line that stands for an entry: the `anchor`'s, its `name:`, or else its first."""
    document = contents.document(entry.path)
    if anchor:
        for line, _, title in headings_of(contents, entry):
            if slug(title) == slug(anchor):
                return Span.of_lines(document, line)
    has_fields = contents.has_frontmatter(entry.path)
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
