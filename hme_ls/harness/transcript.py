"""Events from a host's log of a conversation, as text for a model."""

from typing import NamedTuple

from hme_ls.harness import replies
from hme_ls.text import credentials
from hme_ls.text.lines import shorten

_LONGEST = 2000
_SHORTEST = 200


class LogEvent(NamedTuple):
    title: str
    """Such as `Event 7, tool/call`."""
    text: str


def render(events: list[LogEvent]) -> list[str]:
    """Each event gets an equal share of the reply, so that a long one hides no later one."""
    share = min(max(replies.BUDGET // (len(events) + 2), _SHORTEST), _LONGEST)
    return [f"{shorten(title, 80)}:\n{replies.quote(_ends(text, share))}" for title, text in events]


def _ends(text: str, size: int) -> str:
    """Output tends to give its verdict last, so the middle is what goes."""
    text = credentials.mask(text, eager=True)  # Nobody has read a log for secrets.
    return text if len(text) <= size else f"{text[: size // 2]}\n[…]\n{text[-size // 2 :]}"
