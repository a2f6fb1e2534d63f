"""Agents."""

import time
from typing import Annotated, Any

import msgspec

from hme_ls import private_folder
from hme_ls.api import Client
from hme_ls.api.shapes import Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.errors import InvalidParams
from hme_ls.harness.conversation import Conversation
from hme_ls.hosts import announcements
from hme_ls.hosts.hook_event import Event
from hme_ls.hosts.hooked import HookedHost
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
        announcements.add(session, project, event.tool_name, event.tool_input)
        return HookOutput()
    reader = host.reader._replace(is_subagent=bool(event.agent_id), deadline=params.deadline)
    conversation = Conversation(client, Params(workspace=project, session=session), reader)
    text = host.answer(conversation, event)
    if text and params.deadline is not None and time.time() > params.deadline:
        conversation.forget_what_was_shown()
    return HookOutput(output=host.output(event, text) if text else None)


class CallerParams(Params, kw_only=True):
    tool: str
    arguments: Annotated[Any, doc("As the model wrote them.")] = None


class Caller(Shape, kw_only=True):
    session: Annotated[str | None, doc("Null if no hook has announced this call.")]


@method("host/caller", repeatable=True, tool="recall", arguments={"query": "how do we deploy"})
def find_caller(client: Client, params: CallerParams) -> Caller:
    """The conversation that an MCP tool call comes from. MCP does not say, but a hook does."""
    return Caller(session=announcements.take(params.workspace, params.tool, params.arguments))
