"""Taking a block out of a file, and putting one in under the headings that it belongs to."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

import msgspec

from hme_ls.text.blocks import LEAD_IN, SIGN, is_separator
from hme_ls.text.document import Document
from hme_ls.text.lines import count_lines, split_lines
from hme_ls.text.names import digest
from hme_ls.text.outline import Outline

_MOST_SPOTS_TRIED = 8


class Spot(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel"):
    """Where a block stood, or should stand. The archive stores it, as part of an `Origin`."""

    file: str = ""
    """In an `Origin`, the address of an index. Empty for the core."""
    under: tuple[str, ...] = ()
    line: int | None = None
    below: str = ""
    """A digest of the line above, which finds the place again after other lines have moved."""
    before: str = ""
    after: str = ""
    """The lone `§` and blank lines that were taken out with it, on either side."""
    is_unended: bool = False
    """Whether it ended the file, with no line end."""
    is_crlf: bool = False
    """Whether its file had CRLF line ends, which one that has no lines left cannot show."""
    left_blank: bool = False
    """Whether a blank line took its place, lest the lines around it read as one entry."""


def line_above(lines: Sequence[str], number: int) -> str:
    return digest(lines[number - 1].strip() if number else "\n", 4)


def nearest_first(number: int, count: int) -> Iterator[int]:
    """The numbers below `count`, in the order of their distance from `number`."""
    number = max(0, min(number, count))
    for distance in range(count + 1):
        yield from (n for n in (number - distance, number + distance + 1) if 0 <= n < count)


def take_out(outline: Outline, block: range) -> tuple[str, Spot]:
    """The file without the lines of a block, and the spot that they leave."""
    lines, start, stop = outline.document.lines, block.start, block.stop
    # The last `§` stays, or the other entry would be read line by line.
    if outline.is_parted and sum(map(is_separator, lines)) > 1:
        above, below = _filled_neighbours(lines, start, stop)
        is_alone = above is None or is_separator(lines[above])
        if is_alone and below is not None and is_separator(lines[below]):
            stop = below + 1
        elif is_alone and above is not None and below is None:
            start = above
    position, text = outline.at(block.start), outline.document.spliced(start, stop)
    left_blank = not outline.is_parted and _joins_at(outline, text, start)
    spot = Spot(
        under=() if position is None else outline.blocks[position].titles,
        line=start,
        below=line_above(lines, start),
        before="".join(lines[start : block.start]),
        after="".join(lines[block.stop : stop]),
        is_unended=not lines[stop - 1].endswith(("\n", "\r")),
        is_crlf=outline.document.newline == "\r\n",
        left_blank=left_blank,
    )
    return outline.document.spliced(start, stop, [""]) if left_blank else text, spot


def _joins_at(outline: Outline, text: str, line: int) -> bool:
    """Whether, in the file's new text, `line` continues the block above it."""
    new, _ = outline.following(Document("", text))
    position = new.at(line)
    return position is not None and new.starts[position] < line


def put_in(outline: Outline, sources: Sequence[str], spot: Spot) -> tuple[str, int] | None:
    """The file with a block at or near `spot`, and the block's first line.

    `sources` are ways to write the block, the preferred one first. The result is the first
    that reads back as a block of its own under `spot.under`. Missing headings are added.
    """
    for at, headings in _places(outline, spot):
        for source in sources:
            for before, after in _margins(outline, at, headings, spot):
                text = inserted(outline.document, at, [*before, source, *after], spot)
                start = at + len(before)
                if reads_back(outline, text, start, source, spot.under):
                    return text, start
    return None


def inserted(document: Document, at: int, new: Sequence[str], spot: Spot) -> str:
    """The text with `new` at line `at`, and with line ends as they were at `spot`."""
    fills_blank = spot.left_blank and "".join(document.lines[at : at + 1]).isspace()
    text = document.spliced(at, at + fills_blank, new)
    if spot.is_unended and at == len(document.lines):
        text = text.removesuffix(document.newline)
    has_line_ends = "\n" in document.text or "\r" in document.text
    return text.replace("\n", "\r\n") if spot.is_crlf and not has_line_ends else text


