"""Finding out where a folder's memory is: its project, that project's settings, and its stores."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from hme_ls.engine.stores.discovery import Layout, lay_out
from hme_ls.engine.stores.identity import upgrade
from hme_ls.engine.stores.identity.identity import Identity, former_place, shared_key
from hme_ls.engine.stores.identity.marks import plant_token
from hme_ls.engine.stores.identity.project_settings import tables_for
from hme_ls.engine.stores.identity.recognition import has_left, main_checkout, recognise
from hme_ls.engine.stores.identity.records import RecordFile, Records
from hme_ls.engine.stores.namespaces import Namespaces
from hme_ls.engine.stores.project import Project, find_project
from hme_ls.engine.stores.sources.in_repository import MemoryFolders
from hme_ls.engine.stores.sources.surroundings import Surroundings, absolute
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.model import Place
from hme_ls.settings import Config, Settings, parse_config, unknown_keys
from hme_ls.storage import files
from hme_ls.storage.path_cache import PathCache
from hme_ls.storage.state import State

Result = TypeVar("Result")


class Request(NamedTuple):
    """A client's folder, with the settings and environment of its connection."""

    root: str | None
    options: Mapping[str, Any]
    environment: Mapping[str, str]


@dataclass
class Site:
    """Where a folder's memory is, for one client. It holds for as long as its `path_cache` does."""

    locator: "Locator"
    request: Request
    path_cache: PathCache
    project: Project | None
    id: str
    """Names the project's state folder."""
    settings: Settings
    layout: Layout
    notices: tuple[str, ...]
    config_fault: tuple[str, str] | None
    former: dict[Place, list[Place]] = field(default_factory=dict)
    """For a store, earlier ones whose history belongs with it."""
    lacks_token: str | None = None
    """The id of the project's record, while that has no token."""
    unclaimed: set[Place] = field(default_factory=set)
    """The stores that a write would tie to the project."""
    _keys: dict[Place, str] = field(default_factory=dict)

    def keyed(self, place: Place) -> Place:
        """The place with its key, for a store that is not in the layout."""
        if not place.key and place not in self._keys:
            self._keys[place] = self.locator.key(self.project, place)
        return place if place.key else replace(place, key=self._keys[place])

    def claim(self, places: Collection[Place]) -> None:
        """Note that the project has written to these stores. A read never ties it to one."""
        if self.project is None or all(place.scope == "global" for place in places):
            return
        if self.lacks_token or not self.unclaimed.isdisjoint(places):
            self.ensure_token()
            self.unclaimed = self.unclaimed.difference(places)
            self.locator.locate(self.request, written=places)
            self.locator.records.keep_copy()

    def ensure_token(self) -> None:
        """The token goes straight on record, as the first write may change the other marks.

        In a container, for one, it copies the project's folder out of the image.
        """
        project, id, self.lacks_token = self.project, self.lacks_token, None

        def plant(records: Records) -> None:
            record = records.projects.get(id or "")
            if project and record and not record.marks.token:
                record.marks = replace(record.marks, token=plant_token(project))

        if id:
            with suppress(Refusal):  # With a read-only home, a later write does it.
                self.locator.records.update_or_refuse(plant)

    def others(self) -> Iterator["Site"]:
        """The sites of all other projects that are still where they were last seen."""
        for root in self.locator.known_roots():
            with suppress(InvalidParams):
                site = self.locator.locate(self.request._replace(root=root))
                if site.id != self.id:
                    yield site


