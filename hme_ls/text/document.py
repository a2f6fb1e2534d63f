"""One version of one file's text, and the means to make the next version from it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from itertools import accumulate
from typing import NamedTuple, TypeVar, TypeVarTuple, cast

from hme_ls.text import markdown
from hme_ls.text.chunks import CHUNK_SIZE, Chunks
from hme_ls.text.lines import changed_span, split_lines

BOM = "\ufeff"
_LINE_END = re.compile(r"\r\n|\n|\r")

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class Splice(NamedTuple):
    """The lines from `start` to `old_stop` of one version became those to `stop` in the next."""

    start: int
    old_stop: int
    stop: int

    @property
    def removed(self) -> slice:
        return slice(self.start, self.old_stop)

    @property
    def inserted(self) -> slice:
        return slice(self.start, self.stop)


@dataclass(frozen=True, eq=False)
class Document:
    """`text` is what an editor shows, so it never starts with the byte order mark."""

    path: str
    text: str = ""
    bom: str = ""
    modified: float = 0.0

    @classmethod
    def of(cls, path: str, saved: str, modified: float = 0.0) -> "Document":
        text = saved.removeprefix(BOM)
        return cls(path, text, BOM * (len(saved) - len(text)), modified)

    @property
    def saved(self) -> str:
        return self.bom + self.text

    @cached_property
    def _results(self) -> dict[object, object]:
        """What each `per_document` function gave."""
        return {}

    @cached_property
    def _chunks(self) -> Chunks:
        return Chunks.of(self.text)

    def scanned(self, scan: Callable[[str], Result]) -> Iterable[tuple[int, Result]]:
        """Each chunk's offset, and what a pure `scan` finds in it."""
        if len(self.text) < 2 * CHUNK_SIZE:
            return [(0, scan(self.text))]
        return self._chunks.scanned(scan)

    @cached_property
    def data(self) -> bytes:
        return b"".join([self.bom.encode(), *(data for _, data in self.scanned(str.encode))])

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    @cached_property
    def line_starts(self) -> list[int]:
        return list(accumulate(map(len, self.lines), initial=0))

    @cached_property
    def wiki_links(self) -> list[markdown.Link]:
        return markdown.wiki_links(self.text)

    @cached_property
    def file_links(self) -> list[markdown.Link]:
        return markdown.file_links(self.text)

    @cached_property
    def size(self) -> int:
        """Code points, counting each line end as one, so that CRLF costs no room."""
        return len(self.text) - (self.text.count("\r\n") if "\r" in self.text else 0)

    @property
    def newline(self) -> str:
        first = _LINE_END.search(self.text)
        return first[0] if first else "\n"

    @cached_property
    def conflict_line(self) -> int | None:
        """The line on which an unresolved merge starts."""
        if not any(may for _, may in self.scanned(_may_open_conflict)):
            return None
        markers = [
            (line[0], number)
            for number, line in enumerate(markdown.prose(self.text).split("\n"))
            if markdown.CONFLICT_MARKER.match(line) and "§" not in line
        ]
        end = max((number for sign, number in markers if sign == ">"), default=0)
        return next((number for sign, number in markers if sign == "<" and number < end), None)

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the column, in code points, of an offset into the text."""
        line = bisect_right(self.line_starts, offset) - 1
        if line == len(self.lines) > 0 and not self.text.endswith(("\n", "\r")):
            line -= 1
        return line, offset - self.line_starts[line]

    def follow(self, old: "Document") -> Splice:
        """Where this version differs from `old`. It shares the other lines and chunks."""
        offset, old_end, end = changed_span(old.text, self.text)
        start, old_stop = (bisect_left(old.line_starts, at) for at in (offset, old_end))
        inserted, shift = split_lines(self.text[offset:end]), end - old_end
        lines, starts = old.lines.copy(), old.line_starts[:start]
        lines[start:old_stop] = inserted
        starts += accumulate(map(len, inserted), initial=offset)
        starts += [at + shift for at in old.line_starts[old_stop + 1 :]]
        chunks = old._chunks.following(self.text, offset, old_end)
        vars(self).update(lines=lines, line_starts=starts, _chunks=chunks)
        return Splice(start, old_stop, start + len(inserted))

    def spliced(self, start: int, stop: int, new: Sequence[str] = ()) -> str:
        """The text with lines `start` to `stop` replaced by `new`, in this file's line ends."""
        newline = self.newline
        head_end, tail_start = (self.line_starts[min(n, len(self.lines))] for n in (start, stop))
        head = self.text[:head_end]
        middle = "".join(_LINE_END.sub(newline, part) + newline for part in new)
        if middle and head and not head.endswith(("\n", "\r")):
            head += newline
        return "".join((head, middle, self.text[tail_start:]))

    def appended(self, new: Sequence[str]) -> str:
        return self.spliced(len(self.lines), len(self.lines), new)


def _may_open_conflict(text: str) -> bool:
    return "<<<<<<<" in text


def per_document(
    compute: Callable[[Document, *Arguments], Result],
) -> Callable[[Document, *Arguments], Result]:
    """Run `compute(document, ...)` once for each document. Only the document may matter to it."""

    @wraps(compute)
    def recall(document: Document, *arguments: *Arguments) -> Result:
        if compute not in document._results:
            document._results[compute] = compute(document, *arguments)
        return cast(Result, document._results[compute])

    return recall


def saved_text(document: Document | None) -> str:
    return document.saved if document else ""
