"""Declaring a tool once, for its schema, its validation and its dispatch."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec

from hme_ls.api import Client
from hme_ls.api.shapes import Params, doc
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import InvalidParams
from hme_ls.harness.tools import naming
from hme_ls.harness.transcript import LogEvent
from hme_ls.settings import Settings

Adapter = TypeVar("Adapter", bound=Callable[[Any, Any], object])
ApiParams = TypeVar("ApiParams", bound=Params)

Namespace = Annotated[str, doc("Omit for this project; `default` is global.")]
_NOT_FOR_A_MODEL = {"title", "default", "additionalProperties", "maxLength", "maxItems"}


def derive(origin: Params, kind: type[ApiParams], /, **fields: Any) -> ApiParams:
    """A method's parameters, with the workspace and provenance of the request behind it."""
    return kind(**{name: getattr(origin, name) for name in Params.__struct_fields__} | fields)


class Arguments(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    pass


@dataclass(frozen=True)
class Call:
    """One use of a tool: who asks, and the memory that it is about."""

    client: Client
    origin: Params
    workspace: Workspace
    log: list[LogEvent] | None = None

    def params(self, kind: type[ApiParams], **fields: Any) -> ApiParams:
        return derive(self.origin, kind, **fields)

    def note(self, text: str, field: str, namespace: str) -> dict[str, Any]:
        """The parameters that name the note that `text`, the argument `field`, means."""
        which = naming.note(self.workspace.in_namespace(namespace), text, field)
        return which | {"namespace": namespace}


class LogRequest(msgspec.Struct):
    session: str
    events: tuple[int, ...]


class NeedsLog(NamedTuple):
    """A reply that the host can improve on by sending events from its log."""

    text: str
    request: LogRequest


class Tool(NamedTuple):
    name: str
    description: str
    arguments: type[Arguments]
    adapter: Callable[[Call, Any], str | NeedsLog]
    is_deferred: bool
    writes: bool

    def is_offered(self, settings: Settings) -> bool:
        is_allowed = not (self.writes and settings.read_only)
        has_use = settings.progressive or self.name != ACTIVATE
        return settings.enabled and settings.tools and is_allowed and has_use

    def schema(self) -> dict[str, Any]:
        """JSON Schema with only what helps a model, since every request pays for it."""
        _, components = msgspec.json.schema_components([self.arguments])
        schema = _lean(components[self.arguments.__name__])
        return {key: value for key, value in schema.items() if value != []}

    def decode(self, workspace: Workspace, arguments: object) -> Arguments:
        if isinstance(arguments, dict):  # Models write null for what they mean to leave out.
            arguments = {
                key: naming.namespace(workspace, value)
                if key.endswith("namespace") and isinstance(value, str)
                else value
                for key, value in arguments.items()
                if value is not None
            }
        try:
            return msgspec.convert(arguments, self.arguments, strict=False)
        except msgspec.ValidationError as error:
            raise InvalidParams(f"{error}. {self.name} takes {self._signature()}.") from None

    def _signature(self) -> str:
        schema = self.schema()
        described = (
            name
            + (f" ({'|'.join(field['enum'])})" if "enum" in field else "")
            + " (required)" * (name in schema.get("required", ()))
            for name, field in schema["properties"].items()
        )
        return ", ".join(described) or "no arguments"


ACTIVATE = "memory_activate"
TOOLS: dict[str, Tool] = {}


def tool(*, deferred: bool = False, writes: bool = False) -> Callable[[Adapter], Adapter]:
    """Register `adapter(call, arguments)`. The model reads its name and its docstring."""

    def register(adapter: Any) -> Any:
        name, description = adapter.__name__, " ".join(adapter.__doc__.split())
        arguments = inspect.get_annotations(adapter)["arguments"]
        TOOLS[name] = Tool(name, description, arguments, adapter, deferred, writes)
        return adapter

    return register


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    lean = {key: value for key, value in schema.items() if key not in _NOT_FOR_A_MODEL}
    for option in lean.pop("anyOf", ()):
        if option.get("type") != "null":
            lean |= _lean(option)
    if "properties" in lean:
        lean["properties"] = {name: _lean(field) for name, field in lean["properties"].items()}
    return {"type": "string", **lean} if "enum" in lean else lean
