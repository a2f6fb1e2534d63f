"""The events of DSH's session log."""

from typing import Any

from hme_ls.harness.transcript import LogEvent


def read_event(event: dict[str, Any]) -> LogEvent:
    return LogEvent(f"Event {event.get('seq')}, {event.get('type')}", _text(event.get("data")))


def _text(data: object) -> str:
    match data:
        case str():
            return data
        case list():
            return "\n".join(filter(None, map(_text, data)))
        case {"name": name, "arguments": arguments}:
            return f"{name} {arguments}"
        case {"text": inner} | {"content": inner} | {"message": inner}:
            return _text(inner)
    return ""
