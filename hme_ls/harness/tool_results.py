"""What the model is told with the result of one of its host's own tools."""

import os
from contextlib import suppress
from typing import Literal, NamedTuple

from hme_ls.engine.conversations import candidates, digests, outputs, paths, retries, shell
from hme_ls.engine.conversations.records import ConversationRecord
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import Refusal
from hme_ls.harness import contract, file_edits, reminding, replies
from hme_ls.harness.reader import Reader

Action = Literal["run", "read", "edit", "other"]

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
    folder: str = ""
    """Where its shell was, if that can differ from the workspace."""

    def has_worked(self) -> bool:
        if self.action == "run":
            return retries.has_worked(self.input, self.output, self.ok)
        return self.ok is not False


def take_in(
    workspace: Workspace, record: ConversationRecord, reader: Reader, result: ToolResult
) -> str:
    """Note a result in the conversation's record, and return what goes to the model with it."""
    result = result._replace(output=outputs.plain(result.output))
    ok, problems, reminder = result.has_worked(), "", ""
    if ok:
        files = _files(workspace, result)
        problems = _follow_files(workspace, record, result, files)
        found = (reminding.give(workspace, record, reader, path, "path").text for path in files)
        reminder = next(filter(None, found), "")
    elif _is_failed_command(result):
        failure = f"{result.input}\n{result.output}"
        reminder = reminding.give(workspace, record, reader, failure, "failure").text
    call = retries.ToolCall(
        tool=result.tool,
        input=", ".join(paths.shortest(workspace, path) for path in result.paths) or result.input,
        output=result.output,
        ok=ok,
        is_shell=result.action == "run",
        changes_files=result.action == "edit",
        event=max(workspace.author.events, default=None),
        was_reminded=bool(reminder),
    )
    retry = retries.observe(record.calls, call)
    invitation = _keep_lesson(workspace, record, retry) if retry else ""
    return replies.paragraphs(problems, reminder, invitation)


def _files(workspace: Workspace, result: ToolResult) -> list[str]:
    """The files that a call read or edited. Some agents read them with `cat` or `sed`."""
    if result.action != "run":
        return [paths.absolute(workspace, path) for path in result.paths]
    named = shell.files_read(result.input)[:_MOST_FILES]
    # A host may name the folder that the line's own `cd` has led to.
    for folder in dict.fromkeys((result.folder, "")):
        guesses = (paths.absolute(workspace, os.path.join(folder, name)) for name in named)
        if files := list(filter(os.path.isfile, guesses)):
            return files
    return []


def _follow_files(
    workspace: Workspace, record: ConversationRecord, result: ToolResult, files: list[str]
) -> str:
    """Note what was read and changed, and describe the problems that it caused in memory."""
    problems = []
    for path in files:
        if result.action == "edit":
            digests.note_changed_file(workspace, record, path)
            problems.append(file_edits.edited(workspace, record, path, result.before))
        else:
            file_edits.opened(workspace, record, path, result.output)
    return replies.paragraphs(*problems)


def _is_failed_command(result: ToolResult) -> bool:
    """A `grep` that finds nothing has not failed, whatever its exit status."""
    if result.action != "run":
        return False
    return bool(shell.jobs(result.input)) or outputs.looks_failed(result.output)


def _keep_lesson(workspace: Workspace, record: ConversationRecord, retry: retries.Retry) -> str:
    """Queue a candidate and invite the model to save a new lesson, unless memory gave it."""
    is_new = record.learn(retry)
    if not is_new or any(failure.was_reminded for failure in retry.failures):
        return ""
    with suppress(Refusal):
        candidates.capture(workspace, retry)
    return contract.after_retry(workspace.settings)
