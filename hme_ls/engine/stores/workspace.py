"""A workspace's memory at one moment: its settings, and the contents of each of its stores."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from hme_ls.background import Background
from hme_ls.dialects.contents import TAG_LENGTH, Contents
from hme_ls.dialects.parsed_files import remembered
from hme_ls.embedding.models import Models
from hme_ls.engine.codebase.tracker import Trackers
from hme_ls.engine.stores.discovery import Layout
from hme_ls.engine.stores.indexing import Indexer
from hme_ls.engine.stores.project import Project
from hme_ls.engine.stores.site import Site
from hme_ls.errors import InvalidParams, NoProject, Refusal
from hme_ls.model import Author, Entry, Gauge, Place, Scope
from hme_ls.settings import Settings
from hme_ls.storage.state import State
from hme_ls.storage.store import Store
from hme_ls.text.document import Document


class Mount(NamedTuple):
    """A store as a workspace sees it. `contents` stays as it is while the store moves on."""

    store: Store
    contents: Contents
    indexer: Indexer
    why: str

    @property
    def place(self) -> Place:
        return self.store.place


@dataclass(frozen=True)
class Workspace:
    site: Site
    layout: Layout
    """The site's, unless this is the view from a namespace."""
    state: State
    background: Background
    models: Models
    trackers: Trackers
    clock: Callable[[], float]
    now: float
    last_purge: bytes
    """The last one before the stores were read. Writing derived data needs it."""
    open_store: Callable[[Place, str], Mount]
    author: Author
    mounts: Mapping[str, Mount]
    """By tag, project stores first."""
    unsaved: frozenset[str] = frozenset()
    """Files that the client is editing. A change to one would discard what it has typed."""
    client: object = None
    """Passed on to listeners, so that a client can tell its own changes from others'."""

    def __iter__(self) -> Iterator[Mount]:
        return iter(self.mounts.values())

    @property
    def project(self) -> Project | None:
        return self.site.project

    @property
    def settings(self) -> Settings:
        return self.site.settings

    @property
    def notices(self) -> tuple[str, ...]:
        """What is wrong with the settings without stopping us."""
        return self.site.notices

    @property
    def config_fault(self) -> tuple[str, str] | None:
        """The path of config.toml and the cause, while it cannot be used."""
        return self.site.config_fault

    @property
    def nearest_scope(self) -> Scope:
        return "project" if self.project else "global"

    @property
    def state_folder(self) -> str:
        """Holds what we keep about the project as a whole. It may not exist yet."""
        return self.state.project_folder(self.site.id)

    def entries(self) -> Iterator[Entry]:
        """Every entry, by store, then by file and line."""
        for mount in self:
            by_file = mount.contents.by_file
            for path in sorted(by_file):
                yield from by_file[path]

    def get(self, id: str) -> Entry | None:
        mount = self.mounts.get(id[:TAG_LENGTH])
        return mount.contents.entries.get(id) if mount else None

    def mount_of(self, entry: Entry) -> Mount:
        return self.mounts[entry.id[:TAG_LENGTH]]

    def mount_at(self, place: Place) -> Mount:
        """The mount of a place, or of another spelling of it."""
        same = (mount for mount in self if mount.place == place)
        mount = next(same, None) or self.mounts.get(self.open_store(place, "").contents.tag)
        if mount is None:
            raise InvalidParams("A `namespace` holds notes. Leave it out for a one-line fact.")
        return mount

    def owner(self, path: str) -> Mount | None:
        """The store that a file belongs to, or would if it existed."""
        owners = [mount for mount in self if mount.contents.owns(path)]
        return max(owners, key=lambda mount: path in mount.contents.fixed_files, default=None)

    def facts(self, scope: Scope) -> Mount:
        """The store that takes one-line facts."""
        return self._home(self.layout.facts, scope)

    def notes(self, scope: Scope) -> Mount:
        """The store that takes new notes."""
        return self._home(self.layout.notes, scope)

    def loaded_by(self, host: str) -> set[str]:
        """The folders of the mounted stores whose index that agent loads by itself."""
        return {place.root for place, loader in self.layout.hosts.items() if loader == host}

    def former_places(self, place: Place) -> list[Place]:
        """Stores that are gone, and whose history belongs with this one's: a removed worktree's."""
        return self.site.former.get(place, [])

    def claim(self, places: Collection[Place]) -> None:
        """Call this after a write: it ties these stores, and a new token, to the project."""
        self.site.claim(places)

    def gauges(self, entry: Entry | None = None) -> list[Gauge]:
        """How full each capped file is: all of them, or those of an entry's store."""
        mounts = [self.mount_of(entry)] if entry else self
        return [gauge for mount in mounts for gauge in gauges(mount.contents, self.settings)]

    def faults(self) -> dict[str, str]:
        """Every file that cannot be read, and why."""
        for mount in self:
            mount.store.usage.refresh()
        return self.known_faults()

    def known_faults(self) -> dict[str, str]:
        """The same, without a look at usage files that nothing has needed."""
        faults = dict([self.config_fault] if self.config_fault else [])
        for mount in self:
            faults |= mount.contents.faults | mount.store.usage.faults
        return faults

    def including(self, place: Place, why: str) -> Self:
        mount = self.open_store(place, why)
        if mount.contents.tag in self.mounts:
            return self
        mounts = sorted([*self, mount], key=lambda mount: mount.place.scope == "global")
        return replace(self, mounts={mount.contents.tag: mount for mount in mounts})

    def among(self, other: "Workspace") -> Self:
        """This view, narrowed to the stores that `other` has."""
        return replace(self, mounts={tag: self.mounts[tag] for tag in other.mounts})

    def in_namespace(self, name: str | None) -> Self:
        """The view from one layered namespace: notes come from there and go there."""
        if not name or not self.settings.enabled:
            return self
        place = self.site.keyed(self.layout.namespaces.place(name))
        mounts = {tag: m for tag, m in self.mounts.items() if m.place.scope == "global"}
        # `default` means global scope, which is the layered root only for those who use it.
        place = self.layout.notes["global"] if place.scope == "global" else place
        layout = self.layout._replace(notes={**self.layout.notes, "project": place})
        return replace(self, mounts=mounts, layout=layout).including(place, "asked for by name")

    def with_all_namespaces(self) -> Self:
        if not self.settings.enabled:
            return self
        workspace, namespaces = self, self.layout.namespaces
        for name in namespaces.all():
            workspace = workspace.including(namespaces.place(name), "another namespace")
        return workspace

    def with_all_projects(self, *, switched_off: bool = False) -> Self:
        """With the stores of every other project that is still where it was last seen.

        Those whose memory is `switched_off` are left out, unless they are asked for.
        """
        if not self.settings.enabled:
            return self
        workspace = self
        for site in self.site.others():
            if site.project and (site.settings.enabled or switched_off):
                for place in site.layout.reasons:
                    workspace = workspace.including(place, f"of the project {site.project.root}")
        return workspace

    def with_buffers(self, buffers: Mapping[str, str]) -> Self:
        """The view with unsaved texts in place of their files. It is only for reading."""
        mounts = dict(self.mounts)
        for path, text in buffers.items():
            owner = self.owner(path)
            saved = owner.contents.documents.get(path) if owner else None
            document = Document.of(path, text, self.now)
            if owner and (saved is None or saved.text != document.text):
                tag = owner.contents.tag
                if mounts[tag] is owner:
                    mounts[tag] = owner._replace(contents=owner.contents.draft(self.now))
                mounts[tag].contents.load(path, document)
        return replace(self, mounts=mounts)

    def refreshed(self, *paths: str, thorough: bool = False) -> Self:
        """The same stores as they are now. `paths` are checked even in a large store."""
        for mount in self:
            mount.store.refresh(paths, thorough=thorough)
        return self.latest()

    def latest(self) -> Self:
        """The same stores as last seen, which takes neither a lock nor a look at the disk."""
        mounts = {tag: m._replace(contents=m.store.contents) for tag, m in self.mounts.items()}
        return replace(self, mounts=mounts, now=self.clock())

    def guarding(self, unsaved: Iterable[str]) -> Self:
        return replace(self, unsaved=frozenset(unsaved))

    def check_saved(self, paths: Iterable[str]) -> None:
        for path in sorted(self.unsaved.intersection(paths)):
            raise Refusal("unsaved", f"{path} has unsaved changes. Save it first.", path=path)

    def by(self, author: Author) -> Self:
        return replace(self, author=author)

    def _home(self, places: Mapping[Scope, Place], scope: Scope) -> Mount:
        if scope not in places:
            raise NoProject
        return self.mount_at(places[scope])


@remembered
def gauges(contents: Contents, settings: Settings) -> list[Gauge]:
    return contents.gauges(settings)
