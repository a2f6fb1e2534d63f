"""What one process shares between its clients: the open stores, and where each project's are."""

import gc
import threading
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hme_ls.background import Background
from hme_ls.dialects.contents import Contents
from hme_ls.embedding.models import Models
from hme_ls.engine.codebase.tracker import Trackers
from hme_ls.engine.stores.identity.birth import birth_mark
from hme_ls.engine.stores.indexing import Indexer
from hme_ls.engine.stores.site import Locator, Request, Site
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.errors import Refusal
from hme_ls.model import Author, Place
from hme_ls.storage import derived
from hme_ls.storage.state import State
from hme_ls.storage.store import Listener, Store
from hme_ls.storage.watch import Watcher

IDLE_SECONDS = 1800.0
_SAVING_SHARE = 0.02
"""The most of its time that a store spends on saving usage counts and frames."""


@dataclass
class _Open:
    store: Store
    indexer: Indexer
    used: float = 0.0
    next_save: float = 0.0


class Engine:
    def __init__(
        self, home: str, listener: Listener, clock: Callable[[], float] = time.time
    ) -> None:
        self.state = State(home)
        self.background = Background()
        self._watcher = Watcher()
        self.models = Models(self.state.root)
        self.trackers = Trackers()
        self._locator = Locator(self.state)
        self._listener = listener
        self._clock = clock
        self._open: dict[Place, _Open] = {}
        self._mutex = threading.Lock()

    def locate(
        self, root: str | None, options: Mapping[str, Any], environment: Mapping[str, str]
    ) -> Site:
        self.state.journal.recover()  # An unfinished change may be what creates a store.
        return self._locator.locate(Request(root, options, environment))

    def workspace(self, site: Site, author: Author, client: object = None) -> Workspace:
        """The memory at `site` right now. Cheap enough to ask for with every request."""
        self.state.journal.recover()
        last_purge = derived.last_purge(self.state)
        mounts: dict[str, Mount] = {}
        if site.settings.enabled:
            for place, why in site.layout.reasons.items():
                mount = self._mount(place, why)
                mounts.setdefault(mount.contents.tag, mount)
        return Workspace(
            site=site,
            layout=site.layout,
            state=self.state,
            background=self.background,
            models=self.models,
            trackers=self.trackers,
            clock=self._clock,
            now=self._clock(),
            last_purge=last_purge,
            open_store=lambda place, why: self._mount(site.keyed(place), why),
            mounts=mounts,
            author=author,
            client=client,
        )

    def keep_house(self) -> None:
        """Save, follow folders that come and go, and let go of stores that nobody uses."""
        self.trackers.forget_idle()
        for place, opened in list(self._open.items()):
            now = time.monotonic()
            if now >= opened.next_save:
                self._save_usage(opened.store)
                opened.store.record_frames()
                opened.next_save = now + (time.monotonic() - now) / _SAVING_SHARE
            has_moved = not opened.store.is_in_place()
            with self._mutex:
                is_done = has_moved or now - opened.used > IDLE_SECONDS
                if is_done and self._open.get(place) is opened:
                    del self._open[place]
            if is_done:
                self._close(opened.store)
            else:
                opened.store.keep_watching()

    def save_usage(self) -> None:
        for opened in list(self._open.values()):
            self._save_usage(opened.store)

    def close(self) -> None:
        self.background.close()
        self.save_usage()
        for opened in list(self._open.values()):
            opened.store.record_frames()
        self._watcher.close()

    def _close(self, store: Store) -> None:
        self._save_usage(store)
        store.record_frames()
        store.close()
        if store.contents.entries:
            gc.collect()  # Closed connections hold its contents, in cycles that are seldom swept.

    def _save_usage(self, store: Store) -> None:
        # Heat is a hint. A store that cannot take it is still good to read.
        with suppress(Refusal):
            store.usage.save(store.contents)

    def _mount(self, place: Place, why: str) -> Mount:
        opened = self._opened(place)
        contents = opened.store.refresh()
        if opened.store.has_moved:  # A new clone in the same folder has the same `Place`.
            self._save_usage(opened.store)
            opened = self._opened(place)
            contents = opened.store.refresh()
        return Mount(opened.store, contents, opened.indexer, why)

    def _opened(self, place: Place) -> _Open:
        with self._mutex:
            opened = self._open.get(place)
            if opened is None or opened.store.has_moved:
                if opened:
                    opened.store.close()
                opened = self._open[place] = self._open_store(place)
            opened.used = time.monotonic()
        return opened

    def _open_store(self, place: Place) -> _Open:
        indexer = Indexer(self.background)

        def changed(store: Store, contents: Contents, paths: Collection[str], by: object) -> None:
            indexer.note(contents)
            self._listener(store, contents, paths, by)

        mark = birth_mark(place.fence) if place.fence else ""

        def is_in_place() -> bool:
            return not (place.fence and mark) or birth_mark(place.fence) == mark

        store = Store(place, self.state, changed, self._watcher, self.background, is_in_place)
        return _Open(store, indexer)
