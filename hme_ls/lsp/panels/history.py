"""History: its changes as rows, one change as two texts, and what a rollback would also undo."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from hme_ls.api.shapes import Shape
from hme_ls.engine.entries import lookup, timeline
from hme_ls.engine.history import lineage, rollback
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import Refusal
from hme_ls.lsp.panels.rows import Row, Rows, label, place
from hme_ls.lsp.server import Server, own_request
from hme_ls.lsp.targets import Target
from hme_ls.model import Change, Entry

_PAGE = 200


class HistoryParams(Target, kw_only=True):
    query: str = ""
    before: str | None = None
    """The last change of the page before."""


class ChangeParams(Target, kw_only=True):
    change: str


class Sides(Shape, kw_only=True):
    before: str
    after: str


class Undone(Shape, kw_only=True):
    later: list[str]


@own_request("editor/history")
def history(ls: Server, params: HistoryParams) -> Rows:
    """The changes to the entry in `ids`, or without one to all, newest first."""
    where, changes = _changes(ls, params)
    entry = _subject(changes[0]) if params.ids and changes else None
    title = (
        f"History of {label(entry, 60)}" if entry else ls.views.titled("History", ls.view(where))
    )
    found = timeline.mentioning(changes, params.query)
    ids = [change.id for change in found]
    if params.before in ids:
        found = found[ids.index(params.before) + 1 :]
    rows = [_row(where, change) for change in found[:_PAGE]]
    if not rows:
        title += " · no change matches" if changes else " · no changes yet"
    return Rows(title=title, rows=rows, has_more=len(found) > _PAGE)


@own_request("editor/change")
def sides(ls: Server, params: ChangeParams) -> Sides:
    for change in timeline.log(_workspace(ls, params)):
        if change.id == params.change:
            return Sides(before=_described(change.before), after=_described(change.after))
    raise Refusal("no-match", "History no longer holds that change.")


@own_request("editor/undone")
def undone(ls: Server, params: ChangeParams) -> Undone:
    """The later changes that going back to before `change` would undo too."""
    later = rollback.later_changes(_workspace(ls, params), _entry(params), params.change)
    return Undone(later=[f"{_summary(change)}: {label(_subject(change), 80)}" for change in later])


def _changes(ls: Server, params: HistoryParams) -> tuple[Target, list[Change]]:
    """The changes, and the memory to roll them back in.

    Every folder has the global entries. The one that an entry was promoted from knows most of it.
    """
    if not params.ids:
        limit = None if params.query or params.before else _PAGE + 1
        return params, timeline.log(_workspace(ls, params), limit)
    others = (Target(workspace=view.root) for view in ls.views.folders())
    known: list[tuple[Target, list[Change]]] = []
    for where in (params, *others):
        with suppress(Refusal):
            known.append((where, lineage.trace(_workspace(ls, where), _entry(params)).changes))
    return max(
        known,
        key=lambda found: sum(not change.elsewhere for change in found[1]),
        default=(params, []),
    )


def _workspace(ls: Server, where: Target) -> Workspace:
    return ls.view(where).writable({})


def _entry(params: Target) -> lookup.Target:
    return lookup.Target(next(iter(params.ids), None))


def _subject(change: Change) -> Entry:
    return (change.after or change.before)[0]


def _row(where: Target, change: Change) -> Row:
    entry = _subject(change)
    was = next((label(old) for old in change.before if label(old) != label(entry)), None)
    return Row(
        key=change.id,
        label=label(entry),
        description=place(entry),
        detail=_summary(change) + (f" · was: {was}" if was else ""),
        target=where.naming(entry),
        subject=change.id,
    )


def _summary(change: Change) -> str:
    return f"{change.action} by {change.author.name}, {datetime.fromtimestamp(change.at):%F %H:%M}"


def _described(entries: Iterable[Entry]) -> str:
    lines = []
    for entry in entries:
        fields = {
            "name": entry.name,
            "description": entry.description,
            "evidence": entry.evidence,
            "related": ", ".join(entry.related),
        }
        head = [f"{key}: {value}" for key, value in fields.items() if value]
        lines += [place(entry), *head, "", entry.text, ""]
    return "\n".join(lines)
