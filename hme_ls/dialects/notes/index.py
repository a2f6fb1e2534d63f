"""One version of a notes index: its blocks, its pointers, and the note that each leads to."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import compress, count
from typing import NamedTuple

from hme_ls.dialects.contents import name_key
from hme_ls.dialects.notes.pointers import parse_pointer
from hme_ls.text.blocks import ITEM, Block, indentation
from hme_ls.text.document import Document, Splice
from hme_ls.text.lines import paragraphs
from hme_ls.text.markdown import Link, file_links, without_comments
from hme_ls.text.outline import Outline


class Listing(NamedTuple):
    """What an index says about a note. These are fields of its `Entry`."""

    pointer: str = ""
    context: tuple[str, ...] = ()
    hooks: str = ""
    stray_titles: tuple[str, ...] = ()


class SavedIndex(NamedTuple):
    """An `Index` without its document."""

    starts: list[int]
    blocks: list[Block]
    first: int
    is_parted: bool
    links: list[Link | None]
    keys: list[str]
    owners: list[str]


@dataclass(frozen=True)
class Index:
    """The three lists have an item for each line, which is empty unless the line is a pointer."""

    outline: Outline
    links: list[Link | None] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    """The `name_key` of each link's target."""
    owners: list[str] = field(default_factory=list)
    """The id of each link's note. A dead pointer has none."""

    @classmethod
    def restored(cls, document: Document, saved: SavedIndex) -> "Index":
        outline = Outline(document, saved.starts, saved.blocks, saved.first, saved.is_parted)
        return cls(outline, saved.links, saved.keys, saved.owners)

    def saved(self) -> SavedIndex:
        outline = self.outline
        blocks = outline.starts, outline.blocks, outline.first, outline.is_parted
        return SavedIndex(*blocks, self.links, self.keys, self.owners)

    def following(self, document: Document) -> tuple["Index", Splice]:
        """The next version, and the lines that were read again. Those have no owners yet."""
        outline, splice = self.outline.following(document)
        links: list[Link | None] = [None] * (splice.stop - splice.start)
        for position in outline.entries(range(splice.start, splice.stop)):
            for number in outline.lines(position):
                if pointer := parse_pointer(document.lines[number]):
                    links[number - splice.start] = pointer.link
        keys = [_key(link) if link else "" for link in links]
        above, below = slice(splice.start), slice(splice.old_stop, None)
        index = Index(
            outline,
            self.links[above] + links + self.links[below],
            self.keys[above] + keys + self.keys[below],
            self.owners[above] + [""] * len(links) + self.owners[below],
        )
        return index, splice

    def lines_with_keys(self, keys: Collection[str]) -> Iterator[int]:
        return compress(count(), map(keys.__contains__, self.keys))

    def lines_of(self, ids: Collection[str]) -> Iterator[int]:
        return compress(count(), map(ids.__contains__, self.owners))

    def file_links_with_key(self, key: str) -> Iterator[Link]:
        """A block is not parsed if all that it links to is known, and has another key."""
        document, outline = self.outline.document, self.outline
        numbers = [
            number
            for number, (line, link) in enumerate(zip(document.lines, self.links, strict=True))
            if self.keys[number] == key or line.count("](") > bool(link and not link.wiki)
        ]
        for position in sorted({at for at in map(outline.at, numbers) if at is not None}):
            # On its own, a nested item would read as a block of code.
            source = outline.source(position).lstrip(" \t")
            offset = document.line_starts[outline.lines(position).stop] - len(source)
            yield from (k.shifted(offset) for k in file_links(source) if name_key(k.target) == key)

    def resolved(self, numbers: Collection[int], owner: Callable[[Link], str]) -> "Index":
        """This index, with the pointers on these lines followed anew."""
        owners = self.owners.copy()
        for number in numbers:
            if link := self.links[number]:
                owners[number] = owner(link)
        return replace(self, owners=owners)

    def own_lines(self, number: int) -> range:
        """A pointer's line, with those that are wrapped from it or nested under it."""
        lines, position = self.outline.document.lines, self.outline.at(number)
        end = number + 1 if position is None else self.outline.lines(position).stop
        stop = number + 1
        for later in range(number + 1, end):
            line = lines[later]
            if line.isspace():
                continue
            starts_another = ITEM.match(line) or line.lstrip()[0] in "|>`~" or self.links[later]
            is_nested = indentation(line) > indentation(lines[number])
            if not is_nested and (starts_another or later > stop):
                break
            stop = later + 1
        return range(number, stop)

    def is_pointer(self, position: int) -> bool:
        """Whether a block only speaks for a note. Any other entry of the index is a fact."""
        start = self.outline.starts[position]
        if not self.owners[start]:
            return False
        block = self.outline.lines(position)
        return len(block) == 1 or self.own_lines(start) == block

    def listings(self, ids: Collection[str]) -> dict[str, Listing]:
        """What the index says about each of these notes. The first pointer to one is its own."""
        lines, found = self.outline.document.lines, dict.fromkeys(ids, Listing())
        for number in self.lines_of(found):
            id, position = self.owners[number], self.outline.at(number) or 0
            pointer, context, hooks, strays = found[id]
            titles, below = self.outline.blocks[position].titles, self.own_lines(number)[1:]
            more = [hooks]
            if pointer:
                more += (*titles, lines[number].strip())
            else:
                pointer, context = lines[number].rstrip("\r\n"), titles
            if below:
                more.append(without_comments(paragraphs("".join(lines[below.start : below.stop]))))
            strays += self.outline.stray_titles(position)
            found[id] = Listing(pointer, context, "\n".join(filter(None, more)), strays)
        return found


def _key(link: Link) -> str:
    return name_key(link.target) or "/"
