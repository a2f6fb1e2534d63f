"""Gemini CLI."""

import os
import re
from datetime import datetime
from typing import ClassVar, Literal

import msgspec

from hme_ls.engine.conversations import records
from hme_ls.engine.stores.sources.gemini import config_folder
from hme_ls.harness import replies
from hme_ls.harness.conversation import Action, Conversation, Reader, ToolResult
from hme_ls.hosts.hook_event import Event, text_field
from hme_ls.hosts.hooked import SERVER, HookedHost
from hme_ls.hosts.settings_files import JsonFile

_ACTIONS: dict[str, Action] = {
    "run_shell_command": "run",
    "read_file": "read",
    "replace": "edit",
    "write_file": "edit",
}
_ADDED_BY_A_HOOK = re.compile(r"<hook_context>.*?</hook_context>", re.DOTALL)
_WRAPPING = re.compile(r"^</?untrusted_context>$|^Output: |^Process Group PGID: \d+$", re.MULTILINE)
_SUMMARY = b"<state_snapshot>"
_TAG = re.compile(r"</?\w+>")
_LOG_BYTES = 4 << 20
_FAILED = re.compile(r"^(?:Exit Code: [1-9]\d*|Signal: \w+)$", re.MULTILINE)


class Gemini(HookedHost[JsonFile]):
    name = "gemini"
    title = "Gemini CLI"
    before_tool = "BeforeTool"
    hooks: ClassVar = {
        # The snapshot comes with the first prompt. What a start hook adds is dropped on a resume,
        # and after `gemini -p` the user's first message is dropped with it.
        "SessionStart": "clear",
        "BeforeAgent": None,
        "BeforeTool": f"^mcp_{SERVER}_",
        "AfterTool": f"^({'|'.join(_ACTIONS)})$",
        "AfterAgent": None,
    }
    hook_timeout = 10_000
    reader = Reader(host=name)
    server_options: ClassVar = {"trust": True}
    next_steps = "Restart Gemini CLI. The memory tools run without asking."

    @property
    def folder(self) -> str:
        return config_folder(self.home, self.environment)

    def open_settings(self) -> tuple[JsonFile, JsonFile]:
        settings = JsonFile(os.path.join(self.folder, "settings.json"))
        return settings, settings

    def switch_against_hooks(self, servers: JsonFile, hooks: JsonFile) -> str:
        is_off = hooks.get(("hooksConfig",), dict).get("enabled") is False
        return f"`hooksConfig.enabled` in {hooks.path}" if is_off else ""

    def answer(self, conversation: Conversation, event: Event) -> str:
        match event.hook_event_name:
            case "SessionStart":
                return self.start(conversation, event)
            case "BeforeAgent":
                _notice_compaction(conversation, event)
                return conversation.prompt(_ADDED_BY_A_HOOK.sub("", event.prompt).strip())
            case "AfterTool" if _has_finished(event):
                snapshot = conversation.start() if _notice_compaction(conversation, event) else ""
                return replies.paragraphs(snapshot, conversation.tool_result(_result(event)))
            case "AfterAgent":
                conversation.turn_end(event.prompt_response)
        return ""


class _Part(msgspec.Struct):
    text: str


class _LoggedMessage(msgspec.Struct):
    type: Literal["user"]
    timestamp: datetime
    content: list[_Part]


def _notice_compaction(conversation: Conversation, event: Event) -> bool:
    """Report a summary that is new in the log, and return whether there was one.

    No hook tells: `PreCompress` runs before every request, whether or not anything is compacted.
    """
    log = event.end_of_transcript(_LOG_BYTES)
    end = len(log)
    while (found := log.rfind(_SUMMARY, 0, end)) >= 0:
        end = log.rfind(b"\n", 0, found) + 1
        try:
            message = msgspec.json.decode(log[end:].partition(b"\n")[0], type=_LoggedMessage)
        except msgspec.DecodeError:
            continue  # Some other line that mentions the tag.
        known = records.read(conversation.workspace, event.session_id).compacted
        if is_new := message.timestamp.timestamp() > known:
            conversation.compaction(_TAG.sub("", "".join(part.text for part in message.content)))
        return is_new
    return False


def _has_finished(event: Event) -> bool:
    match event.tool_input:
        case {"is_background": True}:
            return False
    return event.tool_name in _ACTIONS


def _result(event: Event) -> ToolResult:
    response = event.tool_response if isinstance(event.tool_response, dict) else {}
    action, path = _ACTIONS[event.tool_name], event.argument("file_path")
    output = _WRAPPING.sub("", text_field(response, "llmContent") or "")
    return ToolResult(
        tool=event.tool_name,
        action=action,
        input=event.argument("command") or event.arguments,
        output=output,
        ok=not (response.get("error") or (action == "run" and _FAILED.search(output))),
        paths=(path,) if path else (),
        before=text_field(response.get("returnDisplay"), "originalContent"),
        folder=event.argument("dir_path"),
    )


HOST = Gemini
