"""A long text in runs of whole lines, which its next version shares except where it has changed.

So a keystroke costs a scan of one chunk. This also keeps each call into `re` short, and no other
client is served during one.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

Found = TypeVar("Found")

CHUNK_SIZE = 4096
"""A chunk is cut once it has this many characters."""
_BLANK_LINE = re.compile(r"\n\r?\n")


class Chunk(NamedTuple):
    size: int
    results: dict[object, Any]
    """What each scan has found in it."""


class Chunks(NamedTuple):
    text: str
    parts: list[Chunk]

    @classmethod
    def of(cls, text: str) -> "Chunks":
        return cls(text, list(_cut(text, 0, len(text))))

    def following(self, text: str, start: int, old_end: int) -> "Chunks":
        """The chunks of `text`, which differs from this one only from `start` to `old_end`."""
        offsets = list(accumulate(map(attrgetter("size"), self.parts), initial=0))
        low, high = (bisect_right(offsets, at, hi=len(self.parts)) for at in (start, old_end))
        low = max(low - 1, 0)
        parts, done, shift = self.parts[:low], offsets[low], 0
        end = offsets[high] + len(text) - len(self.text)
        # Several small edits, as of a rename, leave most chunks between them as they were.
        for number in range(low + 1, high - 1):
            was, stop = offsets[number : number + 2]
            near = max(was + shift - CHUNK_SIZE, done), min(stop + shift + CHUNK_SIZE, end)
            if (at := text.find(self.text[was:stop], *near)) > 0 and text[at - 1] == "\n":
                parts += *_cut(text, done, at), self.parts[number]
                done, shift = at + stop - was, at - was
        return Chunks(text, [*parts, *_cut(text, done, end), *self.parts[high:]])

    def scanned(self, scan: Callable[[str], Found]) -> Iterator[tuple[int, Found]]:
        offset = 0
        for size, results in self.parts:
            if scan not in results:
                results[scan] = scan(self.text[offset : offset + size])
            yield offset, results[scan]
            offset += size


def _cut(text: str, start: int, end: int) -> Iterator[Chunk]:
    """A chunk ends with a blank line if one is near, and leaves no small remainder."""
    last_cut = max(end - CHUNK_SIZE // 2, 0)
    while start < end:
        least = start + CHUNK_SIZE
        blank = _BLANK_LINE.search(text, least, min(least + CHUNK_SIZE, last_cut))
        stop = blank.end() if blank else text.find("\n", least, last_cut) + 1 or end
        yield Chunk(stop - start, {})
        start = stop
