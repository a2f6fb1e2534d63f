"""How entries, places, gauges and times are put to a person."""

import os
import re
import time
from collections.abc import Collection

from hme_ls.cli.invocation import Json
from hme_ls.cli.output import Span

_TIER_STYLES = {"core": "green", "note": "cyan", "archive": "magenta"}
_BAR_WIDTH = 20
_NEARLY_FULL = 0.8
_PERIODS = {"year": 365 * 86_400, "month": 30 * 86_400, "day": 86_400, "hour": 3600, "minute": 60}


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def short_path(path: str, *, tilde: bool = False) -> str:
    """Relative where that is shorter to read. `~` is for eyes only, as programs cannot open it."""
    home = os.path.join(os.path.expanduser("~"), "")
    relative = path.removeprefix(os.path.join(os.getcwd(), ""))
    if tilde and path.startswith(home) and (relative == path or relative == path[len(home) :]):
        return os.path.join("~", path[len(home) :])
    return relative


def location(entry: Json, *, tilde: bool = False) -> str:
    return f"{short_path(entry['path'], tilde=tilde)}:{entry['line'] + 1}"


def shelf(entry: Json) -> tuple[str, str]:
    """Where an entry is kept, such as `project core`."""
    return f"{entry['scope']} {entry['tier']}", _TIER_STYLES[entry["tier"]]


def in_context(entry: Json) -> str:
    """An entry's text, and for a fact the headings that it owes its meaning to."""
    headings = [] if entry["name"] else entry.get("context", [])
    return " > ".join([*headings, entry["text"]])


def label(entry: Json) -> Span:
    """The least that tells which entry is meant."""
    return (entry["name"], "bold") if entry["name"] else _squeezed(in_context(entry))


def summary(entry: Json, words: Collection[str] = ()) -> list[Span]:
    """An entry on one line. With `words` it is a hit: its excerpt shows, with those marked."""
    text = _squeezed(in_context(entry) if words else entry.get("description") or in_context(entry))
    name: list[Span] = [(entry["name"], "bold"), "  "] if entry["name"] else []
    if not words:
        return [*name, text]
    pattern = "|".join(rf"\b{re.escape(w)}" if w.isascii() else re.escape(w) for w in words)
    pieces = enumerate(re.split(f"({pattern})", text, flags=re.IGNORECASE))
    return [*name, *((piece, "bold yellow") if odd % 2 else piece for odd, piece in pieces)]


def record(entry: Json) -> list[str]:
    """An entry as the columns that a program gets."""
    title = entry["name"] or entry["category"] or "-"
    return [entry["id"], entry["scope"], entry["tier"], title, location(entry), in_context(entry)]


def bar(gauge: Json) -> list[Span]:
    share = gauge["used"] / gauge["limit"]
    filled = min(max(round(share * _BAR_WIDTH), gauge["used"] > 0), _BAR_WIDTH)
    colour = "red" if share > 1 else "yellow" if share >= _NEARLY_FULL else "green"
    return [("━" * filled, colour), ("─" * (_BAR_WIDTH - filled), "dim")]


def fill(gauge: Json) -> str:
    return f"{gauge['used']:,} of {gauge['limit']:,} {gauge['unit']}"


def ago(seconds: float) -> str:
    for name, length in _PERIODS.items():
        if seconds >= length:
            return f"{counted(int(seconds // length), name)} ago"
    return "just now"


def since(moment: str) -> str:
    from datetime import datetime

    return ago(time.time() - datetime.fromisoformat(moment).timestamp())


def _squeezed(text: str) -> str:
    return re.sub(r"[ \t\n]+", " ", text)