def reads_back(outline: Outline, text: str, start: int, source: str, under: Sequence[str]) -> bool:
    """Whether `source`, at line `start` of the file's new text, is one entry under `under`."""
    new, _ = outline.following(Document("", text))
    position = new.at(start)
    if position is None or new.lines(position) != range(start, start + count_lines(source)):
        return False
    return not new.blocks[position].heading and new.blocks[position].titles == tuple(under)


def _places(outline: Outline, spot: Spot) -> Iterator[tuple[int, list[str]]]:
    """The lines at which a block could go, the best first, each with the headings to add there."""
    lines, blocks = outline.document.lines, outline.blocks
    if spot.line is not None:
        numbers = nearest_first(spot.line, len(lines) + 1)
        same = (n for n in numbers if spot.below and line_above(lines, n) == spot.below)
        for number in chain(islice(same, _MOST_SPOTS_TRIED), [max(0, min(spot.line, len(lines)))]):
            position = outline.at(number)
            is_between = position is None or outline.starts[position] == number
            is_unmoved = number == spot.line and line_above(lines, number) == spot.below
            if is_between or is_unmoved:
                yield number, []
    if not spot.under:
        yield len(lines), []
    for position in reversed(range(len(blocks))):
        if tuple(heading.title for heading in blocks[position].chain) == spot.under:
            yield outline.lines(position).stop, []
            break
    if spot.under:
        yield _new_section(outline, spot.under)
    else:
        yield outline.first, []


def _new_section(outline: Outline, under: tuple[str, ...]) -> tuple[int, list[str]]:
    """The end of the deepest section of `under` that exists, and the headings that it lacks."""
    at, depth, level = len(outline.document.lines), 0, 1
    for position, block in enumerate(outline.blocks):
        outer = [heading for heading in block.chain if heading.level < LEAD_IN]
        shared = 0
        while shared < min(len(outer), len(under) - 1) and outer[shared].title == under[shared]:
            shared += 1
        if shared >= max(depth, 1):
            at, depth, level = outline.lines(position).stop, shared, outer[shared - 1].level
    if not depth and outline.blocks:
        # Under a `#` heading, only another `#` starts afresh.
        level -= any(heading.level == 1 for heading in outline.blocks[-1].chain)
    missing = enumerate(under[depth:], level + 1)
    return at, [f"{'#' * min(number, 6)} {title}" for number, title in missing]


def _margins(
    outline: Outline, at: int, headings: list[str], spot: Spot
) -> Iterator[tuple[list[str], list[str]]]:
    """The lines to put above and below a new block: as few as keep it apart from the others."""
    lines = outline.document.lines
    before = ["", *headings] if headings and at and not lines[at - 1].isspace() else headings
    after: list[str] = []
    if outline.is_parted:
        if spot.below == line_above(lines, at) and not headings:
            yield _bare_lines(spot.before), _bare_lines(spot.after)
        above, below = _filled_neighbours(lines, at, at)
        position = None if above is None else outline.at(above)
        if position is not None and not outline.blocks[position].heading:
            before = [SIGN, *headings]
        if below is not None and not is_separator(lines[below]):
            after = [SIGN]
    yield before, after
    yield [*before, ""], ["", *after] if at < len(lines) else after


def _bare_lines(text: str) -> list[str]:
    """The lines of a margin without their ends, if it is one: a record may have been edited."""
    return [line.rstrip("\r\n") for line in split_lines(text)] if text.strip() == SIGN else []


def _filled_neighbours(lines: list[str], start: int, stop: int) -> tuple[int | None, int | None]:
    """The nearest lines with text, above `start` and from `stop` on."""
    above = next((n for n in reversed(range(start)) if not lines[n].isspace()), None)
    return above, next((n for n in range(stop, len(lines)) if not lines[n].isspace()), None)
