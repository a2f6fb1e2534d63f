"""Regenerate the reference at the end of protocol.md from the method table."""

import inspect
import json
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from types import ModuleType

from msgspec import NODEFAULT
from msgspec import inspect as shapes

from hme_ls import api, harness
from hme_ls.api.shapes import EntryParams, Params
from hme_ls.api.table import METHODS, Method
from hme_ls.hosts import methods as host_methods
from hme_ls.hosts.dsh import events as dsh_events

PAGE = Path(__file__).parents[1] / "protocol.md"
MARKER = "<!-- From here on, scripts/reference.py writes this page. -->\n"
_SCALARS = {
    shapes.StrType: "string",
    shapes.IntType: "integer",
    shapes.FloatType: "number",
    shapes.BoolType: "boolean",
    shapes.NoneType: "null",
    shapes.DictType: "object",
    shapes.AnyType: "any",
}


class Reference:
    def __init__(self) -> None:
        self._named: dict[str, shapes.StructType] = {}
        """The shapes that the tables so far have linked to."""

    def lines(self) -> Iterator[str]:
        yield "## Common parameters\n\nEvery method takes these.\n"
        yield self._table("Parameter", _fields(Params))
        yield "A method that acts on **an entry** also takes these.\n"
        yield self._table("Parameter", _fields(EntryParams), without=Params)
        sections = {_title(group): [group] for group in api.GROUPS}
        sections["For a host's plugin"] = [*harness.GROUPS, dsh_events, host_methods]
        for title, groups in sections.items():
            yield f"## {title}\n"
            for group, method in product(groups, METHODS.values()):
                if method.handler.__module__ == group.__name__:
                    yield from self._method(method)
        yield "## Shapes\n"
        done: set[str] = set()
        while waiting := sorted(self._named.keys() - done):
            for name in waiting:
                yield f"### {name}\n"
                yield from self._shape(self._named[name])
                done.add(name)

    def _method(self, method: Method) -> Iterator[str]:
        takes_entry = issubclass(method.params, EntryParams)
        yield f"### `{method.name}`\n\n{inspect.getdoc(method.handler)}\n"
        if takes_entry:
            yield "Takes [an entry](#common-parameters).\n"
        common = EntryParams if takes_entry else Params
        if table := self._table("Parameter", _fields(method.params), without=common):
            yield table
        yield self._table("Result", _fields(method.result))
        example = {"method": method.name, "params": method.example}
        yield f"```json\n{json.dumps(example, ensure_ascii=False)}\n```\n"

    def _shape(self, shape: shapes.StructType) -> Iterator[str]:
        base = shape.cls.__mro__[1]
        extends = base.__name__ in self._named
        if extends:
            yield f"The fields of [{base.__name__}](#{base.__name__.lower()}), and:\n"
        yield self._table("Field", shape.fields, without=base if extends else None)

    def _table(
        self, kind: str, fields: tuple[shapes.Field, ...], without: type | None = None
    ) -> str:
        inherited = _fields(without) if without else ()
        rows = [
            f"| `{field.encode_name}` | {self._type(field.type)} | {_about(field, kind)} |\n"
            for field in fields
            if field not in inherited
        ]
        return f"| {kind} | Type | |\n|---|---|---|\n{''.join(rows)}" if rows else ""

    def _type(self, shape: shapes.Type) -> str:
        match shape:
            case shapes.Metadata():
                return self._type(shape.type)
            case shapes.UnionType():
                return " or ".join(map(self._type, shape.types))
            case shapes.LiteralType():
                return ", ".join(f"`{value}`" for value in shape.values)
            case shapes.CollectionType():
                return f"list of {self._type(shape.item_type)}"
            case shapes.StructType():
                name = shape.cls.__name__
                if self._named.setdefault(name, shape).cls is not shape.cls:
                    raise TypeError(f"Two shapes are called {name}.")
                return f"[{name}](#{name.lower()})"
        return _SCALARS[type(shape)]


def _fields(struct: type) -> tuple[shapes.Field, ...]:
    shape = shapes.type_info(struct)
    assert isinstance(shape, shapes.StructType)
    return shape.fields


def _about(field: shapes.Field, kind: str) -> str:
    schema = getattr(field.type, "extra_json_schema", None) or {}
    notes = [schema.get("description", "")]
    if kind == "Parameter" and field.required:
        notes.insert(0, "**Required.**")
    elif kind == "Parameter" and field.default not in (NODEFAULT, None, "", ()):
        notes.append(f"Default: `{json.dumps(field.default)}`.")
    return " ".join(filter(None, notes))


def _title(group: ModuleType) -> str:
    return (group.__doc__ or "").partition("\n")[0].removesuffix(".")


def page() -> str:
    written, _, _ = PAGE.read_text(encoding="utf-8").partition(MARKER)
    return f"{written}{MARKER}\n" + "\n".join(Reference().lines())


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
