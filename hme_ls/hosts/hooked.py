"""Hosts that take an MCP server and run a command at each event, as Claude Code first did.

They lay out their hooks alike, and send and read much the same JSON. A subclass says where the
settings are, and what each event means.
"""

import os
import re
import shlex
import shutil
import sys
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from hme_ls import hosts
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.harness.conversation import Conversation, Reader
from hme_ls.hosts.hook_event import Event, text_field
from hme_ls.hosts.host import Host, executable
from hme_ls.hosts.json_edits import Path
from hme_ls.hosts.settings_files import JsonFile, SettingsFile
from hme_ls.storage.state import State

SERVER = "hme"
"""Our MCP server's name in a host's settings. Many people have another that is called `memory`."""

Servers = TypeVar("Servers", bound=SettingsFile)

_OUR_COMMAND = r"hme-ls(?:\.exe)?['\"]?"


class HookedHost(Host, Generic[Servers]):
    hooks: ClassVar[Mapping[str, str | None]]
    """The events that we want, each with a pattern of tool names, or None for all."""
    before_tool: ClassVar[str]
    """The one of those that announces a call of one of our MCP tools."""
    hook_timeout: ClassVar[int]
    """In the host's unit. It is only a safety net, since the hook keeps a shorter deadline."""
    reader: ClassVar[Reader]
    servers_key: ClassVar[str] = "mcpServers"
    server_arguments: ClassVar[tuple[str, ...]] = ("mcp", "--no-snapshot")
    server_options: ClassVar[Mapping[str, object]] = {}
    has_memory_to_share: ClassVar[bool] = True
    next_steps: ClassVar[str]

    @abstractmethod
    def open_settings(self) -> tuple[Servers, JsonFile]:
        """The file that lists its MCP servers, and the one that lists its hooks. Can be one."""

    @abstractmethod
    def switch_against_hooks(self, servers: Servers, hooks: JsonFile) -> str:
        """The setting with which the user has turned all hooks off, if any, for a message."""

    @abstractmethod
    def answer(self, conversation: Conversation, event: Event) -> str:
        """Report an event, and return any text for the model."""

    def start(self, conversation: Conversation, event: Event) -> str:
        """Answer `SessionStart`, which also follows a resume, a compaction and `/clear`."""
        if event.source == "compact":
            conversation.compaction()
        elif event.source == "clear":
            conversation.forget_what_was_shown()
        return conversation.start()

    def project(self, event: Event) -> str | None:
        """A variable that names the project comes first, since `cwd` follows the agent's `cd`."""
        names = (name for name in hosts.HOSTS[self.name] if name in hosts.PROJECT_VARIABLES)
        folder = self.environment.get(next(names, ""), event.cwd)
        return folder if hosts.may_be_project(folder, self.home) else None

    def output(self, event: Event, text: str) -> dict[str, Any]:
        """What the hook prints to give the model `text`."""
        context = {"hookEventName": event.hook_event_name, "additionalContext": text}
        return {"hookSpecificOutput": context}

    def hook(self, program: str) -> dict[str, object]:
        """Our entry in a list of hooks."""
        command = f"{_for_shell(program)} hook {self.name}"
        return {"type": "command", "command": command, "timeout": self.hook_timeout}

    def add_server(self, file: Servers, server: Mapping[str, object]) -> None:
        file.update((self.servers_key, SERVER), server)

    def remove_server(self, file: Servers) -> None:
        file.remove((self.servers_key, SERVER))

    def install(self) -> list[str]:
        servers, hooks = self.open_settings()
        program = str(executable())
        is_first = not self._our_server(servers)
        if is_first and SERVER in servers.get((self.servers_key,), dict):
            raise InvalidParams(f"{servers.path} has another server called {SERVER}. Rename it.")
        server = {"command": program, "args": list(self.server_arguments), **self.server_options}
        self.add_server(servers, server)
        for event, matcher in self.hooks.items():
            self._add_hook(hooks, event, matcher, self.hook(program))
        warnings = [f"Warning: {conflict}" for conflict in self._conflicts(servers, hooks)]
        if changed := _save(servers, hooks):
            said = [f"Installed in {changed}.", self.next_steps]
        else:
            said = [f"Already installed in {self.folder}."]
        if self.has_memory_to_share and is_first:  # A repeat must not undo the user's choice.
            said += self._start_sharing()
        return said + warnings

    def uninstall(self) -> list[str]:
        servers, hooks = self.open_settings()
        if self._our_server(servers):
            self.remove_server(servers)
        for event in self.hooks:
            for path in reversed(list(self._our_hooks(hooks, event))):
                is_alone = len(hooks.get(("hooks", event), list)[int(path[2])]["hooks"]) == 1
                hooks.remove(path[:3] if is_alone else path)
        if self.has_memory_to_share:
            self._set_shared(False)
        if changed := _save(servers, hooks):
            return [f"Removed from {changed}. Memory stays as it is."]
        return [f"Not installed in {self.folder}."]

    def inspect(self) -> tuple[bool, list[str]]:
        servers, hooks = self.open_settings()
        server = self._our_server(servers)
        parts = [server, *(any(self._our_hooks(hooks, event)) for event in self.hooks)]
        problems = []
        again = f"Run `hme-ls install {self.name}` again."
        if any(parts) and not all(parts):
            problems.append(f"The MCP server or some of the hooks are missing. {again}")
        if server and not shutil.which(server["command"]):
            problems.append(f"The executable {server['command']} is gone. {again}")
        if any(parts):
            problems += self._conflicts(servers, hooks)
        return any(parts), problems

    def _add_hook(
        self, file: JsonFile, event: str, matcher: str | None, hook: Mapping[str, object]
    ) -> None:
        path = next(self._our_hooks(file, event), None)
        if path is None:
            group = ("hooks", event, len(file.get(("hooks", event), list)))
            file.update(group, {"matcher": matcher} if matcher else {})
            path = (*group, "hooks", 0)
        file.update(path, hook)

    def _our_server(self, file: SettingsFile) -> dict[str, Any]:
        server = file.get((self.servers_key, SERVER), dict)
        return server if _runs(server, r"\Z") else {}

    def _our_hooks(self, file: JsonFile, event: str) -> Iterator[Path]:
        return _hooks_that_run(file, event, rf" hook {self.name}\b")

    def _conflicts(self, servers: Servers, hooks: JsonFile) -> list[str]:
        """Lines that a user wrote, and that would repeat what ours do, or undo it."""
        found = [
            f"The server `{name}` in {servers.path} is hme-ls too. Remove it."
            for name, server in servers.get((self.servers_key,), dict).items()
            if name != SERVER and _runs(server, r"\Z")
        ]
        if any(_hooks_that_run(hooks, "SessionStart", r" snapshot\b")):
            found.append(f"A hook in {hooks.path} gives a second snapshot. Remove it.")
        if switch := self.switch_against_hooks(servers, hooks):
            found.append(f"{switch} stops the hooks, which bring reminders and the snapshot.")
        return found

    def _start_sharing(self) -> list[str]:
        try:
            self._set_shared(True)
        except Refusal as refusal:
            return [f"Warning: {self.title}'s own memory is not shared. {refusal}"]
        return [
            f"{self.title}'s own memory is now shared with your other agents and their providers.",
            f'To keep it apart, remove "{self.name}" from sharedHosts in ~/.hme-ls/config.toml.',
        ]

    def _set_shared(self, is_shared: bool) -> None:
        from hme_ls.engine.stores import sharing  # It loads tomlkit, which a daemon does not need.

        sharing.set_shared(State(self.home), self.name, is_shared)


def _hooks_that_run(file: JsonFile, event: str, arguments: str) -> Iterator[Path]:
    for group_number, group in enumerate(file.get(("hooks", event), list)):
        match group:
            case {"hooks": list(hooks)}:
                for number, hook in enumerate(hooks):
                    if _runs(hook, arguments):
                        yield "hooks", event, group_number, "hooks", number


def _runs(entry: object, arguments: str) -> bool:
    """Whether an entry's command is any installation of hme-ls, followed by this pattern."""
    return bool(re.search(_OUR_COMMAND + arguments, text_field(entry, "command") or ""))


def _save(*files: SettingsFile) -> str:
    """The paths of those that changed, for a message."""
    return " and ".join(file.path for file in dict.fromkeys(files) if file.save())


def _for_shell(program: str) -> str:
    if sys.platform != "win32":
        return shlex.quote(program)
    # With forward slashes, a plain path suits bash, cmd and PowerShell. A quoted one cannot.
    program = program.replace(os.sep, "/")
    if re.fullmatch(r"[\w/:.~-]+", program):
        return program
    return "& '{}'".format(program.replace("'", "''"))
