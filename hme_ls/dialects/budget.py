"""Choosing what the model sees when not everything fits."""

import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hme_ls.model import Entry
from hme_ls.text.lines import utf16_length

Rank = Callable[[Entry], tuple[float, ...]]
"""Orders entries: the greater, the more an entry deserves its line."""


class Line(NamedTuple):
    """A line that the model may see, and the entries that it states or points to."""

    text: str
    entries: tuple[Entry, ...] = ()


def hottest(
    lines: Sequence[Line], rank: Rank, count: int = sys.maxsize, size: int = sys.maxsize
) -> list[Line]:
    """The hottest lines within `count` lines and `size` UTF-16 units, in their own order.

    Lines without an entry, such as headings, go first but get a quarter of the room at most.
    """
    sizes = [utf16_length(line.text) + 1 for line in lines]
    if len(lines) <= count and sum(sizes) <= size:
        return list(lines)
    ranks = {n: max(map(rank, line.entries)) for n, line in enumerate(lines) if line.entries}
    framing = [n for n in range(len(lines)) if n not in ranks]
    by_heat = sorted(ranks, key=ranks.__getitem__, reverse=True)
    kept: set[int] = set()
    used = 0
    for numbers, share in ((framing, 4), (by_heat, 1), (framing, 1)):
        for number in numbers:
            if len(kept) >= count // share:
                break
            if number not in kept and used + sizes[number] <= size // share:
                kept.add(number)
                used += sizes[number]
    return [lines[number] for number in sorted(kept)]
