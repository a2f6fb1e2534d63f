"""What a host reports as a conversation goes on, and what the model is told in return."""

import os
import re
from contextlib import suppress
from typing import Annotated

from hme_ls.api import Client, candidates, reading, upkeep
from hme_ls.api.shapes import Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import Refusal
from hme_ls.harness import file_edits, replies
from hme_ls.harness.tools.toolbox import derive
from hme_ls.storage import files
from hme_ls.text import credentials

_SHELLS = ("bash", "pwsh")
_EDITING = ("write", "edit")
_EXIT_LINE = re.compile(r"\[Command finished with exit code (\d{1,9})\]\s*\Z")
"""The only place where DSH's persistent shell gives its exit code."""


class BriefParams(Params, kw_only=True):
    since: Annotated[str | None, doc("The latest revision in the history, if a snapshot is.")] = (
        None
    )
    is_new_turn: bool = False
    was_cut_off: Annotated[bool, doc("The model was told that memory is unavailable.")] = False


class Briefing(reading.SnapshotResult, kw_only=True):
    aside: Annotated[str, doc("A message of its own, such as a request to tidy up. Given once.")]


@method("harness/brief", session="s1", isNewTurn=True)
def brief(client: Client, params: BriefParams) -> Briefing:
    """What to add to the history: ask when a turn starts, and when compaction took the snapshot."""
    wanted = derive(params, reading.SnapshotParams, since=params.since)
    snapshot = reading.take_snapshot(client, wanted)
    tidy = _take_tidy(client.workspace(params)) if params.is_new_turn else ""
    return Briefing(
        text=credentials.mask(snapshot.text),  # A snapshot has budgets of its own.
        revision=snapshot.revision,
        complete=snapshot.complete,
        aside=replies.for_model(replies.lines("Memory is back." * params.was_cut_off, tidy)),
    )


class ObserveParams(Params, kw_only=True):
    tool: str
    arguments: Annotated[str, doc("As JSON, which may be cut short.")] = ""
    command: Annotated[str | None, doc("A shell's command line.")] = None
    output: str = ""
    is_error: bool = False
    exit_code: Annotated[int | None, doc("Absent while the command still runs.")] = None
    path: Annotated[str | None, doc("The file that was read, written or edited.")] = None
    before: Annotated[str | None, doc("That file's old text.")] = None


class Text(Shape, kw_only=True):
    text: str


@method("harness/observe", tool="bash", command="make test", exitCode=2, session="s1")
def observe(client: Client, params: ObserveParams) -> Text:
    """Report a result of one of the host's own tools. Any `text` goes to the model with it."""
    is_shell, exit_code = params.tool in _SHELLS, params.exit_code
    if is_shell and exit_code is None and (line := _EXIT_LINE.search(params.output)):
        exit_code = int(line[1])
    if is_shell and exit_code is None and not params.is_error:
        return Text(text="")
    call = derive(
        params,
        candidates.ObserveParams,
        tool=params.tool,
        input=(params.command if is_shell else params.path) or params.arguments,
        output=params.output,
        ok=not params.is_error and not exit_code,
        shell=is_shell,
        changes_files=params.tool in _EDITING,
    )
    candidates.observe(client, call)
    if params.path and params.tool == "read":
        file_edits.opened(client.workspace(params), params.path)
    elif params.path and params.tool in _EDITING:
        text = file_edits.edited(client.workspace(params), params.path, params.before)
        return Text(text=replies.for_model(text))
    return Text(text="")


@method("harness/endTurn", session="s1")
def end_turn(client: Client, params: Params) -> upkeep.TurnResult:
    """Count a turn. A request to tidy up waits for the next one, in whichever conversation."""
    turn = upkeep.end_turn(client, params)
    if turn.tidy and (workspace := client.workspace(params)).settings.tools:
        hint = "If you lack these tools, call `memory_activate`."
        request = replies.lines(turn.tidy, hint if workspace.settings.progressive else "")
        workspace.state.rewrite(_tidy_file(workspace), lambda _: request)
    return turn


def _take_tidy(workspace: Workspace) -> str:
    settings = workspace.settings
    with suppress(files.Unreadable, Refusal):
        can_tidy = settings.enabled and settings.tools and not settings.read_only
        if can_tidy and (request := files.read(_tidy_file(workspace))):
            workspace.state.rewrite(request.path, lambda _: None)
            return request.text
    return ""


def _tidy_file(workspace: Workspace) -> str:
    """A file, since a headless run and its daemon are both gone before the next turn."""
    return os.path.join(workspace.facts(workspace.nearest_scope).store.state_folder, "tidy.txt")
