"""Which stores a workspace has, where its new notes go, and why. It serves every client."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from hme_ls.dialects.notes.contents import INDEX_NAME
from hme_ls.engine.stores.namespaces import DEFAULT, Namespaces
from hme_ls.model import Dialect, Place, Scope
from hme_ls.settings import Settings
from hme_ls.storage import files, git
from hme_ls.storage.path_cache import PathCache
from hme_ls.storage.state import State

HME_FOLDER = os.path.join(".dsh", "hme")


class Project(NamedTuple):
    workspace: str
    root: str
    why: str
    checkout: git.Checkout | None


class Layout(NamedTuple):
    reasons: dict[Place, str]
    """Every store to mount, project first, and why."""
    facts: dict[Scope, Place]
    """Where one-line facts go."""
    notes: dict[Scope, Place]
    """Where new notes go."""
    namespaces: Namespaces


def find_project(workspace: str, home: str, path_cache: PathCache) -> Project:
    checkout = git.find_checkout(workspace, home, path_cache)
    if checkout is None:
        return Project(workspace, workspace, "the workspace, which is outside git", None)
    for folder in _upwards(workspace, checkout.root):
        if path_cache.is_folder(os.path.join(folder, HME_FOLDER)):
            return Project(workspace, folder, "the nearest folder that holds .dsh/hme", checkout)
    main_root = checkout.main_root(path_cache)
    if main_root is None or main_root in (checkout.root, home):
        return Project(workspace, checkout.root, "the git root", checkout)
    return Project(workspace, main_root, "the main checkout of this worktree", checkout)


def zcode_bucket(folder: str) -> str:
    """The name that ZCode gives a workspace's folder."""
    key = folder.lower() if os.name == "nt" else folder
    slug = re.sub(r"[^a-z0-9._-]+", "-", os.path.basename(folder).lower()).strip("-")[:48]
    return f"{slug or 'project'}-{hashlib.sha256(os.fsencode(key)).hexdigest()[:16]}"


def dsh_home(home: str, environment: Mapping[str, str]) -> str:
    return _absolute(environment.get("DSH_HOME") or ".dsh", home)


def loose_store(path: str, home: str) -> Place | None:
    """The folder named `memory`, with an index, that holds `path`: a store for diagnostics only."""
    for folder in _upwards(path, ""):
        if os.path.basename(folder) == "memory" and INDEX_NAME in files.names(folder):
            checkout = git.find_checkout(folder, home)
            return Place("notes", "project", folder, checkout.root if checkout else folder)
    return None


def lay_out(
    project: Project | None,
    settings: Settings,
    environment: Mapping[str, str],
    state: State,
    path_cache: PathCache,
) -> Layout:
    shared = os.path.join(dsh_home(state.home, environment), "hme")
    namespaces = Namespaces(
        _absolute(settings.memory_dir or ".dsh/memory", state.home), state, path_cache
    )
    layout = Layout({}, {}, {}, namespaces)
    is_layered = bool(settings.memory_dir or settings.default_namespace)
    if project:
        stores = _ProjectStores(project, settings, state.home, layout, path_cache)
        is_layered |= stores.add(shared, environment)

    core = _absolute(settings.user_memory_file or "USER.md", shared)
    facts = Place("hme", "global", shared, None, core, os.path.join(shared, "archive.md"))
    notes = Place("notes", "global", os.path.join(shared, "notes"))
    default = namespaces.place(DEFAULT)
    layout.facts["global"], layout.notes["global"] = facts, default if is_layered else notes
    layout.reasons[facts] = "global facts, in the DSH home"
    layout.reasons[notes] = "global notes, in the DSH home"
    if is_layered or namespaces.exists(DEFAULT):
        layout.reasons[default] = "the layered namespace `default`"
    return layout


