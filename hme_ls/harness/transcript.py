"""Events from DSH's session log, as text for a model."""

from typing import Any

from hme_ls.harness import replies
from hme_ls.text import credentials
from hme_ls.text.lines import shorten

_LONGEST = 2000
_SHORTEST = 200


def render(events: list[dict[str, Any]]) -> list[str]:
    """Each event gets an equal share of the reply, so that a long one hides no later one."""
    share = min(max(replies.BUDGET // (len(events) + 2), _SHORTEST), _LONGEST)
    return [
        shorten(f"Event {event.get('seq')}, {event.get('type')}:", 80)
        + f"\n{replies.quote(_ends(credentials.mask(_text(event.get('data')), eager=True), share))}"
        for event in events
    ]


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


def _ends(text: str, size: int) -> str:
    """Output tends to give its verdict last, so the middle is what goes."""
    return text if len(text) <= size else f"{text[: size // 2]}\n[…]\n{text[-size // 2 :]}"
