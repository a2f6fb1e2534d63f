"""The Memory view: what waits for the person, then each folder's memory, then global memory."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from hme_ls.api.shapes import Shape
from hme_ls.engine.citations import staleness
from hme_ls.engine.conversations import candidates, digests
from hme_ls.engine.retrieval.meaning import model_status
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.lsp import wording
from hme_ls.lsp.markup import brief
from hme_ls.lsp.panels import lists, rows
from hme_ls.lsp.panels.rows import LINE, Row
from hme_ls.lsp.server import Server, own_request
from hme_ls.lsp.targets import Location, Target
from hme_ls.lsp.views import View
from hme_ls.model import Entry, Scope, Tier

_MOST_OPEN = 100
"""A longer list would push the rest out of sight, and be sent again at every write."""
_MOST_WAITING = 10
"""The same for the groups above the entries."""
_MOST_CONVERSATIONS = 10
_TIERS: dict[Tier, tuple[str, str]] = {
    "core": ("Core", "The agent always sees these facts."),
    "note": ("Notes", "The agent sees their index lines, or finds them with recall."),
    "archive": ("Archive", "The agent finds these with recall, or is reminded of them."),
}
_WORKED = re.compile(r"^- Worked: (.+)", re.MULTILINE)


class TreeParams(Shape, kw_only=True):
    expanded: frozenset[str] = frozenset()
    """The keys of the closed groups that the person has opened."""


class Tree(Shape, kw_only=True):
    state: Literal["off", "empty", "filled"]
    rows: list[Row]
    has_offers: bool


class _Folder(NamedTuple):
    ls: Server
    view: View
    workspace: Workspace

    @property
    def where(self) -> Target:
        return Target(workspace=self.view.root)

    def key(self, *parts: str) -> str:
        return " ".join((self.view.root or "", *parts))

    def described(self, text: str = "") -> str:
        """`text`, after the folder's name if there are several folders."""
        return " · ".join(filter(None, (self.ls.views.name(self.view), text)))


@own_request("editor/view")
def tree(ls: Server, params: TreeParams) -> Tree:
    folders = [_Folder(ls, view, view.refresh()) for view in ls.views.folders()]
    enabled = [folder for folder in folders if folder.workspace.settings.enabled]
    faults = _distinct(row for folder in folders for row in _faults(folder))
    offered = lists.offered_rows(ls)
    groups = list(_waiting(enabled))
    has_entries = any(mount.contents.entries for one in enabled for mount in one.workspace)
    if not (has_entries or faults or groups):
        return Tree(state="empty" if enabled else "off", rows=[], has_offers=bool(offered))
    scopes = [_scope(folder, "project", params) for folder in folders if folder.view.root]
    scopes += [_scope(folder, "global", params) for folder in enabled[:1]]
    conversations = [row for folder in enabled for row in _conversations(folder)]
    below = [
        *_group("Recent conversations", "comment-discussion", conversations, is_open=False),
        *_group("Found elsewhere", "plug", offered, "No agent reads these until you use them."),
        *_distinct(row for folder in enabled for row in _model(folder)),
    ]
    return Tree(state="filled", rows=[*faults, *groups, *scopes, *below], has_offers=bool(offered))


def state_of(view: View) -> object:
    """All that the view shows besides entries. When this changes, the view is out of date."""
    workspace = view.saved
    return (
        (view.root, list(workspace.mounts), workspace.settings, workspace.notices),
        (workspace.config_fault, model_status(workspace), next(digests.recent(workspace), None)),
        (staleness.entries(workspace), view.suspects.pairs),
    )


def _waiting(folders: list[_Folder]) -> Iterator[Row]:
    """The groups that ask for the person's judgement."""
    waiting = _distinct(row for folder in folders for row in _candidates(folder))
    yield from _group("Candidates", "inbox", waiting, "Lessons that the agent does not see yet.")
    stale = [row for folder in folders for row in _stale(folder)]
    yield from _group("Stale", "warning", stale, "They cite what the code no longer has.")
    suspects = _distinct(row for folder in folders for row in _suspects(folder))
    about = "Pairs that may say the same, or the opposite. Archive or edit the one that is wrong."
    yield from _group("May contradict", "git-compare", suspects, about, is_open=False)


def _group(
    title: str, icon: str, children: list[Row], tooltip: str = "", *, is_open: bool = True
) -> Iterator[Row]:
    """The row for a group, unless it is empty."""
    if children:
        yield Row(
            key=title,
            label=title,
            description=f"{len(children):,}",
            tooltip=tooltip,
            icon=icon,
            children=children,
            is_open=is_open and len(children) <= _MOST_WAITING,
        )


def _distinct(found: Iterator[Row]) -> list[Row]:
    """Several folders can have the same row, such as one about a global file. The first stays."""
    by_key: dict[str, Row] = {}
    for row in found:
        by_key.setdefault(row.key, row)
    return list(by_key.values())


