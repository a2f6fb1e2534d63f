"""A line of a view or of a list, and how entries are worded in one."""

from typing import Any

from hme_ls.api.shapes import Shape
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.lsp.commands import suitable
from hme_ls.lsp.markup import brief
from hme_ls.lsp.server import Server
from hme_ls.lsp.targets import Location, Target
from hme_ls.model import Entry, Tier

LINE = 200
_TOOLTIP = 600
ICONS: dict[Tier, str] = {"core": "pinned", "note": "note", "archive": "archive"}


class Row(Shape, kw_only=True, omit_defaults=True):
    """All its texts are plain. `icon` is the name of a codicon."""

    key: str
    label: str
    description: str = ""
    detail: str = ""
    tooltip: str = ""
    icon: str = ""
    location: Location | None = None
    target: Target | None = None
    can: tuple[str, ...] = ()
    """The commands that suit it."""
    subject: str = ""
    """What those commands take besides `target`: a change, a candidate or a folder."""
    children: "list[Row] | None" = None
    is_open: bool = False


class Rows(Shape, kw_only=True):
    title: str
    rows: list[Row]
    has_more: bool = False


def entry_row(ls: Server, workspace: Workspace, where: Target, entry: Entry, **fields: Any) -> Row:
    """The row for an entry of the memory at `where`. `fields` replace the usual wording."""
    text = brief(entry.text, _TOOLTIP)
    usual: dict[str, Any] = {
        "key": entry.id,
        "label": label(entry),
        "description": place(entry),
        "detail": text[:LINE] if entry.name else "",
        "tooltip": f"{text}\n\n{place(entry)}",
        "icon": ICONS[entry.tier],
        "location": Location(uri=ls.uri(entry.path), line=entry.line),
        "target": where.naming(entry),
        "can": (*suitable(workspace, entry), "history"),
    }
    return Row(**usual | fields)


def label(entry: Entry, size: int = LINE) -> str:
    """A note's name, or a fact under its nearest heading: `Never do > force-push to main`."""
    return brief(entry.name or " > ".join((*entry.context[-1:], entry.text)), size)


def place(entry: Entry) -> str:
    return " · ".join(filter(None, (entry.scope, entry.tier, entry.category)))
