"""Lists to pick from: entries for a command, hits for a query, and memory that was found."""

import os
from typing import Any

import msgspec

from hme_ls.api.shapes import Shape
from hme_ls.engine.citations import cited_files
from hme_ls.engine.entries import lookup
from hme_ls.engine.retrieval.meaning import ModelStatus, model_status
from hme_ls.engine.stores import offers
from hme_ls.lsp import commands
from hme_ls.lsp.collisions import Text
from hme_ls.lsp.markup import brief
from hme_ls.lsp.panels.rows import LINE, Row, Rows, entry_row, place
from hme_ls.lsp.server import Server, own_request
from hme_ls.lsp.targets import Location, Target
from hme_ls.lsp.views import View
from hme_ls.lsp.wording import counted

_MOST_HITS = 30


class ChoicesParams(Target, kw_only=True):
    command: str


class QueryParams(Target, kw_only=True):
    query: str


@own_request("editor/choices")
def choices(ls: Server, params: ChoicesParams) -> Rows:
    """The entries that suit a command: those that `range` touches, or without it all."""
    view = ls.view(params)
    if params.range:
        entries = commands.selected(ls, params, params.command)
        workspace = view.shown(ls.buffers)
    else:
        workspace = view.refresh()
        entries = [
            entry
            for entry in workspace.entries()
            if params.command in commands.suitable(workspace, entry)
        ]
    rows = [entry_row(ls, workspace, params, entry) for entry in entries]
    return Rows(title=ls.views.titled(f"{params.command.title()} Entry", view), rows=rows)


@own_request("editor/text")
def text(ls: Server, params: Target) -> Text:
    """The whole text of an entry that can be edited on one line. Null for any other."""
    id = next(iter(params.ids), None)
    entry = lookup.find(ls.view(params).shown(ls.buffers), lookup.Target(id))
    return Text(text=entry.text if entry.name is None and "\n" not in entry.text else None)


@own_request("editor/recall")
def search(ls: Server, params: QueryParams) -> Rows:
    """What `recall` finds, without counting as a use."""
    view = ls.view(params)
    rows = _hit_rows(ls, view, "recall", query=params.query, limit=_MOST_HITS)
    remark = model_remark(model_status(view.saved))
    return Rows(
        title=" · ".join(filter(None, (ls.views.titled("Recall", view), remark))), rows=rows
    )


@own_request("editor/reminder")
def reminder(ls: Server, params: QueryParams) -> Rows:
    """What a prompt would bring to a new conversation, without counting as shown."""
    view = ls.view(params)
    rows = _hit_rows(ls, view, "memory/remind", text=params.query)
    title = ls.views.titled("Reminders", view)
    if params.query.strip() and not rows:
        title += " · this prompt brings none"
    return Rows(title=title, rows=rows)


def _hit_rows(ls: Server, view: View, method: str, **params: object) -> list[Row]:
    """The hits of one of the agent's own methods, so that both see the same ranking."""
    asked = msgspec.json.encode({"workspace": view.root, "peek": True, **params})
    result: Any = ls.client.call(method, asked)
    workspace = view.refresh()
    return [
        entry_row(
            ls,
            workspace,
            Target(workspace=view.root),
            entry,
            description=place(entry) + ("" if hit.strong else " · weak match"),
            detail=brief(hit.best_lines, LINE) if entry.name else "",
            location=Location(uri=ls.uri(hit.path), line=hit.line),
        )
        for hit in result.hits
        if (entry := workspace.get(hit.id))
    ]


@own_request("editor/citing")
def citing(ls: Server, params: Target) -> Rows:
    """The entries that cite the file or folder at `uri`, the closest first."""
    path = ls.path(params.uri or "") or ""
    rows = []
    for view in ls.views.folders() if path else []:
        workspace, where = view.refresh(), Target(workspace=view.root)
        for entry, _, written in cited_files.citing(workspace, path, include_archive=True):
            description = f"{place(entry)} · cites {brief(written, LINE)}"
            rows.append(entry_row(ls, workspace, where, entry, description=description))
    unique = {row.key: row for row in rows}
    return Rows(title=f"Entries that cite {os.path.basename(path)}", rows=list(unique.values()))


@own_request("editor/offered")
def offered(ls: Server, params: Shape) -> Rows:
    return Rows(title="Use Memory That Was Found", rows=offered_rows(ls))


def offered_rows(ls: Server) -> list[Row]:
    """The memory outside each folder that `store/use` can take."""
    return [
        Row(
            key=f"offer {view.root} {offer.root}",
            label=ls.views.titled(offer.why, view),
            description="" if offer.entries is None else counted(offer.entries, "note"),
            detail=offer.root,
            tooltip=offer.root,
            target=Target(workspace=view.root),
            can=("use",),
            subject=offer.root,
        )
        for view in ls.views.folders()
        for offer in offers.offers(view.saved)
    ]


def model_remark(status: ModelStatus) -> str:
    """A few words while search by meaning is on its way, or needs repair."""
    if status.state == "damaged":
        return "The model is damaged"
    if status.state == "loading":
        return "Loading the model"
    if status.done < status.total:
        return f"Preparing search by meaning: {status.done:,} of {status.total:,} entries"
    return ""
