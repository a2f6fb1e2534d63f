"""What a process offers, and each client's own view of it."""

import logging
import os
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec

from hme_ls import private_folder
from hme_ls.api.shapes import Params
from hme_ls.api.table import METHODS
from hme_ls.dialects.contents import Contents
from hme_ls.engine.engine import Engine
from hme_ls.engine.stores.site import Site
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.model import Author
from hme_ls.settings import Settings
from hme_ls.storage.store import Store

_SHORTEST_REST, _LONGEST_REST = 0.25, 5.0
_HOUSEKEEPING_SHARE = 0.003
"""Of a core. With more projects open, rounds of housekeeping come less often and cost no more."""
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


@dataclass
class _Followed:
    """A workspace whose changes a client is told of."""

    last_asked: float
    stores: set[Store] = field(default_factory=set)
    site: Site | None = None


class _Request(threading.local):
    """What the request on this thread has opened. An editor's other threads have no request."""

    workspaces: dict[tuple[str | None, Author], Workspace] | None = None


class Client:
    def __init__(self, service: "Service", hello: Hello, notify: Notify) -> None:
        self.service = service
        self.hello = hello
        self.roots = [os.path.normpath(root) for root in hello.roots]
        self.watchers: list[Watcher] = []
        """Told of every change to any store, from any thread. They must not block."""
        self._notify = notify
        self._request = _Request()
        self._followed: dict[str | None, _Followed] = {}
        self._lock = threading.Lock()
        """Guards which workspaces are followed. It is never held while one is opened."""

    def call(self, method: str, params: bytes | msgspec.Raw) -> object:
        found = METHODS[method]
        self._request.workspaces = {}
        try:
            with self.service.engine.background.paused():
                return found.handler(self, found.decode(params))
        finally:
            self._request.workspaces = None

    def workspace(self, params: Params, *, will_search: bool = False) -> Workspace:
        """The memory that a request is about, as it is now.

        A request looks at the disk once, however many handlers it passes through. If it
        `will_search`, the model loads while the stores are first read.
        """
        if params.workspace is not None and not _is_folder_path(params.workspace):
            raise InvalidParams("`workspace` must be the absolute path of a folder.")
        root = (
            os.path.normpath(params.workspace) if params.workspace else next(iter(self.roots), None)
        )
        author = Author(self.hello.name, params.session, params.events, params.call_id)
        opened = self._request.workspaces
        if opened and (root, author) in opened:
            return opened[root, author].latest().in_namespace(params.namespace)
        followed = self._follow(root)
        followed.last_asked = time.monotonic()
        if followed.site is None or not followed.site.path_cache.still_hold():
            followed.site = self._locate(root)
        if will_search and not followed.stores and followed.site.settings.enabled:
            self.service.engine.models.start_loading(followed.site.settings.model)
        workspace = self._open(followed, followed.site, author)
        if opened is not None:
            opened[root, author] = workspace
        return workspace.in_namespace(params.namespace)

    def forget_workspaces(self) -> None:
        """For a request that has changed where memory is, and needs to see the result."""
        if self._request.workspaces:
            self._request.workspaces.clear()

    def close(self) -> None:
        self.service.disconnect(self)
        with self._lock:
            self.roots, self._followed = [], {}

    def keep_house(self) -> Iterator[None]:
        """Keep this client's stores open and notice those that appear, one workspace a step."""
        for own in self.roots:
            self._follow(own)
        for root, followed in self._all_followed():
            if root in self.roots or time.monotonic() - followed.last_asked < _FORGET_SECONDS:
                with suppress(Refusal, InvalidParams):
                    self._look_again(root, followed)
            else:
                with self._lock:
                    self._followed.pop(root, None)
            yield

    def hear(self, store: Store, paths: Collection[str], by: object) -> None:
        for watcher in tuple(self.watchers):
            watcher(store, paths)
        for root, followed in self._all_followed():
            if store in followed.stores and paths and by is not self:
                changed = list(paths)[:_MOST_PATHS]
                self._notify("memory/didChange", {"workspace": root, "paths": changed})

    def _follow(self, root: str | None) -> _Followed:
        with self._lock:
            return self._followed.setdefault(root, _Followed(time.monotonic()))

    def _all_followed(self) -> list[tuple[str | None, _Followed]]:
        with self._lock:
            return list(self._followed.items())

    def _look_again(self, root: str | None, followed: _Followed) -> None:
        known = followed.stores
        if followed.site is None or not followed.site.path_cache.is_unchanged():
            followed.site = self._locate(root)
        self._open(followed, followed.site, Author(self.hello.name))
        if known:
            for store in followed.stores - known:
                self.hear(store, list(store.contents.documents), None)

    def _locate(self, root: str | None) -> Site:
        return self.service.engine.locate(root, self.hello.options, self.hello.environment)

    def _open(self, followed: _Followed, site: Site, author: Author) -> Workspace:
        workspace = self.service.engine.workspace(site, author, self)
        followed.stores = {mount.store for mount in workspace}
        return workspace


class Service:
    def __init__(self) -> None:
        self.engine = Engine(private_folder.home(), self._changed)
        self.clients: list[Client] = []
        self._keep_house_after(_SHORTEST_REST)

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

    def close(self) -> None:
        self.engine.close()

    def _changed(self, store: Store, _: Contents, paths: Collection[str], by: object) -> None:
        for client in tuple(self.clients):
            client.hear(store, paths, by)

    def _keep_house_after(self, rest: float) -> None:
        self.engine.background.submit("housekeeping", self._keep_house(rest), delay=rest)

    def _keep_house(self, last_rest: float) -> Iterator[None]:
        """One round, which queues the next. One costly round, as after a start, counts little."""
        spent = 0.0
        began = time.thread_time()
        for _ in self._housekeeping_steps():
            spent += time.thread_time() - began
            yield
            began = time.thread_time()
        rest = min(spent / _HOUSEKEEPING_SHARE, 2 * last_rest, _LONGEST_REST)
        self._keep_house_after(max(rest, _SHORTEST_REST))

    def _housekeeping_steps(self) -> Iterator[None]:
        for client in tuple(self.clients):
            with _logging_failure():
                yield from client.keep_house()
        with _logging_failure():
            self.engine.keep_house()
        yield


@contextmanager
def _logging_failure() -> Iterator[None]:
    try:
        yield
    except Exception:
        logging.getLogger(__name__).exception("Housekeeping failed")


def _is_folder_path(path: str) -> bool:
    return os.path.isabs(path) and "\0" not in path and not os.path.isfile(path)
