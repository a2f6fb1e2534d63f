"""Scanning a long file again after a keystroke, at the cost of the lines around the change.

It also keeps each call into `re` short, and no other client is served during one.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import TypeVar

from hme_ls.text.document import Document, per_document

Found = TypeVar("Found")

_LONG = 8192
_MEAN_LINES = 32
_MOST_REMEMBERED = 2048


def by_passage(
    scan: Callable[[str], Found],
) -> Callable[[Document], Iterator[tuple[int, Found]]]:
    """Run a pure `scan` on each run of whole lines, and yield its offset with the result."""

    @lru_cache(_MOST_REMEMBERED)
    def scan_lines(lines: tuple[str, ...]) -> Found:
        return scan("".join(lines))

    def scan_document(document: Document) -> Iterator[tuple[int, Found]]:
        if len(document.text) < _LONG:
            yield 0, scan(document.text)
        else:
            for offset, lines in _passages(document):
                yield offset, scan_lines(lines)

    return scan_document


@per_document
def _passages(document: Document) -> list[tuple[int, tuple[str, ...]]]:
    """Cuts depend on a line's text and not on its position, so an edit moves only the nearest.

    A passage is kept as its lines. The next version of the file shares those, with their hashes.
    """
    lines, cuts = document.lines, [0]
    for number in [n for n, line in enumerate(lines) if not hash(line) % _MEAN_LINES]:
        if lines[number] != lines[cuts[-1]]:  # A line that every entry has must not cut them all.
            cuts.append(number)
    bounds = pairwise([*cuts, len(lines)])
    return [(document.line_starts[start], tuple(lines[start:stop])) for start, stop in bounds]
