"""The lines that a model sees of an index: its blocks as they are written, without comments."""

import heapq
from collections.abc import Callable, Iterator, Mapping
from itertools import compress, count
from operator import not_

from hme_ls.dialects import facts
from hme_ls.dialects.budget import Line, Rank
from hme_ls.dialects.notes.index import Index
from hme_ls.dialects.notes.pointers import MAX_LINES
from hme_ls.model import Entry
from hme_ls.text.lines import paragraphs
from hme_ls.text.markdown import Link, file_links, without_comments

SHORTLIST = MAX_LINES + 50
"""The most pointers that can matter: some may prove too long, and leave their room to others."""


def index_lines(
    index: Index,
    entries: Mapping[str, Entry],
    facts_by_line: Mapping[int, Entry],
    linked: Callable[[Link], Entry | None],
    rank: Rank,
) -> Iterator[Line]:
    """Every heading and fact, and the hottest pointers. `linked` follows a link in a block."""
    outline, owners = index.outline, index.owners
    pointers = list(compress(count(), owners))
    if len(pointers) > SHORTLIST:
        pointers = heapq.nlargest(SHORTLIST, pointers, key=lambda n: rank(entries[owners[n]]))
    others = compress(count(), map(not_, map(owners.__getitem__, outline.starts)))
    held = (outline.at(number) or 0 for number in (*pointers, *facts_by_line))
    for position in sorted({*others, *held}):
        block, lines = outline.blocks[position], outline.lines(position)
        if block.heading:
            yield Line.of_heading(block)
            continue
        fact = facts_by_line.get(lines.start)
        for part in _parts(index, lines):
            source = "".join(outline.document.lines[part.start : part.stop])
            if part == lines:
                text = facts.shown(source, fact.text if fact else source.rstrip())
            else:
                text = paragraphs(without_comments(source))
            about = [entries[owners[part.start]]] if owners[part.start] else []
            if text.count("](") > len(about):
                about += filter(None, map(linked, file_links(text)))
            if fact and (part.start == lines.start or not about):
                about.append(fact)
            if text:
                yield Line(text, tuple(about), len(block.context) + (part.start > lines.start))


def _parts(index: Index, block: range) -> Iterator[range]:
    """A block, cut at each pointer inside it, so that a budget can keep a table's hottest rows."""
    start = block.start
    for number in block[1:]:
        if index.owners[number]:
            yield range(start, number)
            start = number
    yield range(start, block.stop)
