"""Codex CLI."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import ClassVar

from hme_ls import hosts
from hme_ls.harness.conversation import Conversation, Reader, ToolResult
from hme_ls.hosts.hook_event import Event
from hme_ls.hosts.hooked import SERVER, HookedHost
from hme_ls.hosts.settings_files import JsonFile, TomlFile

# It otherwise leaves out the tools of a server that takes more than a second to start.
_WAIT_FOR_SERVERS = "mcp_optional_startup_grace_ms = 5000  # Added by hme-ls.\n"
_TOOLS = ("Bash", "apply_patch")
_LOG_BYTES = 1 << 18
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.M)


class Codex(HookedHost[TomlFile]):
    name = "codex"
    title = "Codex CLI"
    before_tool = "PreToolUse"
    hooks: ClassVar = {
        "SessionStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": f"mcp__{SERVER}__.*",
        "PostToolUse": "|".join(_TOOLS),
        "Stop": None,
    }
    hook_timeout = 10
    reader = Reader(limit=9_500, unit="bytes")  # It keeps 2,500 tokens, counted as 4 bytes each.
    servers_key = "mcp_servers"
    # It hides a server's tools until a search, or shows them, only all together.
    server_arguments = (*HookedHost.server_arguments, "--everyday")
    server_options: ClassVar = {
        # A server gets only the variables that are named here, while hooks get all.
        "env_vars": [name for name in hosts.VARIABLES if name not in hosts.PROJECT_VARIABLES],
        "default_tools_approval_mode": "approve",
        "omit_tools_from": ["deferred"],
    }
    has_memory_to_share = False
    next_steps = (
        "Restart Codex, and trust the new hooks in /hooks. The memory tools run without asking."
    )

    @property
    def folder(self) -> str:
        return self.environment.get("CODEX_HOME") or os.path.join(self.home, ".codex")

    def open_settings(self) -> tuple[TomlFile, JsonFile]:
        servers, hooks = (os.path.join(self.folder, name) for name in ("config.toml", "hooks.json"))
        return TomlFile(servers), JsonFile(hooks)

    def switch_against_hooks(self, servers: TomlFile, hooks: JsonFile) -> str:
        is_off = servers.get(("features",), dict).get("hooks") is False
        return f"`features.hooks` in {servers.path}" if is_off else ""

    def add_server(self, file: TomlFile, server: Mapping[str, object]) -> None:
        file.add_default(_WAIT_FOR_SERVERS)
        super().add_server(file, server)

    def remove_server(self, file: TomlFile) -> None:
        super().remove_server(file)
        file.remove_default(_WAIT_FOR_SERVERS)

    def answer(self, conversation: Conversation, event: Event) -> str:
        match event.hook_event_name:
            case "SessionStart":
                return self.start(conversation, event)
            case "UserPromptSubmit":
                return conversation.prompt(event.prompt)
            case "PostToolUse" if event.tool_name in _TOOLS:
                return conversation.tool_result(_result(event))
            case "Stop":
                conversation.turn_end(event.last_assistant_message)
        return ""


def _result(event: Event) -> ToolResult:
    command = event.argument("command")
    output = event.tool_response if isinstance(event.tool_response, str) else ""
    if event.tool_name == "Bash":
        return ToolResult(event.tool_name, "run", command, output, ok=_succeeded(event))
    paths = tuple(os.path.join(event.cwd, path) for path in _PATCHED_FILE.findall(command))
    return ToolResult(event.tool_name, "edit", command, output, paths=paths)


def _succeeded(event: Event) -> bool | None:
    """The hook is not told a command's exit code, but the log usually has it by then."""
    for line in reversed(event.end_of_transcript(_LOG_BYTES).splitlines()):
        if b'"exit_code"' in line:
            with suppress(ValueError):
                match json.loads(line):
                    case {"payload": {"item": {"id": event.tool_use_id, "exit_code": int(code)}}}:
                        return code == 0
    return None


HOST = Codex
