"""The events of a conversation that every host has, and what the model is told at each.

A host's adapter translates its own events into these five: `start`, `prompt`, `tool_result`,
`turn_end` and `compaction`. It keeps no state, and nothing here knows any host.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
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
from hme_ls.engine.retrieval import meaning, reminders, snapshot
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
        said = self.start().rstrip()
        if not self._reader.is_subagent:
            said = replies.paragraphs(said, self.tidy_request(said))
        return replies.paragraphs(said, self.remind_of_prompt(text, said))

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
            with turns.waiting(workspace) as waiting:
                waiting.request = turn.tidy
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
        workspace, reader = self.workspace, self._reader
        request = contract.after_compaction(workspace.settings)
        with records.changing(workspace) as record:
            if since is None and record.revision is not None:
                record.compact(workspace.now)
            taken = snapshot.snapshot(
                workspace,
                since,
                reader.after(request).limit,
                measure=reader.measure,
                skip=partial(reader.loads_itself, workspace),
            )
            text = taken.text + request if record.is_just_compacted else taken.text
            record.revision, record.is_just_compacted = taken.revision, False
            if text:
                shown = filter(None, map(workspace.get, snapshot.visible_ids(workspace)))
                record.see(filter(reminders.is_whole_in_its_line, shown))
        meaning.warm_up(workspace)
        staleness.follow(workspace)
        return taken._replace(text=replies.for_model(text, budget=None))

    def tidy_request(self, said: str = "") -> str:
        """The part of `prompt` that asks to tidy up, if it fits after what is `said` already.

        Whichever conversation comes first gets it.
        """
        settings = self.workspace.settings
        if not (settings.enabled and settings.tools) or settings.read_only:
            return ""
        hint = "If you lack these tools, call `memory_activate`." if settings.progressive else ""
        with turns.waiting(self.workspace) as waiting:
            text = replies.for_model(replies.lines(waiting.request, hint))
            if not waiting.request or not self._reader.after(said).will_get(text):
                return ""
            waiting.request = ""
        return text

    def remind_of_prompt(self, text: str, said: str = "") -> str:
        """The part of `prompt` that depends on its text, if it fits after what is `said`."""
        if not self.workspace.settings.enabled:
            return ""
        with self._changing_record() as record:
            if not self._reader.is_subagent:
                digests.note_prompt(self.workspace, record, prompts.typed_by_user(text))
            reader = self._reader.after(said)
            return reminding.give(self.workspace, record, reader, text, "prompt").text

    def was_not_delivered(self) -> None:
        """The host gave up waiting for the last text, so the whole snapshot is due again."""
        with self._changing_record() as record:
            record.forget_what_was_shown()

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
