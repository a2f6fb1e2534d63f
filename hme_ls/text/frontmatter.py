"""A note's YAML frontmatter: read whatever can be read, and change one key at a time.

Edits work on lines, so comments, order and quoting survive, and so does YAML that is not valid.
"""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from hme_ls.text.document import Document
from hme_ls.text.lines import count_lines, paragraphs, split_lines

_BLOCK = re.compile(r"\s*?---[ \t]*(?:\r\n|\n|\r)(.*?)(?<=[\r\n])---[ \t]*(?:\r\n|\n|\r|\Z)", re.S)
_KEY = re.compile(r"""( *)["']?([^\s:#"'\-][^:"']{0,100})["']?:(?:[ \t\xa0\u3000]+|\s*$)""")
_USUAL_KEY = re.compile(
    r"""(?<![^\r\n]) {0,4}["']?(?:name|description|metadata|type|title|tags|aliases)["']?:"""
)
_PROSE = re.compile(r"\n[ \t\r]*\n(?![\w-]+:|\s|- |# )")
"""A new paragraph that starts with neither a key, an item of a list nor a comment."""
_LIKE_MARKDOWN = re.compile(r"^(?:##+ |[^\s#:-][^:\n]* [^:\n]*:)|\n[ \t\r]*\n", re.M)
"""A heading, a "key" of several words, or a blank line in the middle."""
_TYPED = re.compile(r"true|false|-?\d+(?:\.\d+)?|\d{4}-\d\d-\d\d[\w:.+-]*")
_SIMPLE_LINE = re.compile(
    r"""^(  |)(\w[\w-]{0,99}):(?: +(?:("[^"\\\n]*")|(\w(?:[^\n:#]++|:(?=\S)|(?<! )#)*+)))? *\n""",
    re.MULTILINE,
)
_PLAIN = re.compile(r"[^\W\d][\w ./()+,;'=-]*(?<! )")
_NOT_TEXT = {"y", "n", "yes", "no", "true", "false", "on", "off", "null"}
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Frontmatter(NamedTuple):
    """Scalars are all text. `error` is a line in the file and what is wrong there."""

    fields: Mapping[str, Any]
    body_offset: int = 0
    error: tuple[int, str] | None = None

    def get(self, key: str) -> Any:
        """A value from under `metadata`, else from the top level: real notes use both."""
        metadata = self.fields.get("metadata")
        found = metadata.get(key) if isinstance(metadata, dict) else None
        return self.fields.get(key) if found is None else found

    def flattened(self) -> Mapping[str, Any]:
        """The top-level keys together with those under `metadata`."""
        metadata = self.fields.get("metadata")
        return {**self.fields, **metadata} if isinstance(metadata, dict) else self.fields

    def text(self, key: str) -> str:
        value = self.fields.get(key) if key in ("name", "description") else self.get(key)
        return value.strip() if isinstance(value, str) else ""

    def texts(self, key: str) -> tuple[str, ...]:
        value = self.get(key)
        values = value if isinstance(value, list) else [value]
        return tuple(item for item in values if item and isinstance(item, str))


class _Bare(str):
    """A scalar to be written without quotes."""


class Field(NamedTuple):
    """The lines that one key takes, and the column in which its value starts."""

    start: int
    stop: int
    value_column: int


def read(text: str) -> Frontmatter:
    """A text's frontmatter. Prose between two `---` rules is none: it belongs to the text."""
    block = _BLOCK.match(text)
    if block is None:
        return Frontmatter({})
    if not block[1].strip():
        return Frontmatter({}, block.end())
    fields, error = _simple(block[1]), None
    if fields is None:
        fields, error = _full(block[1], count_lines(text[: block.start(1)]))
    if _USUAL_KEY.search(block[1]):
        is_prose = bool(error and _PROSE.search(block[1]) and "archived: true" not in block[1])
    else:
        is_prose = bool(error or _LIKE_MARKDOWN.search(block[1].strip()))
    return Frontmatter({}) if is_prose or not fields else Frontmatter(fields, block.end(), error)


def source(text: str) -> str:
    """What stands between a text's first two `---`, if it starts with them."""
    block = _BLOCK.match(text)
    return block[1] if block else ""


def split(text: str) -> tuple[Frontmatter, str]:
    """A text's frontmatter, and the rest of it without blank lines around."""
    head = read(text)
    return head, paragraphs(text, head.body_offset)


def fields(document: Document) -> dict[str, Field]:
    """Where each top-level key is."""
    return _fields(document.lines, *_extent(document) or (0, 0))


def render(top: Mapping[str, object], metadata: Mapping[str, object]) -> str:
    """A new block. A key whose value is None is left out."""
    lines = ["---", *_lines("", top), "metadata:", *_lines("  ", metadata), "---"]
    return "\n".join(lines) + "\n"


def edited(
    document: Document, top: Mapping[str, object] = {}, metadata: Mapping[str, object] = {}
) -> str:
    """The text with these keys set. None removes a key, and a block left empty goes too."""
    if _extent(document) is None:
        document = Document("", document.spliced(0, 0, ["---", "---"]))
    for key, value in top.items():
        document = _set(document, _extent(document) or (0, 0), _indent(document), key, value)
    for key, value in metadata.items():
        document = _set_metadata(document, key, value)
    start, stop = _extent(document) or (0, 0)
    return document.spliced(start - 1, stop + 1) if start == stop else document.text


