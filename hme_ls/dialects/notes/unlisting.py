"""Taking a note out of its index so that it can return exactly as it was.

A pointer goes with the lines under it. Where a line says more, only the link goes and its label
stays. The record of what was done is kept in the archived note, so it travels with the files.
"""

import re
from collections import defaultdict
from itertools import islice, takewhile
from typing import Any

import msgspec

from hme_ls.dialects import placement
from hme_ls.dialects.contents import name_key
from hme_ls.dialects.notes.index import Index
from hme_ls.dialects.placement import Spot, line_above, nearest_first
from hme_ls.model import Entry
from hme_ls.text.document import Document
from hme_ls.text.lines import one_line, with_line_feeds
from hme_ls.text.markdown import Link, escape_target, file_links, wiki_links
from hme_ls.text.outline import Outline


class _Step(msgspec.Struct, omit_defaults=True, rename="camel"):
    """`was` stood at `line`. It became `now`, or else it was removed."""

    was: str
    line: int
    below: str
    now: str | None = None
    under: tuple[str, ...] | None = None
    """The headings over it, if it was a whole block."""
    is_unended: bool = False
    is_crlf: bool = False


def unlist(index: Index, id: str, links: list[Link]) -> tuple[str, list[dict[str, Any]]]:
    """The index without the note's pointers and its other `links`, and the record to undo that."""
    document = index.outline.document
    by_line: dict[int, set[Link]] = defaultdict(set)
    for link in links:
        number = document.position(link.span[0])[0]
        by_line[number].add(link.shifted(-document.line_starts[number]))
    for number in index.lines_of({id}):
        by_line[number].update(filter(None, [index.links[number]]))
    steps, lines, done = [], list(document.lines), 0
    for number in sorted(by_line):
        if number < done:
            continue
        was, own = lines[number].rstrip("\r\n"), index.own_lines(number)
        step = _Step(was, number, line_above(document.lines, number))
        if _speaks_only_for(index, id, own, by_line[number]):
            step.was = with_line_feeds("".join(lines[number : own.stop])).removesuffix("\n")
            step.is_unended = not lines[own.stop - 1].endswith(("\n", "\r"))
            step.is_crlf = document.newline == "\r\n"
            position = index.outline.at(number)
            if position is not None and index.outline.lines(position) == own:
                step.under = index.outline.blocks[position].titles
            lines[number : own.stop], done = [""] * len(own), own.stop
        else:
            step.now = _unlinked(was, by_line[number])
            lines[number] = step.now + lines[number][len(was) :]
        steps.append(step)
    return "".join(lines), msgspec.to_builtins(steps)


def _speaks_only_for(index: Index, id: str, own: range, links: set[Link]) -> bool:
    """Whether these lines are a pointer to the note, and lead to no other file."""
    text = "".join(index.outline.document.lines[own.start : own.stop])
    targets = {link.target for link in links}
    others = [link for link in file_links(text) if link.target not in targets]
    return (
        index.owners[own.start] == id
        and not others
        and set(index.owners[own.start : own.stop]) <= {id, ""}
    )


def _unlinked(line: str, links: set[Link]) -> str:
    for (start, end), label in sorted({k.span: k.label or k.target for k in links}.items())[::-1]:
        line = line[:start] + label + line[end:]
    return line


def undo(outline: Outline, record: object) -> str:
    """The index with as much put back as still has a place. A damaged record puts back nothing."""
    for step in _steps(record):
        text = _reinserted(outline, step) if step.now is None else _relinked(outline.document, step)
        outline, _ = outline.following(Document("", text))
    return outline.document.text


def with_pointer_of(outline: Outline, version: Entry) -> str:
    """The index with a version's pointer and the lines nested under it, for lack of a record."""
    nested = takewhile(lambda line: line[:1].isspace(), version.hooks.splitlines())
    block = "\n".join((version.pointer, *nested))
    placed = version.context and placement.put_in(outline, [block], Spot(under=version.context))
    return placed[0] if placed else outline.document.appended([block])


def renamed(record: object, note: Entry, name: str, target: str) -> list[dict[str, Any]]:
    """The record of `note` once it is called `name`, and the index reaches its file by `target`."""
    steps, keys = _steps(record), {name_key(note.name or ""), name_key(note.path)}
    for step in steps:
        links = wiki_links(step.was) + file_links(step.was)
        for link in sorted(links, key=lambda link: link.span, reverse=True):
            if name_key(link.target) in keys:
                head, tail = step.was[: link.target_span[0]], step.was[link.target_span[1] :]
                head = re.sub(rf"\[{re.escape(note.name or '')}\]\($", lambda _: f"[{name}](", head)
                step.was = head + (name if link.wiki else escape_target(target)) + tail
    return list(msgspec.to_builtins(steps))


def _steps(record: object) -> list[_Step]:
    try:
        return msgspec.convert(record, list[_Step], strict=False)
    except msgspec.ValidationError:
        return []


def _reinserted(outline: Outline, step: _Step) -> str:
    index, under = outline.document, tuple(map(one_line, step.under or ()))
    spot = Spot(
        under=under,
        line=step.line,
        below=step.below,
        is_unended=step.is_unended,
        is_crlf=step.is_crlf,
    )
    if step.under is not None and (placed := placement.put_in(outline, [step.was], spot)):
        return placed[0]
    numbers = nearest_first(step.line, len(index.lines) + 1)
    same = (number for number in numbers if line_above(index.lines, number) == step.below)
    at = next(same, max(0, min(step.line, len(index.lines))))
    return placement.inserted(index, at, [step.was], spot)


def _relinked(index: Document, step: _Step) -> str:
    lines = list(index.lines)
    numbers = nearest_first(step.line, len(lines))
    for at in islice((n for n in numbers if lines[n].rstrip("\r\n") == step.now), 1):
        was = step.was if len(step.was.splitlines()) == 1 else one_line(step.was)
        lines[at] = was + lines[at][len(step.now or "") :]
    return "".join(lines)
