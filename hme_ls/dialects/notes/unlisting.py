"""Taking a note out of its index so that it can return exactly as it was.

A pointer's line goes. On a line that says more, only the link goes and its label stays. The record
of what was done is kept in the archived note, so it travels with the files.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec

from hme_ls.dialects.notes.pointers import parse_pointer
from hme_ls.text.document import Document
from hme_ls.text.lines import one_line
from hme_ls.text.markdown import Link, file_links
from hme_ls.text.names import digest


class _Step(msgspec.Struct, omit_defaults=True):
    was: str
    line: int
    below: str
    """A digest of the line above, which finds the place again after other lines have moved."""
    now: str | None = None


def unlist(index: Document, links: list[Link]) -> tuple[str, list[dict[str, Any]]]:
    """The index without `links`, and the record that undoes it."""
    by_line: dict[int, list[Link]] = defaultdict(list)
    for link in links:
        by_line[index.position(link.span[0])[0]].append(link)
    steps, lines = [], list(index.lines)
    for number in sorted(by_line, reverse=True):
        was = lines[number].rstrip("\r\n")
        now = None
        if not parse_pointer(was) or len(file_links(was)) > len(by_line[number]):
            now, offset = was, index.line_starts[number]
            for link in reversed(by_line[number]):
                now = now[: link.span[0] - offset] + link.label + now[link.span[1] - offset :]
        steps.append(_Step(was, number, _above(lines, number), now))
        lines[number] = "" if now is None else now + lines[number][len(was) :]
    return "".join(lines), msgspec.to_builtins(steps[::-1])


def undo(index: Document, record: object) -> str:
    """The index with as much put back as still has a place. A damaged record puts back nothing."""
    try:
        steps = msgspec.convert(record, list[_Step], strict=False)
    except msgspec.ValidationError:
        steps = []
    lines = list(index.lines)
    for step in steps:
        was = step.was if len(step.was.splitlines()) == 1 else one_line(step.was)
        wanted = max(0, min(step.line, len(lines)))
        if step.now is None:
            places = (n for n in _around(wanted, len(lines) + 1) if _above(lines, n) == step.below)
            at = next(places, wanted)
            if at and not lines[at - 1].endswith(("\n", "\r")):
                lines[at - 1] += index.newline
            lines.insert(at, was + index.newline)
        else:
            same = (n for n in _around(wanted, len(lines)) if lines[n].rstrip("\r\n") == step.now)
            for at in islice(same, 1):
                lines[at] = was + lines[at][len(step.now) :]
    return "".join(lines)


def _around(number: int, count: int) -> Iterator[int]:
    """The numbers below `count`, nearest first."""
    for distance in range(count + 1):
        yield from (n for n in (number - distance, number + distance + 1) if 0 <= n < count)


def _above(lines: list[str], number: int) -> str:
    return digest(lines[number - 1].strip() if number else "\n", 4)
