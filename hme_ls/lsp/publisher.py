"""Deciding when each file is checked, so that one editor's diagnostics stay current.

The editor's own thread checks the file being typed in, then the other open files. Everything else
is a job on the background queue. Only files that a change can affect are checked again.
"""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from hme_ls.engine.checks import Problem, check_setup
from hme_ls.engine.citations import staleness
from hme_ls.engine.retrieval import snapshot
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.lsp.buffers import Buffers
from hme_ls.lsp.collisions import Collisions
from hme_ls.lsp.diagnostics import Sender, diagnostics
from hme_ls.lsp.panels import tree
from hme_ls.lsp.server import Server
from hme_ls.lsp.views import View
from hme_ls.storage.store import Store

_POLL_SECONDS = 1.0
"""Nothing reports a change of settings, or a store that appears."""
_PAUSE_SECONDS = 0.2
_PAUSE_PER_ENTRY = 0.001
"""Comparing all entries waits for a pause in the changes, and longer where it costs more."""

_logger = logging.getLogger(__name__)


class _Shown(NamedTuple):
    """What the editor shows at one moment. It is replaced whole, so any thread can use it."""

    buffers: Buffers
    workspaces: dict[View, Workspace]


class Publisher:
    def __init__(self, ls: Server) -> None:
        self._ls = ls
        self._background = ls.client.service.engine.background
        self._sender = Sender(ls)
        self._collisions = Collisions(ls)
        self._wake = threading.Event()
        self._is_closed = False
        self._lock = threading.Lock()
        """Guards the two sets below."""
        self._typed: set[str] = set()
        """Buffers whose new version is owed an answer, even the same one as before."""
        self._waiting: set[str] = set()
        """Files that need a check."""
        self._shown = _Shown({}, {})
        self._accounted: dict[View, Workspace] = {}
        """The states up to which every change is accounted for in `_waiting`."""
        self._setup: dict[str, list[Problem]] = {}
        self._searched_roots: list[str] | None = None
        self._next_poll = 0.0
        self._panels: object = None
        self._stop_listening: dict[View, Callable[[], None]] = {}
        threading.Thread(target=self._run, name="diagnostics", daemon=True).start()
        ls.client.watchers.append(self._heard)

    def changed(self, path: str | None = None) -> None:
        if path:
            with self._lock:
                self._typed.add(path)
        self._wake.set()

    def close(self) -> None:
        self._is_closed = True
        self._wake.set()

    def _heard(self, store: Store, paths: Collection[str]) -> None:
        workspaces = self._shown.workspaces.values()
        if paths and any(store is mount.store for shown in workspaces for mount in shown):
            self._wake.set()

    def _run(self) -> None:
        # Nothing may be sent before the client has had the answer to `initialize`.
        self._wake.wait()
        while not self._is_closed:
            self._wake.clear()
            try:
                with self._background.paused():
                    self._catch_up()
            except Exception:
                _logger.exception("diagnostics could not be brought up to date")
            self._wake.wait(_POLL_SECONDS)
        self._follow_views([])
        for job in ("check", "discover"):
            self._background.cancel((self, job))

    def _catch_up(self) -> None:
        with self._lock:
            typed, self._typed = self._typed, set()
        # A keystroke is answered from what we have. Only then, if at all, is the disk asked.
        buffers = self._ls.buffers
        early = self._show(buffers, self._accounted)
        answered = {path for path in typed if any(shown.owner(path) for shown in early.values())}
        for path in answered:
            self._check(path, is_typed=True)
        if typed and typed == answered and time.monotonic() < self._next_poll:
            saved = [view.saved for view in early]
        else:
            saved = self._refresh(buffers)
        for path in typed - answered:
            self._check(path, is_typed=True)
        for view, shown in self._shown.workspaces.items():
            self._add_waiting(self._affected(view, shown))
        self._accounted = self._shown.workspaces
        self._check_waiting(buffers)
        self._collisions.announce(saved, buffers)
        self._tell_panels()

    def _show(self, buffers: Buffers, views: Iterable[View]) -> dict[View, Workspace]:
        self._shown = _Shown(buffers, {view: view.shown(buffers) for view in views})
        return self._shown.workspaces

    def _refresh(self, buffers: Buffers) -> list[Workspace]:
        """Look at the disk and the settings, and return what is saved."""
        self._next_poll = time.monotonic() + _POLL_SECONDS
        for path in buffers:
            self._ls.views.of(path)  # An open file may have become memory.
        saved = {view: view.refresh() for view in self._ls.views.all()}
        self._show(buffers, saved)
        self._follow_views(saved)
        if saved.keys() != self._accounted.keys():
            self._add_waiting(self._sender.marked_files())
        self._check_setup(saved.values())
        if self._searched_roots != (roots := self._ls.client.roots):
            self._searched_roots = roots
            self._background.submit((self, "discover"), self._discover())
        return list(saved.values())

    def _follow_views(self, views: Collection[View]) -> None:
        """Start the work for each view that is new, and end it for each that is gone."""
        for gone in self._stop_listening.keys() - views:
            self._stop_listening.pop(gone)()
            for job in ("prepare", "compare"):
                self._background.cancel((gone, job))
        for view in views:
            if view not in self._stop_listening:
                self._stop_listening[view] = staleness.listen(view.saved, self.changed)
                self._background.submit((view, "prepare"), self._prepare_hover(view))

    def _affected(self, view: View, shown: Workspace) -> set[str]:
        before = self._accounted.get(view)
        is_reconfigured = before is not None and before.settings != shown.settings
        if before is None or is_reconfigured or before.mounts != shown.mounts:
            size = sum(len(mount.contents.entries) for mount in shown) if before else 0
            delay = _PAUSE_SECONDS + size * _PAUSE_PER_ENTRY
            self._background.submit((view, "compare"), self._compare(view, shown), delay=delay)
        if is_reconfigured and self._ls.supports("workspace.code_lens.refresh_support"):
            self._ls.workspace_code_lens_refresh(None)
        return view.checker.affected(before, shown)

    def _check_setup(self, saved: Collection[Workspace]) -> None:
        """From the saved files: an editor can read one that the agent cannot."""
        found: dict[str, list[Problem]] = {}
        for problem in dict.fromkeys(p for workspace in saved for p in check_setup(workspace)):
            found.setdefault(problem.path, []).append(problem)
        before, self._setup = self._setup, found
        if before != found:
            self._add_waiting([*before, *found])

    def _tell_panels(self) -> None:
        if self._ls.has_panels:
            before, self._panels = self._panels, list(map(tree.state_of, self._ls.views.folders()))
            if before != self._panels:
                self._ls.protocol.notify("editor/didChange", {})

    def _add_waiting(self, paths: Iterable[str]) -> None:
        with self._lock:
            self._waiting.update(paths)

    def _check_waiting(self, buffers: Buffers) -> None:
        with self._lock:
            open_files = self._waiting & buffers.keys()
            self._waiting -= open_files
            has_others = bool(self._waiting)
        for path in open_files:
            self._check(path)
        if has_others:
            self._background.submit((self, "check"), self._check_closed_files())

    def _check(self, path: str, *, is_typed: bool = False) -> None:
        shown = self._shown
        owners = (pair for pair in shown.workspaces.items() if pair[1].owner(path))
        view, workspace = next(owners, None) or next(iter(shown.workspaces.items()))
        problems = self._setup.get(path, []) + view.checker.check(workspace, path)
        if problems or is_typed or self._sender.is_marked(path):
            mapper = self._ls.mapper(workspace, path, shown.buffers)
            found = diagnostics(self._ls, workspace, mapper, problems)
            self._sender.send(path, mapper, found, is_typed=is_typed)

    # Background jobs.

    def _check_closed_files(self) -> Iterator[None]:
        while True:
            with self._lock:
                if not self._waiting:
                    return
                path = self._waiting.pop()
            if path in self._ls.buffers:
                self.changed(path)  # On one thread, an older result cannot overtake a newer one.
            else:
                self._check(path)
            yield

    def _compare(self, view: View, shown: Workspace) -> Iterator[None]:
        """The checks that take a look at every file."""
        for paths in view.checker.take_overview(shown):
            if paths:
                self._add_waiting(paths)
                self.changed()
            yield
        yield from self._prepare_hover(view)

    def _prepare_hover(self, view: View) -> Iterator[None]:
        backlinks = view.checker.backlinks
        yield from backlinks.prepare(view.saved)
        backlinks.sources(view.shown(self._ls.buffers), ())
        yield
        snapshot.visible_ids(view.saved)

    def _discover(self) -> Iterator[None]:
        yield from self._ls.views.discover()
        self.changed()