class _ProjectStores:
    def __init__(
        self, project: Project, settings: Settings, home: str, layout: Layout, path_cache: PathCache
    ) -> None:
        self._project, self._settings, self._home, self._layout = project, settings, home, layout
        self._probes = path_cache
        self._folders = list(dict.fromkeys([project.workspace, project.root]))

    def add(self, shared: str, environment: Mapping[str, str]) -> bool:
        """Add the project's stores. Returns whether its notes belong in a layered namespace."""
        facts = self._facts(shared)
        own = self._place("notes", os.path.join(facts.root, "notes"))
        namespace, is_layered = self._namespace()
        bucket = self._bucket()
        choices = [
            (self._configured(environment), True, "set by memoryRoot or DSH_HIRAME_MEMORY_ROOT"),
            (own, self._probes.is_folder(own.root), "the project's own notes"),
            (namespace, is_layered, "the project's layered namespace"),
            (bucket, True, "the project's ZCode bucket, since ~/.zcode exists"),
            (own, True, "the project's own notes"),
        ]
        chosen = next(place for place, applies, _ in choices if place and applies)
        self._layout.facts["project"], self._layout.notes["project"] = facts, chosen
        self._layout.reasons[facts] = f"the project's facts; the project is {self._project.why}"
        for place, applies, why in choices:
            if place and applies and (place == chosen or self._probes.is_folder(place.root)):
                self._layout.reasons.setdefault(place, why)
        return is_layered

    def _facts(self, shared: str) -> Place:
        base = self._project.root
        root = os.path.join(base, HME_FOLDER)
        if root == shared or self._probes.are_same(root, shared):
            root = os.path.join(shared, "projects", zcode_bucket(base))

        def file(setting: str, default: str) -> str:
            is_default = os.path.normpath(setting) in (".", os.path.join(HME_FOLDER, default))
            return os.path.join(root, default) if is_default else _absolute(setting, base)

        core = file(self._settings.workspace_memory_file, "MEMORY.md")
        archive = file(self._settings.archive_memory_file, "archive.md")
        return Place("hme", "project", root, self._fence(root), core, archive)

    def _configured(self, environment: Mapping[str, str]) -> Place | None:
        folder = self._settings.memory_root or environment.get("DSH_HIRAME_MEMORY_ROOT")
        if not folder:
            return None
        root = _absolute(folder, self._project.root)
        # There, MEMORY.md is the core, and cannot be an index too.
        return self._place(
            "notes", os.path.join(root, "notes") if root.endswith(os.sep + HME_FOLDER) else root
        )

    def _bucket(self) -> Place | None:
        zcode = os.path.join(self._home, ".zcode")
        if not self._probes.is_folder(zcode):
            return None
        projects = os.path.join(zcode, "cli", "memories", "projects")
        buckets = [os.path.join(projects, zcode_bucket(f), "memory") for f in self._folders]
        return Place("notes", "project", next(filter(self._probes.is_folder, buckets), buckets[-1]))

    def _namespace(self) -> tuple[Place | None, bool]:
        """The current namespace, and whether new notes may go there."""
        settings, namespaces = self._settings, self._layout.namespaces
        if settings.default_namespace:
            return namespaces.place(settings.default_namespace), True
        if not settings.auto_namespace:
            return namespaces.place(DEFAULT), bool(settings.memory_dir)
        with suppress(OSError):
            name = namespaces.automatic(self._folders, is_wanted=bool(settings.memory_dir))
            if name:
                return namespaces.place(name), True
        return None, False

    def _place(self, dialect: Dialect, root: str) -> Place:
        return Place(dialect, "project", root, self._fence(root))

    def _fence(self, path: str) -> str | None:
        """The project, if `path` is in it: what a repository brings is not trusted."""
        root = self._project.root
        return root if root != self._home and path.startswith(os.path.join(root, "")) else None


def _absolute(path: str, base: str) -> str:
    return os.path.normpath(os.path.join(base, os.path.expanduser(path)))


def _upwards(folder: str, last: str) -> Iterator[str]:
    while True:
        yield folder
        parent = os.path.dirname(folder)
        if folder in (last, parent):
            return
        folder = parent
