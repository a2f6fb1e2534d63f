"""The blocks of one version of a file. The next version scans only around what has changed."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from operator import attrgetter
from typing import Literal, NamedTuple

from hme_ls.text import frontmatter
from hme_ls.text.blocks import LEAD_IN, SIGN, Block, Scanner, is_separator
from hme_ls.text.document import Document, Splice
from hme_ls.text.lines import count_lines

_REACHES_FAR = re.compile(r"```|~~~|-->(?!.*§\s*$)|^\s*§\s*$")
"""A line that can change how any other is read, by closing a fence or a comment, or as a `§`."""
_LOOKBACK = 3
"""A changed line can join or underline the block above it, and so alter the one above that."""


class Piece(NamedTuple):
    """`other` is what lies between blocks: blank lines, comments, rules and frontmatter."""

    text: str
    kind: Literal["heading", "entry", "other"]
    context: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outline:
    document: Document
    starts: list[int] = field(default_factory=list)
    """The first line of each block."""
    blocks: list[Block] = field(default_factory=list)
    first: int = 0
    """The first line below the frontmatter."""
    is_parted: bool = False
    """Whether lone `§` lines part the entries, as Hermes writes them."""

    @classmethod
    def of(cls, document: Document) -> "Outline":
        first = _first_line(document)
        is_parted = SIGN in document.text and any(map(is_separator, document.lines))
        found = list(Scanner(document.lines, first, is_parted=is_parted).blocks())
        return cls(document, [n for n, _ in found], [b for _, b in found], first, is_parted)

    def following(self, document: Document) -> tuple["Outline", Splice]:
        """The outline of the file's next version, and the lines outside which no block changed."""
        splice, old_lines = document.follow(self.document), self.document.lines
        changed = (*old_lines[splice.removed], *document.lines[splice.inserted])
        first, shift = _first_line(document), splice.stop - splice.old_stop
        if not self.blocks or first != self.first or any(map(_REACHES_FAR.search, changed)):
            return Outline.of(document), Splice(0, len(old_lines), len(document.lines))
        low = max(bisect_right(self.starts, splice.start) - _LOOKBACK, 0)
        while low and self.blocks[low].heading:
            low -= 1
        starts, blocks = self.starts[:low], self.blocks[:low]
        after = (starts[-1], blocks[-1]) if low else None
        top, bottom = self.lines(low - 1).stop if low else 0, len(document.lines)
        for start, block in Scanner(document.lines, first, is_parted=self.is_parted).blocks(after):
            starts.append(start)
            blocks.append(block)
            old = bisect_left(self.starts, start - shift)
            is_as_before = (
                self.starts[old : old + 1] == [start - shift] and self.blocks[old] == block
            )
            if is_as_before and start >= splice.stop and not block.heading:
                bottom = start + block.size
                starts += [number + shift for number in self.starts[old + 1 :]]
                blocks += self.blocks[old + 1 :]
                break
        outline = Outline(document, starts, blocks, first, self.is_parted)
        return outline, Splice(top, bottom - shift, bottom)

    @cached_property
    def headings(self) -> list[int]:
        """The positions of the blocks that are headings."""
        return list(compress(range(len(self.blocks)), map(attrgetter("heading"), self.blocks)))

    def lines(self, position: int) -> range:
        return range(self.starts[position], self.starts[position] + self.blocks[position].size)

    def source(self, position: int) -> str:
        start = self.starts[position]
        return "".join(self.document.lines[start : start + self.blocks[position].size])

    def at(self, line: int) -> int | None:
        """The position of the block that holds a line."""
        position = bisect_right(self.starts, line) - 1
        return position if position >= 0 and line in self.lines(position) else None

    def entries(self, part: range | None = None) -> Iterator[int]:
        """The positions of the entries that start on these lines, or of all."""
        low, high = 0, len(self.blocks)
        if part is not None:
            low, high = bisect_left(self.starts, part.start), bisect_left(self.starts, part.stop)
        return (position for position in range(low, high) if not self.blocks[position].heading)

    def headings_above(self, line: int) -> tuple[str, ...]:
        """The titles of the `#` headings that a new entry at `line` would stand under."""
        position = bisect_left(self.starts, line) - 1
        if position < 0:
            return ()
        return tuple(h.title for h in self.blocks[position].chain if h.level < LEAD_IN)

    def stray_titles(self, position: int) -> tuple[str, ...]:
        """The headings next to an entry that no context has: a file's title, or empty sections."""
        blocks, above, below = self.blocks, position, position + 1
        while above and blocks[above - 1].heading:
            above -= 1
        while below < len(blocks) and blocks[below].heading:
            below += 1
        # Those below belong to the next entry, if there is one.
        nearby = blocks[above : below if below == len(blocks) else position]
        headings = filter(None, (block.heading for block in nearby))
        return tuple(h.title for h in headings if h not in blocks[position].context)


def split(text: str) -> list[Piece]:
    """A whole text as its blocks and what lies between them. Joined, the pieces are the text."""
    outline, pieces, done = Outline.of(Document("", text)), [], 0
    lines = outline.document.lines
    for position, block in enumerate(outline.blocks):
        pieces.append(Piece("".join(lines[done : outline.starts[position]]), "other"))
        kind: Literal["heading", "entry"] = "heading" if block.heading else "entry"
        pieces.append(Piece(outline.source(position), kind, block.titles))
        done = outline.lines(position).stop
    return [piece for piece in (*pieces, Piece("".join(lines[done:]), "other")) if piece.text]


def _first_line(document: Document) -> int:
    offset = frontmatter.read(document.text).body_offset
    return count_lines(document.text[:offset]) if offset else 0
