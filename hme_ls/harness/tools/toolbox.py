"""Declaring a tool once, for its schema, its validation and its dispatch."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec

from hme_ls.api import Client
from hme_ls.api.shapes import Params, doc
from hme_ls.engine.stores.model_namespace import resolve_namespace
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.harness.tools.arguments import Arguments
from hme_ls.harness.transcript import LogEvent
from hme_ls.settings import Settings

Adapter = TypeVar("Adapter", bound=Callable[[Any, Any], object])
ApiParams = TypeVar("ApiParams", bound=Params)

Namespace = Annotated[str, doc("Omit for this project, or give `global`.")]


@dataclass(frozen=True)
class Call:
    """One use of a tool: who asks, and the memory that it is about."""

    client: Client
    origin: Params
    workspace: Workspace
    log: list[LogEvent] | None = None

    def params(self, kind: type[ApiParams], *, namespace: str = "", **fields: Any) -> ApiParams:
        """A method's parameters, with this call's workspace and provenance.

        `namespace` is as the model wrote it.
        """
        shared = {name: getattr(self.origin, name) for name in Params.__struct_fields__}
        shared["namespace"] = self.namespace(namespace)
        return kind(**shared | fields)

    def view(self, namespace: str) -> Workspace:
        """The memory of a namespace, with whatever this call has changed."""
        return self.workspace.latest().in_namespace(self.namespace(namespace))

    def namespace(self, word: str) -> str | None:
        return resolve_namespace(self.workspace, word)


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
