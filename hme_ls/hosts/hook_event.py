"""The JSON that a host gives its hook."""

import os
from typing import Any

import msgspec


class Event(msgspec.Struct, kw_only=True):
    """The fields that any host's adapter reads. A null one counts as absent."""

    hook_event_name: str
    session_id: str
    cwd: str = ""
    transcript_path: str = ""
    agent_id: str = ""
    source: str = ""
    prompt: str = ""
    tool_name: str = ""
    tool_use_id: str = ""
    tool_input: Any = None
    tool_response: Any = None
    error: str = ""
    is_interrupt: bool = False
    last_assistant_message: str = ""
    prompt_response: str = ""
    compact_summary: str = ""

    @classmethod
    def of(cls, given: object) -> "Event":
        """Raises msgspec.ValidationError."""
        fields = msgspec.convert(given, dict[str, Any])
        return msgspec.convert({k: v for k, v in fields.items() if v is not None}, cls)

    def argument(self, name: str) -> str:
        """One of the tool's arguments, or "" if it is missing or is not text."""
        return text_field(self.tool_input, name) or ""

    def end_of_transcript(self, size: int) -> bytes:
        """The last `size` bytes of the host's log, for what its hooks do not tell."""
        try:
            with open(self.transcript_path, "rb") as log:
                log.seek(max(0, os.fstat(log.fileno()).st_size - size))
                return log.read(size)
        except (OSError, ValueError):
            return b""

    @property
    def arguments(self) -> str:
        return msgspec.json.encode(self.tool_input).decode()


def text_field(value: object, name: str) -> str | None:
    """`value[name]`, if `value` is an object and that field is text."""
    field = value.get(name) if isinstance(value, dict) else None
    return field if isinstance(field, str) else None
