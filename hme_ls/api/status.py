"""The server, and the stores that it uses."""

import os
from typing import Annotated

from hme_ls import __version__
from hme_ls.api.conversations import Reminded
from hme_ls.api.reading import Faults
from hme_ls.api.service import Client
from hme_ls.api.shapes import Params, Shape, doc, faults
from hme_ls.api.table import method
from hme_ls.engine.conversations.records import last_reminders
from hme_ls.engine.retrieval.meaning import ModelStatus, model_status
from hme_ls.engine.stores import offers
from hme_ls.engine.stores.workspace import Mount, Workspace, gauges
from hme_ls.errors import InvalidParams
from hme_ls.model import Dialect, Gauge, Policy, Scope
from hme_ls.real_paths import real_path
from hme_ls.settings import Settings


class StoreStatus(Shape, kw_only=True):
    dialect: Dialect
    scope: Scope
    policy: Annotated[Policy, doc("`beside`: another tool's, which is searched but not shown.")]
    root: str
    why: str
    exists: bool
    takes_notes: Annotated[bool, doc("New notes of its scope go here.")]
    entries: int
    gauges: list[Gauge]


class Offer(Shape, kw_only=True):
    root: Annotated[str, doc("What to give `store/use` as `folder`.")]
    why: Annotated[str, doc("What it is.")]
    entries: Annotated[int | None, doc("Its Markdown files. Null for a stranded project.")]


class Attached(Shape, kw_only=True):
    name: str
    roots: list[str]


class Status(Shape, kw_only=True):
    pid: int
    version: str
    clients: list[Attached]
    project: str | None
    stores: list[StoreStatus]
    offered: Annotated[list[Offer], doc("As `store/offered` gives.")]
    model: Annotated[ModelStatus, doc("The model that recall by meaning needs.")]
    reminders: Annotated[list[Reminded], doc("The project's last few, newest first.")]
    settings: Settings
    notices: Annotated[list[str], doc("Settings that are unknown or do not apply, and why.")]
    unreadable: Faults


@method("server/status", repeatable=True)
def status(client: Client, params: Params) -> Status:
    """The process, its clients, and each store of the workspace with the reason it was chosen."""
    workspace = client.workspace(params)
    return Status(
        pid=os.getpid(),
        version=__version__,
        clients=[Attached(name=c.hello.name, roots=c.roots) for c in tuple(client.service.clients)],
        project=workspace.project.root if workspace.project else None,
        stores=[_store(workspace, mount) for mount in workspace],
        offered=_offers(workspace),
        model=model_status(workspace),
        reminders=list(map(Reminded.of, last_reminders(workspace))),
        settings=workspace.settings,
        notices=list(workspace.notices),
        unreadable=faults(workspace.faults()),
    )


class Offered(Shape, kw_only=True):
    offered: list[Offer]


@method("store/offered", repeatable=True)
def offered(client: Client, params: Params) -> Offered:
    """Memory that may be this project's, and that no model reads until `store/use` takes it."""
    return Offered(offered=_offers(client.workspace(params)))


class UseParams(Params, kw_only=True):
    folder: Annotated[str, doc("A folder of notes, or an offer's `root`. Relative to the project.")]
    undo: Annotated[bool, doc("Stop using it. An empty `folder` means the last one taken.")] = False


class Used(Shape, kw_only=True):
    root: str
    takes_notes: Annotated[bool, doc("New notes go here. False for a stranded project.")]
    entries: Annotated[int, doc("How many of the project's entries are now in this folder.")]
    warnings: list[str]


@method("store/use", folder="docs/notes")
def use(client: Client, params: UseParams) -> Used:
    """Take a folder as this project's notes, or take over a stranded project. No file moves."""
    before = client.workspace(params)
    if "\0" in params.folder or not (params.folder or params.undo):
        raise InvalidParams("`folder` must be the path of a folder.")
    if params.undo:
        root, warnings = offers.stop_using(before, params.folder), list[str]()
    else:
        root, warnings = offers.use(before, params.folder)
    client.forget_workspaces()
    after = client.workspace(params)
    mounts = [mount for mount in after if real_path(mount.place.root) == root]
    return Used(
        root=root,
        takes_notes=after.notes("project") in mounts,
        entries=sum(len(mount.contents.entries) for mount in mounts),
        warnings=warnings,
    )


def _offers(workspace: Workspace) -> list[Offer]:
    return [Offer(**offer._asdict()) for offer in offers.offers(workspace)]


def _store(workspace: Workspace, mount: Mount) -> StoreStatus:
    place, contents = mount.place, mount.contents
    return StoreStatus(
        dialect=place.dialect,
        scope=place.scope,
        policy=place.policy,
        root=place.root,
        why=mount.why,
        exists=bool(contents.documents or contents.faults),
        takes_notes=place in workspace.layout.notes.values(),
        entries=len(contents.entries),
        gauges=gauges(contents, workspace.settings),
    )
