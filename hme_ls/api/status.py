"""The server."""

import os
from typing import Annotated

from hme_ls import __version__
from hme_ls.api.reading import Faults
from hme_ls.api.service import Client
from hme_ls.api.shapes import Params, Shape, doc, faults
from hme_ls.api.table import method
from hme_ls.engine.stores.workspace import Mount, Workspace, gauges
from hme_ls.model import Dialect, Gauge, Scope
from hme_ls.settings import Settings


class StoreStatus(Shape, kw_only=True):
    dialect: Dialect
    scope: Scope
    root: str
    why: str
    exists: bool
    takes_notes: Annotated[bool, doc("New notes of its scope go here.")]
    entries: int
    gauges: list[Gauge]


class Attached(Shape, kw_only=True):
    name: str
    roots: list[str]


class Status(Shape, kw_only=True):
    pid: int
    version: str
    clients: list[Attached]
    project: str | None
    stores: list[StoreStatus]
    settings: Settings
    notices: Annotated[list[str], doc("Unknown settings, each with the nearest known one.")]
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
        settings=workspace.settings,
        notices=list(workspace.notices),
        unreadable=faults(workspace.faults()),
    )


def _store(workspace: Workspace, mount: Mount) -> StoreStatus:
    place, contents = mount.place, mount.contents
    return StoreStatus(
        dialect=place.dialect,
        scope=place.scope,
        root=place.root,
        why=mount.why,
        exists=bool(contents.documents or contents.faults),
        takes_notes=place in workspace.layout.notes.values(),
        entries=len(contents.entries),
        gauges=gauges(contents, workspace.settings),
    )