def _scope(folder: _Folder, scope: Scope, params: TreeParams) -> Row:
    by_tier: dict[Tier, list[Entry]] = {tier: [] for tier in _TIERS}
    for entry in folder.workspace.entries():
        if entry.scope == scope:
            by_tier[entry.tier].append(entry)
    tiers = [_tier(folder, entries, params) for entries in by_tier.values() if entries]
    name = os.path.basename(folder.view.root or "") if scope == "project" else ""
    is_on = folder.workspace.settings.enabled
    remark = "" if tiers else "nothing yet" if is_on else "switched off"
    return Row(
        # An editor remembers by key whether a row is open, and an empty one cannot be.
        key=folder.key(scope, remark),
        label=scope.title(),
        description=" · ".join(filter(None, (name, remark))),
        icon="globe" if scope == "global" else "root-folder",
        children=tiers or None,
        is_open=True,
    )


def _tier(folder: _Folder, entries: list[Entry], params: TreeParams) -> Row:
    scope, tier = entries[0].scope, entries[0].tier
    ls, workspace, key = folder.ls, folder.workspace, folder.key(scope, tier)
    gauges = (g for g in workspace.gauges() if (g.scope, g.tier) == (scope, tier) and g.used)
    gauge = max(gauges, key=lambda gauge: gauge.share, default=None)
    title, meaning = _TIERS[tier]
    is_open = tier != "archive" and len(entries) <= _MOST_OPEN
    is_sent = len(entries) <= _MOST_OPEN or key in params.expanded
    children = (
        rows.entry_row(
            ls,
            workspace,
            folder.where,
            entry,
            key=folder.key(entry.id),
            description=entry.category or brief(entry.description, LINE),
            detail="",
            icon="",
        )
        for entry in entries
    )
    return Row(
        key=key,
        label=title,
        description=f"{len(entries):,}" + (f" · {wording.percent(gauge)} full" if gauge else ""),
        tooltip=meaning + (f"\n{wording.fill(gauge)}" if gauge else ""),
        icon=rows.ICONS[tier],
        children=list(children) if is_sent else [],
        is_open=is_open,
    )


def _faults(folder: _Folder) -> Iterator[Row]:
    for path, cause in folder.workspace.faults().items():
        yield Row(
            key=f"fault {path}",
            label=os.path.basename(path),
            description=cause,
            tooltip=f"{path} cannot be read: {cause}",
            icon="warning",
            location=Location(uri=folder.ls.uri(path)),
        )
    for notice in folder.workspace.notices:
        yield Row(key=notice, label=notice, icon="warning")


def _candidates(folder: _Folder) -> Iterator[Row]:
    for candidate in candidates.waiting(folder.workspace):
        # Its name is only a time, so it goes by the call that worked.
        worked = _WORKED.search(candidate.text)
        yield Row(
            key=candidate.path,
            label=brief(worked[1] if worked else candidate.name, LINE),
            description=folder.described(),
            tooltip=candidate.text,
            location=Location(uri=folder.ls.uri(candidate.path)),
            target=folder.where,
            can=("accept", "discard"),
            subject=candidate.name,
        )


def _stale(folder: _Folder) -> Iterator[Row]:
    for entry, gone in staleness.entries(folder.workspace):
        remark = brief(staleness.Staleness(gone).remark, LINE)
        fields = {"key": folder.key("stale", entry.id), "description": folder.described(remark)}
        yield rows.entry_row(folder.ls, folder.workspace, folder.where, entry, **fields)


def _suspects(folder: _Folder) -> Iterator[Row]:
    ls, workspace = folder.ls, folder.workspace
    for pair in folder.view.suspects.current(workspace):
        key = f"{pair.older.id} {pair.newer.id}"
        both = [
            rows.entry_row(ls, workspace, folder.where, entry, key=f"{key} {entry.id}")
            for entry in (pair.older, pair.newer)
        ]
        label = " / ".join(rows.label(entry, 40) for entry in (pair.older, pair.newer))
        yield Row(key=key, label=label, description=folder.described(), children=both, is_open=True)


def _conversations(folder: _Folder) -> Iterator[Row]:
    for digest in islice(digests.recent(folder.workspace), _MOST_CONVERSATIONS):
        files = f"Changed: {', '.join(digest.files)}" if digest.files else ""
        yield Row(
            key=folder.key("conversation", digest.session),
            label=digest.prompt or digest.outcome,
            description=folder.described(digest.when_and_where),
            tooltip="\n\n".join(filter(None, (digest.prompt, digest.outcome, files))),
        )


def _model(folder: _Folder) -> Iterator[Row]:
    """A row for as long as search by meaning is on its way, or needs repair."""
    status = model_status(folder.workspace)
    if remark := lists.model_remark(status):
        icon = "warning" if status.state == "damaged" else "sync~spin"
        yield Row(key=f"model {remark}", label=remark, tooltip=status.detail, icon=icon)
