"""A tool's arguments: the schema that a model is shown, and reading what it really sends.

A tool takes more than its schema lists. Other names for an argument, blanks and lists sent as text
all mean what they obviously mean, and older arguments still work without taking up room.
"""

import re
from contextlib import suppress
from typing import Annotated, Any, ClassVar, TypeVar

import msgspec
from msgspec import inspect as shapes

from hme_ls.errors import InvalidParams

Value = TypeVar("Value")

Unlisted = Annotated[Value, msgspec.Meta(extra_json_schema={"unlisted": True})]
"""An argument that works, but is left out of the schema."""
Expected = Annotated[Value, msgspec.Meta(extra_json_schema={"expected": True})]
"""An argument that the schema requires, although some calls can do without it."""

_SAME_NAMES = (
    ("find", "old_text", "old_string", "old_str", "old", "search"),
    ("entry", "topic", "name", "id", "title", "note", "path", "file", "file_path", "old_text"),
    ("replacement", "replace", "new_text", "new_string", "new_str", "new", "content"),
    ("content", "text", "body", "fact", "note", "value", "new_text", "new_content"),
    ("query", "q", "text", "search", "keywords"),
    ("limit", "max_results", "top_k"),
    ("scope", "namespace", "target"),
    ("entry_type", "type"),
)
_SAME_CHOICES = (
    ("global", "user", "default"),
    ("project", "memory", "workspace", "local"),
    ("add", "save", "create"),
    ("replace", "update", "edit"),
    ("remove", "delete"),
    ("sop", "procedure"),
    ("fact", "user", "feedback", "project", "reference"),
    ("note", "notes"),
    ("lessons", "fix", "fixes"),
    ("facts", "version", "versions"),
)
_REMARKS = ("evidence", "reason")
"""Why the model makes a call. A tool that has no place for that does the same without it."""
_NO_CHOICE = ("", "null", "none")
_ENTRY_NAMES = ("entry", "topic", "name")
_AS_SHOWN = re.compile(r'> (.+)|"([^"]+)"')
"""A fact or a name with the marks that our replies put on it."""
_WORDS_WITH_COMMAS = re.compile(r"[^\s,]+(?:, *[^\s,]+)+")
_NOT_FOR_A_MODEL = {"title", "default", "minimum", "maxLength", "maxItems", "expected"}


class Arguments(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    are_filters: ClassVar[bool] = False
    """Whether "all" as a choice means the same as making none."""


def schema(kind: type[Arguments]) -> dict[str, Any]:
    """JSON Schema with only what helps a model, since every request pays for it."""
    fields = msgspec.json.schema_components([kind])[1][kind.__name__]
    listed = {
        name: field for name, field in fields["properties"].items() if "unlisted" not in field
    }
    required = [n for n, field in listed.items() if n in fields["required"] or "expected" in field]
    properties = {name: _lean(field) for name, field in listed.items()}
    lean = {"type": "object", "properties": properties}
    return lean | {"required": required} if required else lean


def decode(tool: str, kind: type[Arguments], given: object) -> Arguments:
    if isinstance(given, str):
        with suppress(msgspec.DecodeError):
            given = msgspec.json.decode(given)
    try:
        tidied = _tidied(kind, given) if isinstance(given, dict) else given
        return msgspec.convert(tidied, kind, strict=False)
    except msgspec.ValidationError as error:
        fault = re.sub(r"unknown field `(.*)`", r'unknown field "\1"', str(error))
        raise InvalidParams(f"{fault}. {tool} takes {_signature(kind)}.") from None


def _tidied(kind: type[Arguments], given: dict[str, Any]) -> dict[str, Any]:
    """The arguments under the tool's own names, without those that say nothing."""
    fields = {field.name: field for field in msgspec.structs.fields(kind)}
    renamed = {re.sub(r"(?<=[a-z])([A-Z])", r"_\1", key).lower(): v for key, v in given.items()}
    tidied: dict[str, Any] = {}
    for key in sorted(renamed, key=lambda key: key not in fields):
        free = (name for name in _other_names(key) if name in fields and name not in tidied)
        name = key if key in fields else next(free, key)
        value = renamed[key]
        if _says_nothing(kind, name, value):
            continue
        if name in _ENTRY_NAMES and (shown := _AS_SHOWN.fullmatch(str(value))):
            value = shown[1] or shown[2]
        if name in fields:
            value = _as_meant(fields[name].type, value)
        if value is not None:
            tidied[name] = value
    return tidied


def _says_nothing(kind: type[Arguments], name: str, value: object) -> bool:
    if isinstance(value, str) and not value.strip():
        return name != "replacement"  # An empty one deletes.
    if name not in kind.__struct_fields__ and (name in _REMARKS or not value):
        return True
    return kind.are_filters and name != "query" and value in ("all", "any", "both")


def _other_names(key: str) -> list[str]:
    return [name for group in _SAME_NAMES if key in group for name in group]


def _as_meant(annotation: object, value: object) -> object:
    """The value in the shape that its field wants, or None if it only fills a gap."""
    wanted = shapes.type_info(annotation)
    while isinstance(wanted, shapes.Metadata | shapes.UnionType):
        wanted = wanted.type if isinstance(wanted, shapes.Metadata) else wanted.types[0]
    if isinstance(wanted, shapes.LiteralType) and isinstance(value, str):
        return _as_choice(wanted.values, value)
    if isinstance(wanted, shapes.CollectionType):
        return _as_list(value)
    if isinstance(wanted, shapes.StrType) and type(value) in (int, float):
        return str(value)
    if isinstance(wanted, shapes.StrType) and isinstance(value, list):
        is_text = all(isinstance(item, str) for item in value)
        return ("\n".join(value) or None) if is_text else value
    return value


def _as_choice(choices: tuple[object, ...], value: str) -> str | None:
    word = value.strip().lower()
    if word in _NO_CHOICE:
        return None
    spellings = [word, f"{word}s", *(group[0] for group in _SAME_CHOICES if word in group)]
    return next((spelling for spelling in spellings if spelling in choices), value)


def _as_list(value: object) -> list[object] | None:
    """The list in `'["a", "b"]'`, `"a, b"` or `"a"`. Only `[]` itself gives an empty one."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(msgspec.DecodeError):
            value = msgspec.json.decode(value)
    if isinstance(value, str) and _WORDS_WITH_COMMAS.fullmatch(value):
        value = [word.strip() for word in value.split(",")]
    items = value if isinstance(value, list) else [value]
    filled = [item for item in items if item is not None and str(item).strip()]
    return filled if filled or not items else None


def _signature(kind: type[Arguments]) -> str:
    shown = schema(kind)
    described = []
    for name, field in shown["properties"].items():
        choices = f" ({'|'.join(field['enum'])})" if "enum" in field else ""
        needed = " (required)" if name in shown.get("required", ()) else ""
        described.append(name + choices + needed)
    return ", ".join(described) or "no arguments"


def _lean(field: dict[str, Any]) -> dict[str, Any]:
    lean = {key: value for key, value in field.items() if key not in _NOT_FOR_A_MODEL}
    for option in lean.pop("anyOf", ()):
        if option.get("type") != "null":
            lean |= _lean(option)
    return {"type": "string", **lean} if "enum" in lean else lean
