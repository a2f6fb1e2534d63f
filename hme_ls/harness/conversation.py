"""The events of a conversation that every host has, and what the model is told at each.

A host's adapter translates its own events into these five: `start`, `prompt`, `tool_result`,
`turn_end` and `compaction`. It keeps no state, and nothing here knows any host.
"""

import os
from contextlib import suppress
from typing import Literal, NamedTuple

from hme_ls.api import Client, upkeep
from hme_ls.api.shapes import Params
from hme_ls.engine.conversations import candidates, digests, records, retries, turns
from hme_ls.engine.conversations.records import Record
from hme_ls.engine.retrieval import snapshot
from hme_ls.engine.retrieval.snapshot import Snapshot
from hme_ls.errors import Refusal
from hme_ls.harness import contract, file_edits, prompts, reminding, replies
from hme_ls.harness.reader import Reader

__all__ = ["Action", "Conversation", "Reader", "ToolResult"]

Action = Literal["run", "read", "edit", "other"]

_ANY_READER = Reader()


class ToolResult(NamedTuple):
    """A finished call of one of the host's own tools."""

    tool: str
    action: Action
    input: str
    """The command line that it ran, or else its arguments."""
    output: str = ""
    ok: bool | None = True
    """None if the host does not say. The output then decides."""
    paths: tuple[str, ...] = ()
    """The files that it read or edited: absolute, or relative to the workspace."""
    before: str | None = None
    """The old text, if it edited one file."""


class Conversation:
    """The conversation `params.session`, for the length of one request.

    Each text that it returns is ready for the model, and is empty if there is nothing to say.
    """

    def __init__(self, client: Client, params: Params, reader: Reader = _ANY_READER) -> None:
        self.workspace = client.workspace(params)
        self._client, self._params, self._reader = client, params, reader

    def start(self) -> str:
        """The snapshot or, if the model has one already, what has changed since."""
        if self._reader.is_subagent:
            return ""
        return self.snapshot(records.read(self.workspace, self._params.session).revision).text

    def prompt(self, text: str) -> str:
        """What has changed, any request to tidy up, and a reminder."""
        tidy = "" if self._reader.is_subagent else self.tidy_request()
        return replies.paragraphs(self.start().rstrip(), tidy, self.remind_of_prompt(text))

    def tool_result(self, result: ToolResult) -> str:
        """A reminder, the problems that an edit of memory caused, or an invitation to save."""
        workspace = self.workspace
        if not workspace.settings.enabled:
            return ""
        paths = [self._absolute(path) for path in result.paths]
        call = retries.ToolCall(
            tool=result.tool,
            input=", ".join(result.paths) or result.input,
            output=result.output,
            ok=result.ok is not False,
            is_shell=result.action == "run",
            changes_files=result.action == "edit",
            event=max(self._params.events, default=None),
        )
        said: list[str] = []
        with records.changing(workspace) as record:
            retry = retries.observe(record.calls, call)
            if call.is_shell and not call.ok:
                said.append(self._remind(record, f"{result.input}\n{result.output}", "failure"))
            for path in paths:
                if result.action == "read":
                    file_edits.opened(workspace, path)
                elif result.action == "edit":
                    digests.note_changed_file(workspace, record, path)
                    said.append(file_edits.edited(workspace, path, result.before))
        if retry:
            with suppress(Refusal):
                candidates.capture(workspace, retry)
        return replies.for_model(replies.paragraphs(*said))

    def turn_end(self, answer: str = "") -> upkeep.TurnResult:
        """Save the digest, and count the turn. A request to tidy up waits for the next prompt."""
        workspace = self.workspace
        if self._reader.is_subagent:
            return upkeep.TurnResult(turn=0, upkeep=False, tidy=None)
        digests.save(workspace, records.read(workspace, self._params.session), answer=answer)
        turn = upkeep.end_turn(self._client, self._params)
        if turn.tidy and workspace.settings.tools:
            turns.keep_tidy_request(workspace, turn.tidy)
        return turn

    def compaction(self, summary: str = "") -> None:
        """A summary has replaced the history, so the snapshot and reminders are due again."""
        with records.changing(self.workspace) as record:
            record.compact(self.workspace.now)
        if summary and not self._reader.is_subagent:
            digests.save(self.workspace, record, summary=summary)

    def snapshot(self, since: str | None) -> Snapshot:
        """`start` for a host that can see which revision its history holds, if any."""
        workspace = self.workspace
        with records.changing(workspace) as record:
            if since is None and record.revision is not None:
                record.compact(workspace.now)
            follows_compaction = record.compacted > 0 and record.revision is None
            taken = snapshot.snapshot(workspace, since, self._reader.limit)
            record.revision = taken.revision
        request = contract.after_compaction(workspace.settings) if follows_compaction else ""
        return taken._replace(text=replies.for_model(taken.text + request, budget=None))

    def tidy_request(self) -> str:
        """The part of `prompt` that asks to tidy up. Whichever conversation is first gets it."""
        settings = self.workspace.settings
        request = turns.take_tidy_request(self.workspace) if settings.tools else ""
        hint = "If you lack these tools, call `memory_activate`." if settings.progressive else ""
        return replies.for_model(replies.lines(request, hint)) if request else ""

    def remind_of_prompt(self, text: str) -> str:
        """The part of `prompt` that depends on its text."""
        if not self.workspace.settings.enabled:
            return ""
        with records.changing(self.workspace) as record:
            if not self._reader.is_subagent:
                digests.note_prompt(self.workspace, record, prompts.typed_by_user(text))
            return self._remind(record, text, "prompt")

    def _remind(self, record: Record, text: str, cause: records.Cause) -> str:
        return reminding.give(self.workspace, record, self._reader, text, cause).text

    def _absolute(self, path: str) -> str:
        project = self.workspace.project
        return os.path.normpath(os.path.join(project.workspace if project else "", path))
