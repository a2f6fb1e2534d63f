"""The methods that DSH's plugin calls. Each turns one of DSH's events into a neutral one."""

import re
from typing import Annotated, Any

from hme_ls.api import Client
from hme_ls.api.shapes import Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.api.upkeep import TurnResult
from hme_ls.harness import calls, replies
from hme_ls.harness.conversation import Action, Conversation, Reader, ToolResult
from hme_ls.harness.report import Text
from hme_ls.hosts.dsh import session_log

_ACTIONS: dict[str, Action] = {
    "bash": "run",
    "pwsh": "run",
    "read": "read",
    "write": "edit",
    "edit": "edit",
}
_EXIT_LINE = re.compile(r"\[Command finished with exit code (\d{1,9})\]\s*\Z")
"""The only place where DSH's persistent shell gives its exit code."""


class CallParams(calls.CallParams, kw_only=True):
    log: Annotated[
        list[dict[str, Any]] | None, doc("The events that `needsLog` asked for; `[]` if lost.")
    ] = None


@method("harness/call", repeatable=True, tool="recall", arguments={"query": "how do we deploy"})
def call_tool(client: Client, params: CallParams) -> calls.Reply:
    """Run a tool. Bad arguments and refusals are replies too, since the model must read them.

    With a `callId` that is never used for another call, a repeat changes nothing.
    """
    log = None if params.log is None else list(map(session_log.read_event, params.log))
    return calls.call_tool(client, params, log)


class BriefParams(Params, kw_only=True):
    since: Annotated[str | None, doc("The latest revision in the history, if a snapshot is.")] = (
        None
    )
    is_new_turn: bool = False
    was_cut_off: Annotated[bool, doc("The model was told that memory is unavailable.")] = False


class Briefing(Shape, kw_only=True):
    text: Annotated[str, doc("Empty if nothing has changed since `since`.")]
    revision: str
    complete: Annotated[bool, doc("True without `since`, or when that revision is unknown.")]
    aside: Annotated[str, doc("A message of its own, such as a request to tidy up. Given once.")]


@method("harness/brief", repeatable=True, session="s1", isNewTurn=True)
def brief(client: Client, params: BriefParams) -> Briefing:
    """What to add to the history: ask when a turn starts, and when compaction took the snapshot."""
    conversation = Conversation(client, params)
    snapshot = conversation.snapshot(params.since)
    back = "Memory is back." if params.was_cut_off else ""
    tidy = conversation.tidy_request() if params.is_new_turn else ""
    if tidy and conversation.workspace.settings.progressive:
        tidy += "\nIf you lack these tools, call `memory_activate`."
    return Briefing(
        text=snapshot.text,
        revision=snapshot.revision,
        complete=snapshot.is_complete,
        aside=replies.lines(back, tidy),
    )


class EventParams(Params, kw_only=True):
    is_subagent: Annotated[bool, doc("It has no snapshot, and gets no digest.")] = False
    fork_of: Annotated[str | None, doc("The conversation whose history it began with.")] = None
    deadline: Annotated[
        float | None, doc("Seconds since the epoch. A reminder that is later is not given.")
    ] = None

    def conversation(self, client: Client) -> Conversation:
        reader = Reader(is_subagent=self.is_subagent, fork_of=self.fork_of, deadline=self.deadline)
        return Conversation(client, self, reader)


class PromptParams(EventParams, kw_only=True):
    text: str


@method("harness/prompt", repeatable=True, text="How do we deploy?", session="s1")
def prompt(client: Client, params: PromptParams) -> Text:
    """Report the user's prompt. Any `text` is a reminder, which goes to the model with it."""
    return Text(text=params.conversation(client).remind_of_prompt(params.text))


class ObserveParams(EventParams, kw_only=True):
    tool: str
    arguments: Annotated[str, doc("As JSON, which may be cut short.")] = ""
    command: Annotated[str | None, doc("A shell's command line.")] = None
    output: str = ""
    is_error: bool = False
    exit_code: Annotated[int | None, doc("Absent while the command still runs.")] = None
    path: Annotated[str | None, doc("The file that was read, written or edited.")] = None
    before: Annotated[str | None, doc("That file's old text.")] = None


@method(
    "harness/observe", repeatable=True, tool="bash", command="make test", exitCode=2, session="s1"
)
def observe(client: Client, params: ObserveParams) -> Text:
    """Report a result of one of the host's own tools. Any `text` goes to the model with it."""
    action, exit_code = _ACTIONS.get(params.tool, "other"), params.exit_code
    if action == "run" and exit_code is None:
        if line := _EXIT_LINE.search(params.output):
            exit_code = int(line[1])
        elif not params.is_error:
            return Text(text="")
    result = ToolResult(
        tool=params.tool,
        action=action,
        input=(action == "run" and params.command) or params.arguments,
        output=params.output,
        ok=not params.is_error and not exit_code,
        paths=(params.path,) if params.path else (),
        before=params.before,
    )
    return Text(text=params.conversation(client).tool_result(result))


class EndTurnParams(Params, kw_only=True):
    answer: Annotated[str, doc("The model's last words, for the conversation's digest.")] = ""


@method("harness/endTurn", session="s1")
def end_turn(client: Client, params: EndTurnParams) -> TurnResult:
    """Count a turn. A request to tidy up waits for the next one, in whichever conversation."""
    return Conversation(client, params).turn_end(params.answer)


class CompactParams(EventParams, kw_only=True):
    summary: Annotated[str, doc("The host's own, for the conversation's digest.")] = ""


class Done(Shape):
    pass


@method("harness/compact", repeatable=True, session="s1", summary="Fixed the login test.")
def compact(client: Client, params: CompactParams) -> Done:
    """Report that a summary has replaced the history. Entries may then be reminded of again."""
    params.conversation(client).compaction(params.summary)
    return Done()
