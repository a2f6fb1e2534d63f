"""Agents."""

import json
import os
import threading
import time
from collections import deque
from typing import Annotated, Any, NamedTuple

import msgspec

from hme_ls import private_folder
from hme_ls.api import Client
from hme_ls.api.shapes import Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.errors import InvalidParams
from hme_ls.harness.conversation import Conversation
from hme_ls.hosts.hooked import Event, HookedHost
from hme_ls.hosts.host import HostState
from hme_ls.hosts.table import TABLE


class HostList(Shape, kw_only=True):
    hosts: list[HostState]


@method("host/list", repeatable=True)
def list_hosts(client: Client, params: Params) -> HostList:
    """The agents that `hme-ls install` can connect, and the state of each."""
    home, environment = private_folder.home(), client.hello.environment
    return HostList(hosts=[host(home, environment).state() for host in TABLE.values()])


class EventParams(Params, kw_only=True):
    host: Annotated[str, doc("`claude`, `codex` or `gemini`.")]
    event: Annotated[Any, doc("The JSON that the host gave its hook. It names the workspace.")]
    deadline: Annotated[
        float | None, doc("When the hook stops waiting, in seconds since the epoch.")
    ] = None


class HookOutput(Shape, kw_only=True):
    output: Annotated[dict[str, Any] | None, doc("The JSON for the hook to print, if any.")] = None


@method("host/event", host="codex", event={"hook_event_name": "SessionStart", "session_id": "s1"})
def report_event(client: Client, params: EventParams) -> HookOutput:
    """What `hme-ls hook HOST` calls: report a host's event, and get the text for its model."""
    kind = TABLE.get(params.host)
    if kind is None or not issubclass(kind, HookedHost):
        raise InvalidParams(f"There is no host with hooks called {params.host}.")
    host = kind(private_folder.home(), client.hello.environment)
    try:
        event = Event.of(params.event)
    except msgspec.ValidationError as error:
        raise InvalidParams(f"This is not an event of {host.title}: {error}.") from None
    project = host.project(event)
    session = "/".join(filter(None, (event.session_id, event.agent_id)))
    if event.hook_event_name == host.before_tool:
        _ANNOUNCED.add(_ToolCall.of(project, event.tool_name, event.tool_input), session)
        return HookOutput()
    reader = host.reader._replace(is_subagent=bool(event.agent_id), deadline=params.deadline)
    conversation = Conversation(client, Params(workspace=project, session=session), reader)
    text = host.answer(conversation, event)
    if text and params.deadline is not None and time.time() > params.deadline:
        conversation.was_not_delivered()
    return HookOutput(output=host.output(event, text) if text else None)


class CallerParams(Params, kw_only=True):
    tool: str
    arguments: Annotated[Any, doc("As the model wrote them.")] = None


class Caller(Shape, kw_only=True):
    session: Annotated[str | None, doc("Null if no hook has announced this call.")]


@method("host/caller", repeatable=True, tool="recall", arguments={"query": "how do we deploy"})
def find_caller(client: Client, params: CallerParams) -> Caller:
    """The conversation that an MCP tool call comes from. MCP does not say, but a hook does."""
    call = _ToolCall.of(params.workspace, params.tool, params.arguments)
    return Caller(session=_ANNOUNCED.take(call))


class _ToolCall(NamedTuple):
    project: str | None
    tool: str
    arguments: str

    @classmethod
    def of(cls, project: str | None, tool: str, arguments: object) -> "_ToolCall":
        folder = project and os.path.realpath(project)
        return cls(folder, tool, json.dumps(arguments or {}, sort_keys=True))

    def is_announced_as(self, other: "_ToolCall") -> bool:
        """Hosts put the server's name first: `recall` is announced as `mcp__hme__recall`."""
        return other.tool.endswith(f"_{self.tool}") and self._replace(tool=other.tool) == other


class _Announcements:
    """The latest calls of our tools that hooks have announced and that have not come yet."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: deque[tuple[_ToolCall, str]] = deque(maxlen=32)

    def add(self, call: _ToolCall, session: str) -> None:
        with self._lock:
            self._waiting.appendleft((call, session))

    def take(self, call: _ToolCall) -> str | None:
        with self._lock:
            for announced, session in self._waiting:
                if call.is_announced_as(announced):
                    self._waiting.remove((announced, session))
                    return session
        return None


_ANNOUNCED = _Announcements()
