"""Reading a DSH patch file, and adding or removing one row without touching any other byte.

The file is YAML with tags of its own and the user's comments, so it is only composed into nodes,
whose positions say which text to change.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

_LINE_END = re.compile(r"\r\n?|\n")


class Row(NamedTuple):
    node: MappingNode
    removal: tuple[SequenceNode, Node]
    """The list and the item to take out of it, for the row to go and leave nothing behind."""
    is_inserted: bool

    def text(self, key: str) -> str:
        return scalar(child(self.node, key))

    @property
    def is_disabled(self) -> bool:
        return self.text("disabled") == "true"


def rows(text: str) -> Iterator[Row]:
    """The rows that the patch inserts or changes. Raises ValueError unless it is a YAML list."""
    if (patch := _compose(text)) is None:
        return
    for item in patch.value:
        inserted = child(item, "insert")
        if isinstance(inserted, SequenceNode):
            for node in (node for node in inserted.value if isinstance(node, MappingNode)):
                yield Row(node, (inserted, node) if inserted.value[1:] else (patch, item), True)
        elif isinstance(item, MappingNode):
            yield Row(item, (patch, item), False)


def child(node: Node | None, key: str) -> Node | None:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return next((value for name, value in pairs if name.value == key), None)


def scalar(node: Node | None) -> str:
    return node.value if isinstance(node, ScalarNode) else ""


def with_values(text: str, values: dict[Node, str]) -> str:
    for node in sorted(values, key=lambda node: -node.start_mark.index):
        if node.value != values[node]:
            text = text[: node.start_mark.index] + _json(values[node]) + text[node.end_mark.index :]
    return text


def with_row(text: str, id: str, name: str, command: str) -> str:
    """Append a row, in the style of the list and with its line ends."""
    patch = _compose(text)
    if patch and patch.flow_style:
        item = _json({"insert": [{"id": id, "name": name, "config": {"command": command}}]})
        at = patch.value[-1].end_mark.index if patch.value else patch.start_mark.index + 1
        return text[:at] + ", " * bool(patch.value) + item + text[at:]
    lines = [
        "- insert:",
        f"    - id: {id}",
        f"      name: {_json(name)}",
        "      config:",
        f"        command: {_json(command)}",
    ]
    indent = " " * patch.start_mark.column if patch else ""
    newline = found[0] if (found := _LINE_END.search(text)) else "\n"
    block = newline.join(indent + line for line in lines)
    at = patch.end_mark.index if patch else len(text)
    is_line_start = text[:at][-1:] in "\r\n"
    return text[:at] + (block + newline if is_line_start else newline + block) + text[at:]


def without(text: str, row: Row) -> str:
    """Empty if nothing else was there. DSH does not start on a file that has only comments."""
    rest = _cut(text, row)
    if not rest or _compose(rest):
        return rest
    last, at = row.removal[1], row.removal[0].start_mark.index
    return f"{text[:at]}[]{text[_end(last) :]}"


def _cut(text: str, row: Row) -> str:
    items, item = row.removal
    start, end = item.start_mark.index, _end(item)
    if items.flow_style:
        position = items.value.index(item)
        if position:
            start = items.value[position - 1].end_mark.index
        elif items.value[1:]:
            end = items.value[1].start_mark.index
        return text[:start] + text[end:]
    before = text[: text.rfind("-", 0, start)].rstrip(" ")
    if line_end := _LINE_END.search(text, end - 1):
        return before + text[line_end.end() :]
    return before.removesuffix("\n").removesuffix("\r")


def _end(node: Node) -> int:
    """Where a node's own text ends. A block's mark lies beyond the comments that follow it."""
    if isinstance(node, ScalarNode) or getattr(node, "flow_style", False):
        return int(node.end_mark.index)
    return _end(node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1])


def _compose(text: str) -> SequenceNode | None:
    try:
        # JSON indented with tabs is YAML, but not to PyYAML. A space keeps every position.
        node = yaml.compose(text.replace("\t", " "), yaml.SafeLoader)
    except yaml.YAMLError as error:
        where = getattr(error, "problem_mark", None)
        raise ValueError(
            "it is not valid YAML" + (f" (line {where.line + 1})" if where else "")
        ) from None
    if node is None or (isinstance(node, ScalarNode) and not node.value):
        return None
    if not isinstance(node, SequenceNode):
        raise ValueError("it is not a YAML list")
    return node


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
