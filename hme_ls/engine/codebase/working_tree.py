"""The files that a project has now, tracked or not, without its ignored folders.

Paths are relative to the project, with forward slashes. A folder's path ends with one.
"""

import os
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from hme_ls.storage import files

if TYPE_CHECKING:
    from dulwich.ignore import IgnoreFilterManager

MOST_PATHS = 300_000
_NEVER_LISTED = {".git", ".hg", ".svn", ".dsh", ".hme-ls"}
_GENERATED = {
    *("node_modules", "vendor", "venv", ".venv", "site-packages", "__pycache__", ".tox"),
    *("build", "dist", "out", "target", "coverage", "tmp", ".cache", ".next", ".mypy_cache"),
}
"""Folders that are left out unless git tracks them, even if no rule ignores them."""
_FOLDERS_IN_A_STEP = 100


class _Folder(NamedTuple):
    stamp: files.Stamp
    paths: frozenset[str] = frozenset()
    subfolders: tuple[str, ...] = ()
    """Those that are listed too."""
    closed: frozenset[str] = frozenset()
    """Symbolic links and other repositories, which we never look into."""


class WorkingTree:
    """One thread calls `update`. Any may ask."""

    def __init__(self, root: str, exclude_file: str | None) -> None:
        self.root = root
        self._prefix = os.path.join(root, "")
        self._exclude_file = exclude_file
        self._folders: dict[str, _Folder] = {}
        self._closed: tuple[str, ...] = ()
        self._answers: dict[str, bool] = {}
        """Those of `has` that no listing shows. A file may come and go between two listings."""
        self._rules: IgnoreFilterManager | None = None
        self._rule_stamps = {exclude_file: files.stamp(exclude_file)} if exclude_file else {}

    def absolute(self, path: str) -> str:
        return self._prefix + path.rstrip("/").replace("/", os.sep)

    def relative(self, path: str) -> str | None:
        """None for a path outside the project."""
        inner = os.path.join(path, "").removeprefix(self._prefix)
        return None if os.path.isabs(inner) else inner.replace(os.sep, "/").rstrip("/")

    def paths(self) -> Iterator[str]:
        for folder in list(self._folders.values()):
            yield from folder.paths

    def children(self, folder: str) -> frozenset[str]:
        return self._folders.get(folder, _Folder(None)).paths

    def has(self, path: str) -> bool:
        """Asks the disk, so it is never behind. What we may not look at counts as there."""
        is_there = self.is_closed(path) or os.path.lexists(self.absolute(path))
        folder = path[: path.rfind("/", 0, -1) + 1]
        if is_there != (path in self.children(folder)):
            self._answers[path] = is_there
        return is_there

    def is_closed(self, path: str) -> bool:
        """Whether a path leads through a symbolic link, or into another repository."""
        return f"{path}/".startswith(self._closed)

    def is_ignored(self, path: str) -> bool:
        with suppress(OSError, ValueError):
            return bool(self._ignore_rules().is_ignored(path))
        return False

    def update(self, is_tracked: Callable[[str], bool]) -> Generator[None, None, set[str]]:
        """List again each folder that has changed, and return the paths that came or went."""
        changed: set[str] = set()
        are_rules_new = not files.are_unchanged(self._rule_stamps)
        if are_rules_new:
            self._rule_stamps = {path: files.stamp(path) for path in self._rule_stamps}
            self._rules = None
            changed.add(".gitignore")
        folders: dict[str, _Folder] = {}
        waiting, size = [""], 0
        while waiting and size < MOST_PATHS:
            path = waiting.pop()
            old = folder = self._folders.get(path, _Folder(files.STALE))
            stamp = files.stamp(self._prefix + path)
            if are_rules_new or stamp != old.stamp:
                folder = self._list(path, stamp, is_tracked)
                changed |= folder.paths ^ old.paths
            folders[path] = folder
            waiting += folder.subfolders
            size += len(folder.paths)
            if folder is not old or not len(folders) % _FOLDERS_IN_A_STEP:
                yield
        for path in self._folders.keys() - folders.keys():
            changed |= self._folders[path].paths
        self._folders = folders
        self._closed = tuple(f"{path}/" for folder in folders.values() for path in folder.closed)
        answers, self._answers = self._answers, {}
        return changed | {path for path, old in answers.copy().items() if self.has(path) != old}

    def _list(self, folder: str, stamp: files.Stamp, is_tracked: Callable[[str], bool]) -> _Folder:
        paths, subfolders, closed = set(), [], set()
        with suppress(OSError), os.scandir(self._prefix + folder) as found:
            for item in found:
                name, path = item.name, folder + item.name
                if name == ".gitignore" and item.path not in self._rule_stamps:
                    self._rule_stamps[item.path] = files.stamp(item.path)
                    self._rules = None
                if name in _NEVER_LISTED or not name.isprintable():
                    continue
                if not item.is_dir(follow_symlinks=False):
                    paths.add(path)
                    if item.is_symlink():
                        closed.add(path)
                elif not is_tracked(f"{path}/") and os.path.lexists(f"{item.path}/.git"):
                    closed.add(path)
                else:
                    subfolders.append(f"{path}/")
        wanted = [path for path in subfolders if is_tracked(path) or not self._is_generated(path)]
        stamp = stamp if files.is_settled(stamp) else files.STALE
        return _Folder(stamp, frozenset(paths.union(wanted)), tuple(wanted), frozenset(closed))

    def _is_generated(self, folder: str) -> bool:
        return folder.split("/")[-2] in _GENERATED or self.is_ignored(folder)

    def _ignore_rules(self) -> "IgnoreFilterManager":
        from dulwich.ignore import IgnoreFilter, IgnoreFilterManager

        if (rules := self._rules) is None:
            exclude = self._exclude_file
            shared = (
                [IgnoreFilter.from_path(exclude)] if exclude and os.path.isfile(exclude) else []
            )
            rules = self._rules = IgnoreFilterManager(self.root, shared, ignorecase=False)
        return rules