class Locator:
    """One for a process. Any thread may use it."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.records = RecordFile(state, partial(upgrade.first_records, state))
        self.memory_folders = MemoryFolders()
        self._config = "", Config()

    def locate(self, request: Request, written: Collection[Place] = ()) -> Site:
        site = self.records.update(partial(self._locate, request, written))
        if os.path.exists(self.records.path) and not self.records.fault:
            upgrade.discard_old_files(self.state)
        return site

    def key(self, project: Project | None, place: Place) -> str:
        if project is None:
            return self.records.update(lambda records: shared_key(records, place, self.state))
        return self.records.update(self.as_project(project, lambda identity: identity.key(place)))

    def as_project(
        self, project: Project, change: Callable[[Identity], Result]
    ) -> Callable[[Records], Result]:
        """Turn a change to one project's identity into a change to the records."""
        return lambda records: change(self._identity(records, project))

    def known_roots(self) -> list[str]:
        def roots(records: Records) -> list[str]:
            present = (r for r in records.projects.values() if not has_left(r, self.state))
            return [self.state.absolute(record.location) for record in present]

        return self.records.update(roots)

    def _identity(self, records: Records, project: Project) -> Identity:
        id, moved_from = recognise(records, project, self.state)
        return Identity(records, id, project, self.state, moved_from)

    def _locate(self, request: Request, written: Collection[Place], records: Records) -> Site:
        state, path_cache = self.state, PathCache()
        path_cache.depend_on(self.records.path)
        config, config_fault = self._read_config(path_cache)
        notices = [*config.notices, *unknown_keys(request.options)]
        if self.records.fault:
            notices.append(f"{self.records.path} is unusable, as {self.records.fault}. Repair it.")
        project, identity, tables = None, None, list[Mapping[str, Any]]()
        if request.root:
            seen = partial(main_checkout, records, state=state)
            project = find_project(request.root, state.home, path_cache, seen)
            path_cache.depend_on(project.root)  # Another folder may take its place at any time.
            identity = self._identity(records, project)
            tables, unapplied = tables_for(identity, config.projects)
            notices += unapplied

        settings = config.settings([*tables, request.options])
        layout = self._lay_out(request, settings, path_cache, records, identity)
        site = Site(
            locator=self,
            request=request,
            path_cache=path_cache,
            project=project,
            id=identity.id if identity else "global",
            settings=settings,
            layout=layout,
            notices=tuple(notices),
            config_fault=config_fault,
        )
        if identity:
            self._tie(site, identity, written)
        return site

    def _lay_out(
        self,
        request: Request,
        settings: Settings,
        path_cache: PathCache,
        records: Records,
        identity: Identity | None,
    ) -> Layout:
        layered_root = absolute(settings.memory_dir or ".dsh/memory", self.state.home)
        surroundings = Surroundings(
            state=self.state,
            settings=settings,
            environment=request.environment,
            path_cache=path_cache,
            namespaces=Namespaces(layered_root, path_cache),
            known_identity=identity,
            folders_named_memory=self.memory_folders.under,
        )
        key = identity.key if identity else partial(shared_key, records, state=self.state)
        return lay_out(surroundings, key)

    def _tie(self, site: Site, identity: Identity, written: Collection[Place]) -> None:
        """Record what the writes have claimed, and work out what a later write would."""
        record, layout = identity.record, site.layout
        for place, name in layout.claims.items():
            if name not in record.names_claimed:
                if place in written:
                    record.names_claimed.append(name)
                else:
                    site.unclaimed.add(place)
        notes = layout.notes["project"]
        if notes.fence is None and not os.path.isdir(notes.root):
            site.unclaimed.add(notes)
        if not record.marks.token and identity.project.root != self.state.home:
            site.lacks_token = identity.record_id
        if record.worktrees and (checkout := identity.project.checkout):
            site.path_cache.depend_on(os.path.join(checkout.common_folder, "worktrees"))
        for place in layout.reasons:
            if keys := identity.former_keys(place):
                site.former[place] = [former_place(place, key, self.state) for key in keys]

    def _read_config(self, path_cache: PathCache) -> tuple[Config, tuple[str, str] | None]:
        path = self.state.path("config.toml")
        try:
            text = path_cache.text(path)
            if text != self._config[0]:
                self._config = text, parse_config(text)
        except (files.Unreadable, ValueError, RecursionError) as error:
            # While someone is editing it, the last settings that made sense are the best guess.
            return self._config[1], (path, str(error))
        return self._config[1], None
