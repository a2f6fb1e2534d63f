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
    remembered = lru_cache(_MOST_REMEMBERED)(scan)

    def scan_document(document: Document) -> Iterator[tuple[int, Found]]:
        if len(document.text) < _LONG:
            yield 0, scan(document.text)
        else:
            for start, end in pairwise(_cuts(document)):
                yield start, remembered(document.text[start:end])

    return scan_document


@per_document
def _cuts(document: Document) -> list[int]:
    """Cuts depend on a line's text and not on its position, so an edit moves only the nearest."""
    lines = zip(document.line_starts, document.lines, strict=False)
    inner = [start for start, line in lines if len(line) > 8 and not hash(line) % _MEAN_LINES]
    return [0, *inner, len(document.text)]
