"""Which memory a file belongs to, and how that memory looks with one editor's unsaved text."""

import os
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from hme_ls.api import Client
from hme_ls.api.shapes import Params
from hme_ls.engine.checks import Checker
from hme_ls.engine.stores import loose
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.lsp import symlinks
from hme_ls.lsp.buffers import Buffers, is_saved
from hme_ls.lsp.suspects import Suspects
from hme_ls.model import Place

_TRUSTED_SECONDS = 2.0
"""Stores report their own changes, but settings, and which stores there are, must be asked for."""
_MOST_FOLDERS = 5000
"""How far a root is searched for loose stores. One that lies beyond is found by opening a file."""

_Key = tuple[str | None, Place | None]


class View:
    """A folder's memory, or a loose store as seen from that folder. Any thread may use it."""

    def __init__(self, client: Client, root: str | None, place: Place | None) -> None:
        self.checker = Checker()
        self.suspects = Suspects()
        self._client, self._place = client, place
        # Some editors give a lone file as the root.
        self.root = os.path.dirname(root) if root and os.path.isfile(root) else root
        self._opened: tuple[float, Workspace] | None = None
        self._overlay: tuple[Workspace, set[str], Workspace] | None = None

    def refresh(self) -> Workspace:
        """What is on disk now."""
        workspace = self._client.workspace(Params(workspace=self.root))
        if self._place and workspace.settings.enabled:
            workspace = loose.view_of(workspace, self._place)
        self._opened = time.monotonic(), workspace
        return workspace

    @property
    def saved(self) -> Workspace:
        """What is on disk as last heard, which waits for neither a lock nor the disk."""
        if self._opened and time.monotonic() - self._opened[0] < _TRUSTED_SECONDS:
            return self._opened[1].latest()
        return self.refresh()

    def shown(self, buffers: Buffers) -> Workspace:
        """What the editor shows: the saved files, with its buffers in their place."""
        saved = self.saved
        texts = {
            path: buffer.text
            for path, buffer in buffers.items()
            if (mount := saved.owner(path))
            # A tab can outlive its file.
            and (path in mount.contents.documents or not buffer.had_file)
        }
        base, paths, last = self._overlay or (saved, set(), saved)
        # Building on the last overlay means that a keystroke parses one buffer and not all.
        is_current = base.mounts == saved.mounts and paths <= texts.keys()
        shown = (replace(saved, mounts=last.mounts) if is_current else saved).with_buffers(texts)
        self._overlay = saved, set(texts), shown
        return shown

    def writable(self, buffers: Buffers) -> Workspace:
        """The memory that a command acts on. It refuses to change a file with unsaved text."""
        workspace = self._client.workspace(Params(workspace=self.root))
        if self._place and workspace.settings.enabled:
            workspace = loose.joined(workspace, self._place)
        # The editor did not write the files itself, so it is told of the change like any other.
        workspace = replace(workspace.refreshed(*buffers), client=None)
        return workspace.guarding(
            path
            for path, buffer in buffers.items()
            if not buffer.was_saved
            and (mount := workspace.owner(path))
            and not is_saved(buffer.text, mount.contents.documents.get(path))
        )


class Views:
    """One editor's views. A file that several have, such as a global one, belongs to the first."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._views: dict[_Key, View] = {}
        self._found: list[_Key] = []
        self._visited: list[_Key] = []
        """Memory elsewhere, which is followed only while one of its files is open."""
        self._roots: list[str | None] = []
        self._mutex = threading.Lock()
        self.take_roots()

    def take_roots(self) -> None:
        """Follow the roots that the client has now."""
        self._roots = [*symlinks.distinct(self._client.roots)] or [None]

    def all(self) -> list[View]:
        with self._mutex:
            keys = [*((root, None) for root in self._roots), *self._found, *self._visited]
            self._views = {key: self._views.get(key) or View(self._client, *key) for key in keys}
            return list(self._views.values())

    def folders(self) -> list[View]:
        """The views of the roots. Without a root there is one, of global memory."""
        return self.all()[: len(self._roots)]

    def folder_of(self, path: str) -> View | None:
        """The view of the innermost root that holds a file, or that has it as project memory."""
        folders = [view for view in self.folders() if view.root]
        around = [view for view in folders if path.startswith(os.path.join(view.root or "", ""))]
        mounts = ((view, view.saved.owner(path)) for view in folders)
        owners = (view for view, mount in mounts if mount and mount.place.scope == "project")
        return max(around, key=lambda view: len(view.root or ""), default=next(owners, None))

    def name(self, view: View) -> str:
        """The name of a view's folder if there are several folders, and otherwise nothing."""
        return os.path.basename(view.root or "") if self._roots[1:] else ""

    def titled(self, title: str, view: View) -> str:
        return f"{title} ({name})" if (name := self.name(view)) else title

    def of(self, path: str) -> View | None:
        """The view that a file belongs to. None for all other Markdown."""
        views = self.all()
        if view := next((view for view in views if view.saved.owner(path)), None):
            return view
        key = self._key_for(path, views[0].saved)
        if key is None or not (new := View(self._client, *key)).saved.owner(path):
            return None
        with self._mutex:
            self._visited = list(dict.fromkeys([*self._visited, key]))
            return self._views.setdefault(key, new)

    def at(self, root: str | None) -> View:
        """The view of a folder, or by default of the first root."""
        first = self.all()[0]
        return (self._views.get((root, None)) or View(self._client, root, None)) if root else first

    def discover(self) -> Iterator[None]:
        """Look for loose stores in the roots, one folder at each step."""
        home = self._client.service.engine.state.home
        found: list[_Key] = []
        for root in filter(None, self._roots):
            for place in islice(loose.stores_under(root, home), _MOST_FOLDERS):
                if place:
                    found.append((root, place))
                yield
        self._found = found

    def leave(self, buffers: Buffers) -> None:
        """Forget the memory elsewhere that has no open file any more."""
        used = {self.of(path) for path in buffers}
        with self._mutex:
            self._visited = [key for key in self._visited if self._views.get(key) in used - {None}]

    def _key_for(self, path: str, workspace: Workspace) -> _Key | None:
        if project := loose.project_of(path):
            return project, None
        place = loose.store_of(workspace, path)
        around = (root for root in self._roots if root and path.startswith(os.path.join(root, "")))
        return (next(around, self._roots[0]), place) if place else None
