"""The events of a conversation that every host has, and what the model is told at each.

A host's adapter translates its own events into these five: `start`, `prompt`, `tool_result`,
`turn_end` and `compaction`. It keeps no state, and nothing here knows any host.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from hme_ls.api import Client, upkeep
from hme_ls.api.shapes import Params
from hme_ls.engine.citations import staleness
from hme_ls.engine.conversations import (
    candidates,
    digests,
    outputs,
    paths,
    records,
    retries,
    saved,
    shell,
    turns,
)
from hme_ls.engine.conversations.records import Record
from hme_ls.engine.retrieval import meaning, snapshot
from hme_ls.engine.retrieval.snapshot import Snapshot
from hme_ls.errors import Refusal
from hme_ls.harness import contract, file_edits, prompts, reminding, replies
from hme_ls.harness.reader import Reader

__all__ = ["Action", "Conversation", "Reader", "ToolResult"]

Action = Literal["run", "read", "edit", "other"]

_ANY_READER = Reader()
_MOST_FILES = 8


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
        if not self.workspace.settings.enabled:
            return ""
        staleness.follow(self.workspace)
        call = self._as_call(result)
        with self._changing_record() as record:
            problems = self._follow_files(record, result) if call.ok else ""
            reminder = self._remind_of_result(record, result, call)
            retry = retries.observe(record.calls, call._replace(was_reminded=bool(reminder)))
        invitation = self._keep_lesson(retry) if retry else ""
        return replies.for_model(replies.paragraphs(problems, reminder, invitation))

    def turn_end(self, answer: str = "") -> upkeep.TurnResult:
        """Save the digest, and count the turn. A request to tidy up waits for the next prompt."""
        workspace = self.workspace
        if self._reader.is_subagent:
            return upkeep.TurnResult(turn=0, upkeep=False, tidy=None)
        digests.save(workspace, records.read(workspace, self._params.session), answer=answer)
        workspace.background.submit(saved.delete_expired, saved.delete_expired(workspace))
        turn = upkeep.end_turn(self._client, self._params)
        if turn.tidy and workspace.settings.tools:
            turns.keep_tidy_request(workspace, turn.tidy)
        return turn

    def compaction(self, summary: str = "") -> None:
        """A summary has replaced the history, so the snapshot and reminders are due again."""
        with records.changing(self.workspace) as record:
            record.compact(self.workspace.now)
        self.note_summary(summary)

    def note_summary(self, summary: str) -> None:
        """The part of `compaction` that saves the digest, for a host that has the summary later."""
        if summary and not self._reader.is_subagent:
            record = records.read(self.workspace, self._params.session)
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
        if since is None:
            meaning.warm_up(workspace)
        staleness.follow(workspace)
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
        with self._changing_record() as record:
            if not self._reader.is_subagent:
                digests.note_prompt(self.workspace, record, prompts.typed_by_user(text))
            return self._remind(record, text, "prompt")

    def was_not_delivered(self) -> None:
        """The host gave up waiting for the last text, so the whole snapshot is due again."""
        with self._changing_record() as record:
            record.revision, record.seen, record.touched = None, set(), set()

    @contextmanager
    def _changing_record(self) -> Iterator[Record]:
        with records.changing(self.workspace) as record:
            if self._reader.fork_of and record == Record():
                record.seen = records.read(self.workspace, self._reader.fork_of).seen
            yield record

    def _remind(self, record: Record, text: str, cause: records.Cause) -> str:
        return reminding.give(self.workspace, record, self._reader, text, cause).text

    def _as_call(self, result: ToolResult) -> retries.ToolCall:
        ok = result.ok is not False
        if result.action == "run":
            ok = retries.has_worked(result.input, result.output, result.ok)
        shown = [paths.relative(self.workspace, path) or path for path in self._files(result)]
        return retries.ToolCall(
            tool=result.tool,
            input=", ".join(shown) if result.paths else result.input,
            output=result.output,
            ok=ok,
            is_shell=result.action == "run",
            changes_files=result.action == "edit",
            event=max(self._params.events, default=None),
        )

    def _files(self, result: ToolResult) -> list[str]:
        """The files that a call read or edited. Some agents read them with `cat` or `sed`."""
        if result.action != "run":
            return [paths.absolute(self.workspace, path) for path in result.paths]
        named = shell.files_read(result.input)[:_MOST_FILES]
        return list(filter(os.path.isfile, (paths.absolute(self.workspace, n) for n in named)))

    def _follow_files(self, record: Record, result: ToolResult) -> str:
        """Note what was read and changed, and describe the problems that it caused in memory."""
        problems = []
        for path in self._files(result):
            if result.action == "edit":
                digests.note_changed_file(self.workspace, record, path)
                problems.append(file_edits.edited(self.workspace, record, path, result.before))
            else:
                file_edits.opened(self.workspace, record, path, result.output)
        return replies.paragraphs(*problems)

    def _remind_of_result(self, record: Record, result: ToolResult, call: retries.ToolCall) -> str:
        if call.ok:
            found = (self._remind(record, path, "path") for path in self._files(result))
            return next(filter(None, found), "")
        if call.is_shell and (shell.jobs(result.input) or outputs.looks_failed(result.output)):
            return self._remind(record, f"{result.input}\n{result.output}", "failure")
        return ""

    def _keep_lesson(self, retry: retries.Retry) -> str:
        """Queue a candidate, and invite the model to save the lesson unless memory gave it."""
        with suppress(Refusal):
            candidates.capture(self.workspace, retry)
        was_known = any(failure.was_reminded for failure in retry.failures)
        return "" if was_known else contract.after_retry(self.workspace.settings)
