"""What a process offers, and each client's own view of it."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import msgspec

from hme_ls import private_folder
from hme_ls.api.shapes import Params
from hme_ls.api.table import METHODS
from hme_ls.dialects.contents import Contents
from hme_ls.engine.conversations.retries import Retries
from hme_ls.engine.engine import Engine, Site
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.model import Author
from hme_ls.settings import Settings
from hme_ls.storage.store import Store

_TICK = 0.25
_FORGET_SECONDS = 600.0
"""How long a workspace is followed after its last request, unless it is one of a client's roots."""
_MOST_PATHS = 100

Notify = Callable[[str, object], None]
Watcher = Callable[[Store, Collection[str]], None]


class Hello(msgspec.Struct, frozen=True):
    """What belongs to one connection."""

    name: str
    roots: list[str]
    options: Mapping[str, Any]
    environment: Mapping[str, str]


class Client:
    def __init__(self, service: "Service", hello: Hello, notify: Notify) -> None:
        self.service = service
        self.hello = hello
        self.roots = [os.path.normpath(root) for root in hello.roots]
        self.watchers: list[Watcher] = []
        """Told of every change to any store, from any thread. They must not block."""
        self._notify = notify
        self._sites: dict[str | None, Site] = {}
        self._followed: dict[str | None, tuple[float, set[Store]]] = {}

    def call(self, method: str, params: bytes | msgspec.Raw) -> object:
        found = METHODS[method]
        with self.service.engine.background.paused():
            return found.handler(self, found.decode(params))

    def workspace(self, params: Params) -> Workspace:
        """The memory that a request is about, as it is now."""
        if params.workspace is not None and not _is_folder_path(params.workspace):
            raise InvalidParams("`workspace` must be the absolute path of a folder.")
        root = (
            os.path.normpath(params.workspace) if params.workspace else next(iter(self.roots), None)
        )
        author = Author(self.hello.name, params.session, params.events, params.call_id)
        workspace = self._open(root, author)
        self._followed[root] = time.monotonic(), {mount.store for mount in workspace}
        return workspace.in_namespace(params.namespace)

    def close(self) -> None:
        self.service.disconnect(self)
        self._followed = {}

    def follow(self) -> None:
        """Keep this client's stores open, and notice those that appear."""
        now = time.monotonic()
        for own in self.roots:
            self._followed.setdefault(own, (now, set()))
        for root, (asked, stores) in list(self._followed.items()):
            if root not in self.roots and now - asked > _FORGET_SECONDS:
                del self._followed[root]
                self._sites.pop(root, None)
                continue
            with suppress(Refusal, InvalidParams):
                mounted = {mount.store for mount in self._open(root, Author(self.hello.name))}
                appeared = mounted - stores if stores else set()
                self._followed[root] = self._followed[root][0], mounted
                for store in appeared:
                    self.hear(store, list(store.contents.documents), None)

    def hear(self, store: Store, paths: Collection[str], by: object) -> None:
        for watcher in tuple(self.watchers):
            watcher(store, paths)
        for root, (_, stores) in list(self._followed.items()):
            if store in stores and paths and by is not self:
                changed = list(paths)[:_MOST_PATHS]
                self._notify("memory/didChange", {"workspace": root, "paths": changed})

    def _open(self, root: str | None, author: Author) -> Workspace:
        engine, site = self.service.engine, self._sites.get(root)
        if site is None or not site.path_cache.still_hold():
            site = self._sites[root] = engine.locate(
                root, self.hello.options, self.hello.environment
            )
        return engine.workspace(site, author, self)


class Service:
    def __init__(self) -> None:
        self.engine = Engine(private_folder.home(), self._changed)
        self.retries = Retries()
        self.clients: list[Client] = []
        self._closing = threading.Event()
        self._background = ThreadPoolExecutor(1, "background")
        self._housekeeper = threading.Thread(target=self._keep_house, name="house", daemon=True)
        self._housekeeper.start()

    def connect(self, hello: Hello, notify: Notify) -> Client:
        try:
            msgspec.convert(hello.options, Settings)
        except msgspec.ValidationError as error:
            raise InvalidParams(f"Invalid `initializationOptions`: {error}.") from None
        client = Client(self, hello, notify)
        self.clients.append(client)
        return client

    def disconnect(self, client: Client) -> None:
        self.clients.remove(client)
        self.engine.save_usage()

    def in_background(self, job: Callable[[], object]) -> None:
        """Run a job that no reply should wait for. It is finished before the process ends."""
        self._background.submit(_logging_failure, job)

    def close(self) -> None:
        self._closing.set()
        self._background.shutdown()
        self._housekeeper.join()
        self.engine.close()

    def _changed(self, store: Store, _: Contents, paths: Collection[str], by: object) -> None:
        for client in tuple(self.clients):
            client.hear(store, paths, by)

    def _keep_house(self) -> None:
        while not self._closing.wait(_TICK):
            for client in tuple(self.clients):
                _logging_failure(client.follow)
            _logging_failure(self.engine.keep_house)


def _logging_failure(job: Callable[[], object]) -> None:
    try:
        job()
    except Exception:
        logging.getLogger(__name__).exception("A background job failed")


def _is_folder_path(path: str) -> bool:
    return os.path.isabs(path) and "\0" not in path and not os.path.isfile(path)
