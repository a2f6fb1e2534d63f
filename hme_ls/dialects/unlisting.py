"""Taking a note out of its index so that it can return exactly as it was.

A pointer's line goes. On a line that says more, only the link goes and its label stays. The record
of what was done is kept in the archived note, so it travels with the files.
"""

from collections import defaultdict
from typing import Any

import msgspec

from hme_ls.dialects.document import Document
from hme_ls.dialects.markdown import Link, file_links
from hme_ls.dialects.pointers import parse_pointer
from hme_ls.dialects.text import digest, one_line


class _Step(msgspec.Struct, omit_defaults=True):
    was: str
    line: int
    below: str
    """A digest of the line above, which finds the place again after other lines have moved."""
    now: str | None = None


def unlist(
    index: Document, links: list[Link], only: str | None = None
) -> tuple[str, list[dict[str, Any]]]:
    """The index without `links`, and the record that undoes it. `only` is the one line to go."""
    by_line: dict[int, list[Link]] = defaultdict(list)
    for link in links:
        by_line[index.position(link.span[0])[0]].append(link)
    steps, edited = [], index
    for number in sorted(by_line, reverse=True):
        was = index.lines[number].rstrip("\r\n")
        now = None
        may_go = parse_pointer(was) and only in (None, was)
        if not may_go or len(file_links(was)) > len(by_line[number]):
            now, offset = was, index.line_starts[number]
            for link in reversed(by_line[number]):
                now = now[: link.span[0] - offset] + link.label + now[link.span[1] - offset :]
        steps.append(_Step(was, number, _above(index, number), now))
        edited = Document("", edited.spliced(number, number + 1, [] if now is None else [now]))
    return edited.text, msgspec.to_builtins(steps[::-1])


def undo(index: Document, record: object) -> str:
    """The index with as much put back as still has a place. A damaged record puts back nothing."""
    try:
        steps = msgspec.convert(record, list[_Step], strict=False)
    except msgspec.ValidationError:
        steps = []
    for step in steps:
        lines = [line.rstrip("\r\n") for line in index.lines]
        was = step.was if len(step.was.splitlines()) == 1 else one_line(step.was)
        if step.now is None:
            places = [n for n in range(len(lines) + 1) if _above(index, n) == step.below]
            wanted = max(0, min(step.line, len(lines)))
            at = min(places, key=lambda n: abs(n - wanted), default=wanted)
            index = Document("", index.spliced(at, at, [was]))
        elif step.now in lines:
            at = lines.index(step.now)
            index = Document("", index.spliced(at, at + 1, [was]))
    return index.text


def _above(index: Document, number: int) -> str:
    return digest(index.lines[number - 1].strip() if number else "\n", 4)
