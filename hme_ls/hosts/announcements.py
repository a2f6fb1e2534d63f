"""Calls of our MCP tools that a hook has announced, and that have not come yet.

An MCP call does not say which conversation makes it. The hook that runs just before it does.
"""

import json
import threading
from collections import deque
from typing import NamedTuple

from hme_ls.real_paths import real_path


class _Announcement(NamedTuple):
    session: str
    tool: str
    """With the server's name first, as in `mcp__hme__recall`."""
    subject: tuple[str | None, str]


_lock = threading.Lock()
_newest_first: deque[_Announcement] = deque(maxlen=32)


def add(session: str, project: str | None, tool: str, arguments: object) -> None:
    announcement = _Announcement(session, tool, _subject(project, arguments))
    with _lock:
        _newest_first.appendleft(announcement)


def take(project: str | None, tool: str, arguments: object) -> str | None:
    """The conversation that has announced this call, if any. Each announcement counts once."""
    subject = _subject(project, arguments)
    with _lock:
        for announced in _newest_first:
            if announced.tool.endswith(f"_{tool}") and announced.subject == subject:
                _newest_first.remove(announced)
                return announced.session
    return None


def _subject(project: str | None, arguments: object) -> tuple[str | None, str]:
    """The project and the arguments, spelled alike for a hook and for an MCP call."""
    return project and real_path(project), json.dumps(arguments or {}, sort_keys=True)
