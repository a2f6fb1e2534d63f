"""Where things are in a file: spans of text, and the entries that they belong to."""

from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple, Self

from hme_ls.dialects.contents import Contents
from hme_ls.model import Entry
from hme_ls.text import frontmatter, markdown
from hme_ls.text.document import Document
from hme_ls.text.lines import count_lines
from hme_ls.text.names import slug

_MANY_ENTRIES = 100
_LINE = attrgetter("line")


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
    return entry.line + max(count_lines(entry.source) - 1, 0)


def headings(contents: Contents, path: str, lines: Iterable[int]) -> Iterator[tuple[int, int, str]]:
    """The line, level and title of each heading on these lines."""
    document = contents.document(path)
    marked = ((n, markdown.HEADING.match(document.lines[n])) for n in lines)
    found = {number: match for number, match in marked if match and (match[2] or "").strip()}
    signs = {document.line_starts[n] + match.start(1): n for n, match in found.items()}
    for number in map(signs.__getitem__, in_prose(contents, path, signs)):
        yield number, len(found[number][1]), found[number][2].strip()


def headings_of(contents: Contents, note: Entry) -> list[tuple[int, int, str]]:
    lines = range(note.line, last_line(note) + 1)
    return list(headings(contents, note.path, lines))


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


def stretches(
    contents: Contents, path: str, lines: Iterable[int]
) -> Iterator[tuple[int, Document]]:
    """What must be read as Markdown to tell what stands on some lines, with its offset.

    That is the whole file, unless it has many entries. Then it runs from one entry to the next.
    """
    document, entries = contents.document(path), contents.by_file.get(path, [])
    if len(entries) < _MANY_ENTRIES:
        yield 0, document
        return
    for following in sorted({bisect_right(entries, line, key=_LINE) for line in lines}):
        first = entries[following - 1].line if following else 0
        stop = entries[following].line if following < len(entries) else len(document.lines)
        start, end = document.line_starts[first], document.line_starts[stop]
        # On its own, a nested item would read as a block of code.
        text = document.text[start:end].lstrip(" \t")
        yield end - len(text), Document(path, text)


def in_prose(contents: Contents, path: str, offsets: Iterable[int]) -> Iterator[int]:
    """Those offsets, in order, that are outside the frontmatter, code and comments."""
    document, waiting = contents.document(path), deque(sorted(offsets))
    if not waiting:
        return
    body = frontmatter.read(document.text).body_offset
    lines = [document.position(offset)[0] for offset in waiting]
    for start, stretch in stretches(contents, path, lines):
        prose = markdown.prose(stretch.text)
        while waiting and waiting[0] < start + len(prose):
            offset = waiting.popleft()
            if offset >= body and not prose[offset - start].isspace():
                yield offset


def entry_on(contents: Contents, path: str, line: int) -> Entry | None:
    """The entry whose text is on a line."""
    entries = contents.by_file.get(path, [])
    before = bisect_right(entries, line, key=_LINE)
    if not before:
        return None
    entry = entries[before - 1]
    fills_file = entry.name is not None and contents.stem(entry) is not None
    return entry if fills_file or line <= last_line(entry) else None


def entries_on(contents: Contents, path: str, first: int, last: int) -> list[Entry]:
    """The entries whose text is on any line from `first` to `last`."""
    entries = contents.by_file.get(path, [])
    low, high = (bisect_right(entries, n, key=_LINE) for n in (first, last))
    opening = entry_on(contents, path, first)
    return ([opening] if opening else []) + entries[low:high]
