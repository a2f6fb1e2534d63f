"""What a host shows its model, and the model's tool calls."""

from typing import Annotated, Any

from hme_ls.api import Client
from hme_ls.api.shapes import Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.errors import InvalidParams, NoProject, Refusal
from hme_ls.harness import contract, replies
from hme_ls.harness.tools import arguments, repeats, write_replies
from hme_ls.harness.tools.toolbox import ACTIVATE, TOOLS, Call, LogRequest, NeedsLog
from hme_ls.harness.transcript import LogEvent


class Skill(Shape, kw_only=True):
    name: str
    description: str
    content: str


class ToolDescription(Shape, kw_only=True):
    name: str
    description: str
    parameters: Annotated[dict[str, Any], doc("JSON Schema.")]
    deferred: Annotated[bool, doc("Hide it until the skill is loaded or a tool `activates` it.")]
    activates: bool
    everyday: Annotated[bool, doc("Keep it in view, where a host hides tools until needed.")]
    read_only: bool
    destructive: Annotated[bool, doc("Never: history keeps whatever a tool replaces or removes.")]


class Description(Shape, kw_only=True):
    contract: Annotated[str, doc("For the system prompt. Empty if memory is off.")]
    skill: Annotated[Skill | None, doc("Null if there are no tools.")]
    tools: list[ToolDescription]


@method("harness/describe", repeatable=True)
def describe(client: Client, params: Params) -> Description:
    """The contract, the skill and the tools that the workspace's settings call for."""
    settings = client.workspace(params).settings
    tools = [
        ToolDescription(
            name=tool.name,
            description=tool.description,
            parameters=arguments.schema(tool.arguments),
            deferred=tool.is_deferred and settings.progressive,
            activates=tool.name == ACTIVATE,
            everyday=not tool.is_deferred,
            read_only=not tool.writes,
            destructive=False,
        )
        for tool in sorted(TOOLS.values(), key=lambda tool: tool.is_deferred)
        if tool.is_offered(settings)
    ]
    skill = Skill(
        name=contract.SKILL_NAME,
        description=contract.SKILL_DESCRIPTION,
        content=contract.skill(settings),
    )
    return Description(
        contract=contract.contract(settings), skill=skill if tools else None, tools=tools
    )


class CallParams(Params, kw_only=True):
    tool: str
    arguments: Annotated[Any, doc("As the model wrote them.")] = None


class Reply(Shape, kw_only=True, omit_defaults=True):
    text: str
    is_error: bool
    needs_log: Annotated[
        LogRequest | None, doc("A host that has these events repeats the call with `log`.")
    ] = None


def call_tool(client: Client, params: CallParams, log: list[LogEvent] | None) -> Reply:
    """Run a tool. `log` holds the events that an earlier reply asked for."""
    try:
        reply = _run(client, params, log)
    except NoProject:
        return Reply(text="Only what holds in every project can be saved here.", is_error=True)
    except (Refusal, InvalidParams) as error:
        text = replies.lines(replies.refused(error), _next_step(client, params, error))
        return Reply(text=replies.for_model(text), is_error=True)
    if isinstance(reply, NeedsLog):
        return Reply(text=replies.for_model(reply.text), is_error=False, needs_log=reply.request)
    return Reply(text=replies.for_model(reply), is_error=False)


def _next_step(client: Client, params: Params, error: Exception) -> str:
    """What to do about a refusal with these tools. The engine words its own for any client."""
    match getattr(error, "data", None):
        case {"reason": "core-full"}:
            return f"To make room: {write_replies.call('archive', action='move', entry='…')}"
        case {"elsewhere": {"id": id}} if entry := client.workspace(params).get(id):
            if entry.name is not None:
                return "`memory_edit` changes that note, and `memory_archive` retires it."
            if entry.live:
                return "`memory` changes that fact by its id, and `archive` moves it."
            return "`archive` changes that fact by its id."
    return ""


def _run(client: Client, params: CallParams, log: list[LogEvent] | None) -> str | NeedsLog:
    workspace = client.workspace(params)
    tool = TOOLS.get(params.tool)
    if tool is None:
        raise InvalidParams(f"There is no memory tool called {replies.named(params.tool)}.")
    if not tool.is_offered(workspace.settings):
        raise InvalidParams(f"The user's settings switch {tool.name} off here.")
    given = {} if params.arguments is None else params.arguments
    decoded = arguments.decode(tool.name, tool.arguments, given)
    if tool.writes and (earlier := repeats.earlier_reply(workspace)):
        return earlier
    return tool.adapter(Call(client, params, workspace, log), decoded)
