"""Changing one value in someone's JSON settings, and no other character. Comments are allowed.

A path is a sequence of keys and list positions, such as `("hooks", "Stop", 0)`.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Path = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_read_value = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    """A value in an object or a list. `start` is where its key starts, if it has one."""

    start: int
    value: int
    end: int


def parse(text: str) -> Any:
    """Raises ValueError."""
    return json.loads(_without_comments(text))


def with_value(text: str, path: Path, value: object) -> str:
    """Set a value, making the objects on the way. The position after a list's end appends."""
    bare = _without_comments(text)
    parent = _root(bare)
    for depth, step in enumerate(path):
        members = _members(bare, parent)
        if step not in members:
            for inner in reversed(path[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _appended(text, parent, list(members.values()), step, value)
        parent = members[step]
    if json.loads(bare[parent.value : parent.end]) == value:
        return text
    written = _written(text, value, _indentation(text, parent.start))
    return text[: parent.value] + written + text[parent.end :]


def without(text: str, path: Path) -> str:
    """Remove a value, and each object or list that held nothing else. It undoes `with_value`."""
    bare = _without_comments(text)
    parent = _root(bare)
    for step in path[:-1]:
        parent = _members(bare, parent)[step]
    members = _members(bare, parent)
    gone = members.pop(path[-1])
    before = text[: gone.start].rstrip()
    gap, after = text[len(before) : gone.start], text[gone.end :]
    if any(member.start > gone.start for member in members.values()):
        comma = bare.index(",", gone.end) - gone.end
        after = after[:comma] + after[comma + 1 :]
    elif members:
        comma = bare.rindex(",", 0, gone.start)
        before = before[:comma] + before[comma + 1 :]
    elif not (text[parent.value + 1 : gone.start] + text[gone.end : parent.end - 1]).strip():
        return without(text, path[:-1]) if path[:-1] else before + after.lstrip()
    # Without a line break between them, a comment in `before` would swallow `after`.
    return before + after if after.startswith(("\r", "\n")) else before + gap + after


def _without_comments(text: str) -> str:
    """With spaces in their place, so that every position stays the same."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"\S", " ", found[0]), text)


def _root(bare: str) -> _Member:
    start = len(bare) - len(bare.lstrip())
    return _Member(start, start, len(bare.rstrip()))


def _members(bare: str, parent: _Member) -> dict[str | int, _Member]:
    def skip(position: int) -> int:
        found = _BETWEEN_VALUES.match(bare, position)
        return found.end() if found else position

    members: dict[str | int, _Member] = {}
    start = skip(parent.value + 1)
    while start < parent.end - 1:
        key, value = len(members), start
        if bare[parent.value] == "{":
            key, after_key = _read_value(bare, start)
            value = skip(after_key)
        _, end = _read_value(bare, value)
        members[key] = _Member(start, value, end)
        start = skip(end)
    return members


def _appended(
    text: str, parent: _Member, members: list[_Member], key: str | int, value: object
) -> str:
    newline, outer = _newline(text), _indentation(text, parent.start)
    inner = outer + _indent_unit(text)
    label = "" if isinstance(key, int) else f"{json.dumps(key)}: "
    before = text[: parent.end - 1].rstrip()
    after = text[len(before) :]
    if members:
        last = max(member.end for member in members)
        before = f"{before[:last]},{before[last:]}"
        if "\n" not in text[parent.value : parent.end]:  # What is on one line stays so.
            return before + label + json.dumps(value, ensure_ascii=False) + after
    if "\n" not in after:
        after = newline + outer + after.lstrip()
    return before + newline + inner + label + _written(text, value, inner) + after


def _written(text: str, value: object, indentation: str) -> str:
    lines = json.dumps(value, indent=_indent_unit(text), ensure_ascii=False)
    return lines.replace("\n", _newline(text) + indentation)


def _indentation(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def _indent_unit(text: str) -> str:
    first = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return first[1] if first else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
