"""What belongs to one project: its stores' keys, and what other tools have named after it."""

import os
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from hme_ls.engine.stores.identity.recognition import has_left
from hme_ls.engine.stores.identity.records import Keys, ProjectRecord, Records, path_key, unused
from hme_ls.engine.stores.project import Project, is_within
from hme_ls.model import Dialect, Place
from hme_ls.real_paths import real_path
from hme_ls.storage.state import State


def shared_key(records: Records, place: Place, state: State) -> str:
    """The key of a store outside the project at hand. It may lie in another one."""
    slot = f"{place.dialect}:{state.relative(place.root)}"
    if slot not in records.stores:
        if key := _key_in_a_project(records, place, state):
            return key
        records.stores[slot] = unused(path_key(place), records.keys())
    return records.stores[slot]


def _key_in_a_project(records: Records, place: Place, state: State) -> str | None:
    path = state.relative(place.root)
    for record in records.projects.values():
        inner = path.removeprefix(f"{record.location}/")
        key = record.stores.get(f"{place.dialect}:{inner}")
        if inner != path and key and not has_left(record, state):
            return key
    return None


class Identity:
    """A project's view of the records, which it adds to. Use it inside `RecordFile.update`."""

    def __init__(
        self, records: Records, id: str, project: Project, state: State, moved_from: str | None
    ) -> None:
        self.records, self.project, self.moved_from = records, project, moved_from
        self.record_id, self.record = id, records.projects[id]
        self._state = state
        ids = [*(other for other in self.record.adopted if other in records.projects), id]
        self.id = ids[0]
        """Names the project's state folder."""
        self.own = [records.projects[own] for own in ids]
        """Its record, after those of the stranded projects that it has adopted."""
        self.others = {key: other for key, other in records.projects.items() if key not in ids}

    # Keys.

    def key(self, place: Place) -> str:
        """The key of a store, which is made at first sight and then kept."""
        found = self._slot(place)
        if found is None:
            return shared_key(self.records, place, self._state)
        worktree, slot = found
        for record in self.own:
            if key := _keys(record, worktree).get(slot):
                return key
        key = (
            self.records.stores.pop(f"{place.dialect}:{self._state.relative(place.root)}", None)
            or _key_in_a_project(self.records, place, self._state)
            or unused(path_key(place), self.records.keys())
        )
        table = self.record.worktrees.setdefault(worktree, {}) if worktree else self.record.stores
        table[slot] = key
        return key

    def former_keys(self, place: Place) -> list[str]:
        """The keys of the same store in removed worktrees, and its own before an adoption."""
        found = self._slot(place)
        if found is None:
            return []
        tables = []
        for record in self.own:
            tables += [keys for name, keys in record.worktrees.items() if self._is_removed(name)]
            tables.append(_keys(record, found[0]))
        keys = (table.get(found[1]) for table in tables)
        return [key for key in dict.fromkeys(keys) if key and key != place.key]

    def known_folders(self, dialect: Dialect) -> Iterator[tuple[str, str]]:
        """The folder and key of each store that the project has had in it."""
        for slot, key in self.record.stores.items():
            kind, _, inner = slot.partition(":")
            if kind == dialect:
                yield os.path.normpath(os.path.join(self.project.root, inner)), key

    def _slot(self, place: Place) -> tuple[str, str] | None:
        """The worktree and the name under which a store in the project is filed."""
        if place.fence is None:
            return None
        project, checkout = self.project, self.project.checkout
        real, root = real_path(place.root), real_path(project.root)
        worktree = ""
        if checkout and checkout.worktree_name and is_within(place.root, checkout.root):
            worktree = checkout.worktree_name
            root = root if project.root != project.main_root else real_path(checkout.root)
        if not is_within(real, root):
            return None
        return worktree, f"{place.dialect}:{os.path.relpath(real, root).replace(os.sep, '/')}"

    def _is_removed(self, worktree: str) -> bool:
        checkout = self.project.checkout
        return checkout is None or not checkout.has_worktree(worktree)

    # Folders that are named after a path.

    def named_folders(self, kind: str, name: Callable[[str], Iterable[str]]) -> list[str]:
        """The project's existing folders of a kind: those for its paths now, then earlier ones.

        `name` gives the folders that a tool would use for a path. One that an earlier project at
        that path had stays with that project.
        """
        state, found = self._state, []
        paths = [(self.record, path) for path in self.project.folders]
        for record, path in [*paths, *self.paths_just_left()]:
            for folder in name(path):
                if os.path.isdir(folder) and not self._is_anothers(kind, folder):
                    found.append(folder)
                    if os.path.isdir(self.project.root) and not self._has(kind, folder):
                        known = record.named_folders.setdefault(kind, {})
                        known[state.relative(folder)] = state.relative(path)
        for record in self.own:
            for relative, relative_path in record.named_folders.get(kind, {}).items():
                folder, path = state.absolute(relative), state.absolute(relative_path)
                # A subfolder's own memory is for workspaces in that subfolder.
                is_of_subfolder = self._holds(record, relative_path) and folder in name(path)
                if os.path.isdir(folder) and not is_of_subfolder:
                    found.append(folder)
        return found

    def paths_just_left(self) -> Iterator[tuple[ProjectRecord, str]]:
        """Earlier paths whose folders may not be on record: before this move, or an adoption."""
        if self.moved_from:
            yield self.record, self.moved_from
        for record in self.own[:-1]:
            if not os.path.isdir(path := self._state.absolute(record.location)):
                yield record, path

    def _has(self, kind: str, folder: str) -> bool:
        relative = self._state.relative(folder)
        return any(relative in record.named_folders.get(kind, {}) for record in self.own)

    def _is_anothers(self, kind: str, folder: str) -> bool:
        """Whether the folder was named after a path while another project was there."""
        if self._has(kind, folder):
            return False
        relative = self._state.relative(folder)
        paths = ((r, r.named_folders.get(kind, {}).get(relative)) for r in self.others.values())
        return any(path and not self._holds(record, path) for record, path in paths)

    def _holds(self, record: ProjectRecord, path: str) -> bool:
        return f"{path}/".startswith(f"{record.location}/") and not has_left(record, self._state)

    def predecessors(self) -> Iterator[ProjectRecord]:
        """The other projects that have been where this one is."""
        for other in self.others.values():
            if self.record.location in (other.location, *other.earlier_locations):
                yield other


def former_place(place: Place, key: str, state: State) -> Place:
    """A store of which only its state is left. Its root is a folder that is never made."""
    root = state.path("stores", key, "gone")

    def moved(path: str) -> str:
        return os.path.join(root, os.path.basename(path)) if path else ""

    paths = {"core": moved(place.core), "archive": moved(place.archive), "index": ""}
    return replace(place, root=root, fence=None, key=key, **paths)


def _keys(record: ProjectRecord, worktree: str) -> Keys:
    return record.worktrees.get(worktree, {}) if worktree else record.stores
