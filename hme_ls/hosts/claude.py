"""Claude Code, from its documented settings and hook JSON."""

import os
import re
from typing import ClassVar

from hme_ls.engine.stores.sources.claude import config_folder
from hme_ls.harness.conversation import Action, Conversation, Reader, ToolResult
from hme_ls.hosts.hook_event import Event, text_field
from hme_ls.hosts.hooked import SERVER, HookedHost
from hme_ls.hosts.settings_files import JsonFile

_ACTIONS: dict[str, Action] = {
    "Bash": "run",
    "PowerShell": "run",
    "Read": "read",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
    "Write": "edit",
}
_ADDED_BY_THE_HOST = re.compile(
    r"<(system-reminder|task-notification|ide_\w+)>.*?(?:</\1>|\Z)|</?pasted_content[^<>]*>",
    re.DOTALL,
)
"""Seen in real prompts, as no list is documented. Pasted text stays, without its tags."""
_AROUND_SUMMARY = re.compile(r"\A\s*<analysis>.*?</analysis>|</?summary>", re.DOTALL)


class Claude(HookedHost[JsonFile]):
    name = "claude"
    title = "Claude Code"
    before_tool = "PreToolUse"
    hooks: ClassVar = {
        "SessionStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": f"mcp__{SERVER}__.*",
        "PostToolUse": "|".join(_ACTIONS),
        "PostToolUseFailure": "|".join(_ACTIONS),
        "PostCompact": None,
        "Stop": None,
    }
    hook_timeout = 10
    reader = Reader(limit=9_500, host=name)  # Over 10,000 characters, it shows only a preview.
    server_options: ClassVar = {"type": "stdio"}
    next_steps = "Restart Claude Code."

    @property
    def folder(self) -> str:
        return config_folder(self.home, self.environment)

    def open_settings(self) -> tuple[JsonFile, JsonFile]:
        servers = os.path.join(self.environment.get("CLAUDE_CONFIG_DIR", self.home), ".claude.json")
        return JsonFile(servers), JsonFile(os.path.join(self.folder, "settings.json"))

    def switch_against_hooks(self, servers: JsonFile, hooks: JsonFile) -> str:
        is_off = hooks.get((), dict).get("disableAllHooks")
        return f"`disableAllHooks` in {hooks.path}" if is_off else ""

    def hook(self, program: str) -> dict[str, object]:
        hook = super().hook(program)
        # On Windows it prefers Git Bash, which does not read PowerShell's quoting.
        return hook | {"shell": "powershell"} if str(hook["command"]).startswith("&") else hook

    def answer(self, conversation: Conversation, event: Event) -> str:
        match event.hook_event_name:
            case "SessionStart":
                return self.start(conversation, event)
            case "UserPromptSubmit":
                return conversation.prompt(_ADDED_BY_THE_HOST.sub("", event.prompt))
            case "PostToolUse" | "PostToolUseFailure" if _has_finished(event):
                return conversation.tool_result(_result(event))
            case "PostCompact":
                conversation.note_summary(_AROUND_SUMMARY.sub("", event.compact_summary))
            case "Stop":
                conversation.turn_end(event.last_assistant_message)
        return ""


def _has_finished(event: Event) -> bool:
    match event.tool_input:
        case {"run_in_background": True}:
            return False
    return event.tool_name in _ACTIONS and not event.is_interrupt


def _result(event: Event) -> ToolResult:
    response, ok = event.tool_response, event.hook_event_name == "PostToolUse"
    path = event.argument("file_path") or event.argument("notebook_path")
    return ToolResult(
        tool=event.tool_name,
        action=_ACTIONS[event.tool_name],
        input=event.argument("command") or event.arguments,
        output=_shown(response) if ok else event.error,
        ok=ok,
        paths=(path,) if path else (),
        before=text_field(response, "originalFile"),
        folder=event.cwd,
    )


def _shown(response: object) -> str:
    """What a command printed, or the part of a file that was read."""
    match response:
        case {"file": {"content": str(content)}}:
            return content
    return "\n".join(filter(None, (text_field(response, name) for name in ("stdout", "stderr"))))


HOST = Claude
