"""Spotting a real retry among tool calls: it failed, something changed, and then it worked."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from hme_ls.text import credentials
from hme_ls.text.lines import shorten
from hme_ls.text.names import fold_spacing

_WINDOW = 12
"""A success this many calls after a failure is about something else."""
_CALL_LENGTH = 400
_TAIL_LENGTH = 300
_SEPARATORS = re.compile(r"&&|\|\||[;|\n]")
_ASSIGNMENT = re.compile(r"\w+=.*")
_PREAMBLE = {"cd", "export", "source", ".", "set", "pushd", "unset", "echo", "sleep"}
_WRAPPERS = {"sudo", "env", "time", "timeout", "nohup", "exec", "command", "npx", "uvx"}
# These answer a question with their exit status, so "failing" is no failure.
_PROBES = {"grep", "rg", "egrep", "fgrep", "test", "[", "[[", "diff", "cmp", "which", "type", "ls"}
_PROBES |= {"cat", "head", "tail", "find", "stat", "pgrep", "true", "false", "exit"}
_WITH_SUBCOMMANDS = {"git", "npm", "pnpm", "yarn", "cargo", "go", "docker", "kubectl", "uv", "pip"}
# A slip with these teaches nothing about the project, and memory's own tools must not feed it.
_NO_LESSON = re.compile(r"read|write|edit|glob|grep|skill|todo.*|memory.*|archive|recall")


class ToolCall(NamedTuple):
    tool: str
    input: str
    """The command line for a shell, else the arguments."""
    output: str
    ok: bool
    is_shell: bool = False
    changes_files: bool = False
    event: int | None = None


class Retry(NamedTuple):
    subject: str
    failures: list[ToolCall]
    between: list[ToolCall]
    success: ToolCall

    @property
    def events(self) -> tuple[int, ...]:
        calls = (*self.failures, *self.between, self.success)
        return tuple(sorted(call.event for call in calls if call.event is not None))

    @property
    def signature(self) -> tuple[str, str]:
        """The same for a lesson that is learned again."""
        return f"- Failed: {self.failures[-1].input}", f"- Worked: {self.success.input}"

    def describe(self) -> str:
        failure, count = self.failures[-1], len(self.failures)
        failed, worked = self.signature
        times = "once" if count == 1 else f"{count} times"
        return "\n".join(
            [
                f"### {self.subject} failed {times}, then this worked: {self.success.input}",
                failed,
                f"- Its output ended: {failure.output}",
                *(f"- Then: {call.tool} {call.input}" for call in self.between[-3:]),
                worked,
                f"- Its output ended: {self.success.output}",
            ]
        )


def observe(recent: list[ToolCall], call: ToolCall) -> Retry | None:
    """Add a finished call to a conversation's `recent` ones, and return the retry that it ends."""
    call = call._replace(
        tool=shorten(call.tool, 80),
        input=shorten(credentials.mask(call.input[:20_000], eager=True), _CALL_LENGTH),
        output=fold_spacing(credentials.mask(call.output[-20_000:], eager=True))[-_TAIL_LENGTH:],
    )
    earlier = list(recent)
    recent[:] = [*recent, call][-_WINDOW:]
    subject = _subject(call)
    if not call.ok or subject is None:
        return None
    failures: list[ToolCall] = []
    between: list[ToolCall] = []
    for other in reversed(earlier):
        if _subject(other) == subject:
            if other.ok:
                break
            failures.insert(0, other)
        elif (
            not failures
            and other.ok
            and (other.changes_files or (other.is_shell and _subject(other)))
        ):
            between.insert(0, other)
    has_changed = failures and (between or failures[-1].input != call.input)
    return Retry(subject, failures, between, call) if has_changed else None


class Retries:
    """Unused."""


def _subject(call: ToolCall) -> str | None:
    """The tool, or the program that a shell ran. None if its failure would teach nothing."""
    if not call.is_shell:
        return None if _NO_LESSON.fullmatch(call.tool) else call.tool
    words = next(_commands(call.input), None)
    if words is None or words[0] in _PROBES:
        return None
    program, arguments = words[0], [word for word in words[1:] if not word.startswith("-")]
    if re.fullmatch(r"python[\d.]*", program):
        return arguments[0] if "-m" in words[1:2] and arguments else "python"
    return " ".join([program, *arguments[:1]]) if program in _WITH_SUBCOMMANDS else program


def _commands(line: str) -> Iterator[list[str]]:
    for command in _SEPARATORS.split(line):
        words = command.strip("() ").split()
        while words and (
            words[0] in _WRAPPERS or words[0].isdigit() or _ASSIGNMENT.fullmatch(words[0])
        ):
            del words[0]
        if words and words[0] not in _PREAMBLE:
            yield [os.path.basename(words[0].strip("\"'")), *words[1:]]