def as_read(value: object) -> object:
    """A value that `read` gave, for `edited`: a number, a date or `true` stays unquoted."""
    return _Bare(value) if isinstance(value, str) and _TYPED.fullmatch(value) else value


def scalar(value: object) -> str:
    """`value` as YAML on one line, because ZCode reads only 30 lines of frontmatter."""
    if isinstance(value, _Bare):
        return value
    if isinstance(value, str) and _PLAIN.fullmatch(value) and value.lower() not in _NOT_TEXT:
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)


def _lines(indent: str, values: Mapping[str, object]) -> list[str]:
    return [f"{indent}{key}: {scalar(value)}" for key, value in values.items() if value is not None]


def _extent(document: Document) -> tuple[int, int] | None:
    """The lines between the two `---`."""
    block = _BLOCK.match(document.text)
    if block is None or not read(document.text).body_offset:
        return None
    return document.position(block.start(1))[0], document.position(block.end(1))[0]


def _fields(lines: list[str], start: int, stop: int) -> dict[str, Field]:
    """The keys at the indentation of the first one."""
    found: dict[str, Field] = {}
    key, indent = None, None
    for number in range(start, stop):
        match = _KEY.match(lines[number])
        if match and indent in (None, match[1]):
            key, indent = match[2].rstrip(), match[1]
            found[key] = Field(number, number + 1, match.end())
        elif key and lines[number].strip() and not lines[number].startswith(f"{indent}#"):
            found[key] = found[key]._replace(stop=number + 1)
    return found


def _indent(document: Document, keys: Mapping[str, Field] | None = None) -> str:
    """What comes before each of these keys, by default the top-level ones."""
    first = next((document.lines[field.start] for field in (keys or fields(document)).values()), "")
    return first[: len(first) - len(first.lstrip(" "))]


def _set(
    document: Document, within: tuple[int, int], indent: str, key: str, value: object
) -> Document:
    old = _fields(document.lines, *within).get(key, Field(within[1], within[1], 0))
    return Document("", document.spliced(old.start, old.stop, _lines(indent, {key: value})))


def _set_metadata(document: Document, key: str, value: object) -> Document:
    block, outer = fields(document).get("metadata"), _indent(document)
    if block is None:
        end = (_extent(document) or (0, 0))[1]
        new = _lines(f"{outer}  ", {key: value})
        return Document("", document.spliced(end, end, new and [f"{outer}metadata:", *new]))
    if document.lines[block.start][block.value_column :].strip()[:1] not in ("", "#"):
        head = read(document.text)
        old = head.fields.get("metadata")
        if isinstance(old, dict) and not head.error:
            from hme_ls.text import yaml_source

            source = "".join(document.lines[block.start : block.stop])
            source = yaml_source.with_flow_item(source, key, _lines("", {key: value}))
            return Document("", document.spliced(block.start, block.stop, [source.rstrip("\r\n")]))
        merged = {**(old if isinstance(old, dict) else {"value": old}), key: value}
        kept = {name: item for name, item in merged.items() if item is not None}
        return _set(document, (block.start, block.stop), outer, "metadata", kept)
    children = _fields(document.lines, block.start + 1, block.stop)
    if value is None and list(children) == [key]:
        return Document("", document.spliced(block.start, block.stop))
    indent = _indent(document, children) if children else f"{outer}  "
    return _set(document, (block.start + 1, block.stop), indent, key, value)


def _salvage(lines: list[str], start: int, stop: int, depth: int = 0) -> dict[str, Any]:
    """Read invalid YAML key by key. A value that is still invalid counts as the text it is."""
    from hme_ls.text import yaml_source

    salvaged: dict[str, Any] = {}
    for key, field in _fields(lines, start, stop).items():
        source = "".join(lines[field.start : field.stop])
        try:
            salvaged[key] = yaml_source.load(source)[key]
        except (yaml_source.Invalid, KeyError, TypeError):
            if key == "metadata" and depth == 0:
                salvaged[key] = _salvage(lines, field.start + 1, field.stop, depth + 1)
            else:
                salvaged[key] = " ".join(source[field.value_column :].split())
    return salvaged


def _simple(source: str) -> dict[str, Any] | None:
    """Most frontmatter is `key: text` on each line, which needs no YAML parser. Else None."""
    found = _SIMPLE_LINE.findall(source)
    if len(found) != source.count("\n") or not source.replace("\n", "").isprintable():
        return None
    top: dict[str, Any] = {}
    parent = None
    for indent, key, quoted, plain in found:
        value = quoted[1:-1] or plain.rstrip(" ")
        if not indent:
            top[key], parent = value, None if quoted or plain else key
        elif parent is None:
            return None
        else:
            top[parent] = {**(top[parent] or {}), key: value}
    return top


def _full(source: str, first_line: int) -> tuple[dict[str, Any], tuple[int, str] | None]:
    """The keys of any YAML, and the line and cause of what is wrong with it, if anything is."""
    from hme_ls.text import yaml_source

    try:
        fields = yaml_source.load(source)
    except yaml_source.Invalid as error:
        lines = split_lines(source)
        line = first_line + min(error.line, len(lines) - 1)
        return _salvage(lines, 0, len(lines)), (line, str(error))
    return fields if isinstance(fields, dict) else {}, None
