"""Keeping one editor's diagnostics current, on a thread of their own.

The file being typed in goes first, then other open files, then the rest, and only files that a
change can affect are checked again. Near-duplicates take a look at everything, so they wait for a
pause and get a second thread.
"""

import logging
import threading
import time
from collections.abc import Collection, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import get_args

from lsprotocol import types

from hme_ls.engine.checks import Level, Problem, check_setup
from hme_ls.engine.retrieval import snapshot
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.lsp.buffers import Buffers
from hme_ls.lsp.diagnostics import diagnostic
from hme_ls.lsp.server import Server
from hme_ls.lsp.views import View
from hme_ls.storage.store import Store

_POLL_SECONDS = 1.0
"""Nothing reports a change of settings, or a store that appears."""
_MOST_IN_A_FILE = 1000
_STAND_BACK_SECONDS = 0.02
_PAUSE_SECONDS = 0.2
_PAUSE_PER_ENTRY = 0.001
"""Comparing slows the next keystrokes, and in a large store it takes long."""

_logger = logging.getLogger(__name__)


class Publisher:
    def __init__(self, ls: Server) -> None:
        self._ls = ls
        self._wake = threading.Event()
        self._closed = False
        self._typed: set[str] = set()
        """Buffers whose new version is owed an answer, even the same one as before."""
        self._waiting: set[str] = set()
        self._published: dict[str, list[types.Diagnostic]] = {}
        self._buffers: Buffers = {}
        self._shown: dict[View, Workspace] = {}
        self._surveyed: dict[View, Workspace] = {}
        """The states up to which every change is accounted for in `_waiting`."""
        self._setup: dict[str, list[Problem]] = {}
        self._searched: list[str] | None = None
        self._uncompared: dict[View, float] = {}
        """When each view that has changed is due for a comparison."""
        self._comparisons: list[Future[set[str]]] = []
        self._background = ThreadPoolExecutor(1, "editor-background")
        threading.Thread(target=self._run, name="diagnostics", daemon=True).start()
        ls.client.watchers.append(self._heard)

    def changed(self, path: str | None) -> None:
        if path:
            self._typed.add(path)
        self._wake.set()

    def close(self) -> None:
        self._closed = True
        self._wake.set()

    def _heard(self, store: Store, paths: Collection[str]) -> None:
        if paths and any(store is m.store for shown in self._shown.values() for m in shown):
            self._wake.set()

    def _run(self) -> None:
        # Nothing may be sent before the client has had the answer to `initialize`.
        self._wake.wait()
        while not self._closed:
            self._wake.clear()
            try:
                self._survey()
                self._work()
                pause = self._tidy()
            except Exception:
                _logger.exception("diagnostics could not be brought up to date")
                pause = _POLL_SECONDS
            self._wake.wait(pause)
        self._background.shutdown(wait=False, cancel_futures=True)

    def _survey(self) -> None:
        """Answer what was typed, and find out which other files need a check."""
        typed = {self._typed.pop() for _ in range(len(self._typed))}
        self._buffers = self._ls.buffers
        # A keystroke is answered from what we have. Only then is the disk asked for news.
        early = self._show(self._surveyed)
        answered = {path for path in typed if any(shown.owner(path) for shown in early.values())}
        for path in answered:
            self._publish(path, always=True)
        self._refresh()
        for path in typed - answered:
            self._publish(path, always=True)
        if self._surveyed.keys() != self._shown.keys():
            self._waiting.update(self._published)
        for view, shown in self._shown.items():
            affected = self._affected(view, self._surveyed.get(view), shown)
            has_news = view not in early or not _is_same(early[view], shown)
            self._waiting |= affected if has_news else affected - answered
            if self._buffers and (affected or typed):
                self._background.submit(self._prepare_hover, view)
        self._surveyed = self._shown

    def _show(self, views: Iterable[View]) -> dict[View, Workspace]:
        self._shown = {view: view.shown(self._buffers) for view in views}
        return self._shown

    def _refresh(self) -> None:
        for path in self._buffers:
            self._ls.views.of(path)  # An open file may have become memory.
        saved = {view: view.refresh() for view in self._ls.views.all()}
        self._show(saved)
        self._survey_setup(saved.values())

    def _affected(self, view: View, before: Workspace | None, shown: Workspace) -> set[str]:
        if affected := view.checker.affected(before, shown):
            size = sum(len(mount.contents.entries) for mount in shown)
            self._uncompared[view] = time.monotonic() + _PAUSE_SECONDS + size * _PAUSE_PER_ENTRY
        is_reconfigured = before is not None and before.settings != shown.settings
        if is_reconfigured and self._ls.supports("workspace.code_lens.refresh_support"):
            self._ls.workspace_code_lens_refresh(None)
        return affected

    def _survey_setup(self, saved: Collection[Workspace]) -> None:
        """From the saved files: an editor can read one that the agent cannot."""
        before, self._setup = self._setup, {}
        for problem in dict.fromkeys(p for workspace in saved for p in check_setup(workspace)):
            self._setup.setdefault(problem.path, []).append(problem)
        if before != self._setup:
            self._waiting.update(before, self._setup)

    def _work(self) -> None:
        for done in [comparison for comparison in self._comparisons if comparison.done()]:
            self._comparisons.remove(done)
            self._waiting |= done.result()
        for path in self._waiting.intersection(self._buffers):
            self._waiting.remove(path)
            self._publish(path)
        # A stream of changes must not keep the other files waiting for ever.
        turn_ends = time.monotonic() + 0.002
        while self._waiting and not (self._wake.is_set() and time.monotonic() > turn_ends):
            self._publish(self._waiting.pop())
            # Beside a busy thread, a request loses time at each of its system calls.
            if time.monotonic() - self._ls.last_asked < _STAND_BACK_SECONDS:
                self._wake.wait(_STAND_BACK_SECONDS)

    def _tidy(self) -> float:
        """Do what can wait for a quiet moment, and say how long to sleep."""
        if self._wake.is_set():
            return 0
        if self._searched != (roots := self._ls.client.roots):
            self._searched = roots
            self._ls.views.discover()
            return 0
        now = time.monotonic()
        for view in [view for view, due in self._uncompared.items() if due <= now]:
            del self._uncompared[view]
            if shown := self._shown.get(view):
                self._comparisons.append(self._background.submit(view.checker.compare, shown))
                self._comparisons[-1].add_done_callback(lambda _: self._wake.set())
        return min([_POLL_SECONDS, *(due - now for due in self._uncompared.values())])

    def _prepare_hover(self, view: View) -> None:
        snapshot.visible_ids(view.saved)
        view.checker.backlinks.sources(view.shown(self._ls.buffers), ())

    def _publish(self, path: str, *, always: bool = False) -> None:
        owners = ((view, shown) for view, shown in self._shown.items() if shown.owner(path))
        view, shown = next(owners, None) or next(iter(self._shown.items()))
        problems = self._setup.get(path, []) + view.checker.check(shown, path)
        if not (problems or always or path in self._published):
            return
        mapper = self._ls.mapper(shown, path, self._buffers)
        if len(problems) > _MOST_IN_A_FILE:
            problems.sort(key=lambda problem: get_args(Level).index(problem.level))
        found = [diagnostic(self._ls, shown, mapper, p) for p in problems[:_MOST_IN_A_FILE]]
        if always or found != self._published.get(path, []):
            self._ls.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(
                    uri=mapper.uri, diagnostics=found, version=mapper.version
                )
            )
        self._published.pop(path, None)
        if found:
            self._published[path] = found


def _is_same(one: Workspace, other: Workspace) -> bool:
    return (one.mounts, one.settings) == (other.mounts, other.settings)
