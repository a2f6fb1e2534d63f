"""Choosing what the model sees when not everything fits."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hme_ls.model import Entry
from hme_ls.text.blocks import Block
from hme_ls.text.lines import utf16_length

Rank = Callable[[Entry], tuple[float, ...]]
"""Orders entries: the greater, the more an entry deserves its line."""

_PERSONAL_KINDS = ("feedback", "user")


class Shortlist(NamedTuple):
    """The `contenders` that are hot enough to be shown, and the order of all entries."""

    notes: Sequence[Entry]
    rank: Rank


class Line(NamedTuple):
    """A line or a block that the model may see, and the entries that it states or points to."""

    text: str
    entries: tuple[Entry, ...] = ()
    depth: int = 0
    """How many lines stand over it, as its headings do. It is never shown without them."""

    @classmethod
    def of_heading(cls, block: Block) -> "Line":
        level, title = block.heading or (0, "")
        return cls(f"{'#' * max(level, 1)} {title}", (), len(block.context))


def personal_first(rank: Rank) -> Rank:
    """`rank`, except that a user's corrections and preferences come before all else."""
    return lambda entry: (entry.kind in _PERSONAL_KINDS, *rank(entry))


def ancestors(lines: Sequence[Line]) -> list[tuple[int, ...]]:
    """For each line, the positions of the lines that stand over it, outermost first."""
    found: list[tuple[int, ...]] = []
    chain: tuple[int, ...] = ()
    for position, line in enumerate(lines):
        found.append(chain[: line.depth])
        chain = (*found[-1], position)
    return found


def hottest(
    lines: Sequence[Line],
    rank: Rank,
    count: int = sys.maxsize,
    size: int = sys.maxsize,
    measure: Callable[[str], int] = utf16_length,
) -> list[Line]:
    """The hottest lines that fit in `count` lines and `size` units, in their own order.

    Lines that neither have an entry nor stand over one get the first quarter of the room at most.
    """
    sizes = [measure(line.text) + 1 for line in lines]
    counts = [line.text.count("\n") + 1 for line in lines]
    if sum(counts) <= count and sum(sizes) <= size:
        return list(lines)
    above = ancestors(lines)
    ranks = {n: max(map(rank, line.entries)) for n, line in enumerate(lines) if line.entries}
    over_entries = {ancestor for n in ranks for ancestor in above[n]}
    framing = [n for n in range(len(lines)) if n not in ranks and n not in over_entries]
    by_heat = sorted(ranks, key=ranks.__getitem__, reverse=True)
    kept: set[int] = set()
    used_size = used_count = 0
    for numbers, share in ((framing, 4), (by_heat, 1), (framing, 1)):
        for number in numbers:
            if used_count >= count // share:
                break
            needed = [n for n in (*above[number], number) if n not in kept]
            new_size = used_size + sum(sizes[n] for n in needed)
            new_count = used_count + sum(counts[n] for n in needed)
            if new_size <= size // share and new_count <= count // share:
                kept.update(needed)
                used_size, used_count = new_size, new_count
    return [lines[number] for number in sorted(kept)]
