"""The lines that a model sees of an index: its blocks as they are written, without comments."""

from collections.abc import Callable, Collection, Iterator, Mapping

from hme_ls.dialects import facts
from hme_ls.dialects.budget import Line
from hme_ls.dialects.notes.index import Index
from hme_ls.model import Entry
from hme_ls.text.lines import paragraphs
from hme_ls.text.markdown import Link, file_links, without_comments


def index_lines(
    index: Index,
    ids: Collection[str],
    entries: Mapping[str, Entry],
    facts_by_line: Mapping[int, Entry],
    linked: Callable[[Link], Entry | None],
) -> Iterator[Line]:
    """Every heading and fact, and the pointers to the notes with `ids`. `linked` follows a link."""
    outline, owners = index.outline, index.owners
    held = (outline.at(number) or 0 for number in (*index.lines_of(ids), *facts_by_line))
    for position in sorted({*outline.headings, *held}):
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
