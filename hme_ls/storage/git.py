"""What we need from git, read from its files: running it would run a repository's config."""

import contextlib
import os
from typing import NamedTuple

from hme_ls.storage import files
from hme_ls.storage.path_cache import PathCache

_EXCLUDED = (f"{files.OWN_PREFIX}*", "archive.meta.json")


class Checkout(NamedTuple):
    root: str
    git_folder: str
    common_folder: str
    """The git folder that linked worktrees share."""

    @property
    def main_root(self) -> str:
        """The main checkout, which is `root` itself unless this is a linked worktree."""
        folder, name = os.path.split(self.common_folder)
        return folder if self.common_folder != self.git_folder and name == ".git" else self.root

    def branch(self, path_cache: PathCache) -> str:
        head = _text(path_cache, self.git_folder, "HEAD")
        _, found, branch = head.partition("ref: refs/heads/")
        return branch if found else ""


def find_checkout(folder: str, home: str, path_cache: PathCache | None = None) -> Checkout | None:
    """The checkout that holds `folder`. The home folder never counts as one."""
    path_cache = path_cache or PathCache()
    while folder != home:
        marker = os.path.join(folder, ".git")
        if path_cache.exists(marker):
            return _checkout(folder, marker, path_cache)
        folder, name = os.path.split(folder)
        if not name:
            break
    return None


def exclude_own_files(folder: str, home: str) -> None:
    """Keep our lock and usage counts out of `git status`, without adding a file to the project."""
    checkout = find_checkout(os.path.realpath(folder), os.path.realpath(home))
    if checkout is None or not os.path.isdir(os.path.join(checkout.common_folder, "objects")):
        return
    path = os.path.join(checkout.common_folder, "info", "exclude")
    with contextlib.suppress(OSError, files.Unreadable):
        old = files.read(path, checkout.common_folder)
        missing = [rule for rule in _EXCLUDED if not old or rule not in old.text.splitlines()]
        if missing:
            files.make_folder(os.path.dirname(path))
            with open(path, "a", encoding="utf-8", newline="\n") as file:
                file.write("\n".join(["", "# hme-ls", *missing, ""]))


def _checkout(root: str, marker: str, path_cache: PathCache) -> Checkout:
    if os.path.isfile(marker):
        git_folder = _path(root, _text(path_cache, marker).removeprefix("gitdir:").strip())
        # A `.git` file can name any folder. Believe it only if a repository lists this worktree.
        common, listing = os.path.split(os.path.dirname(git_folder))
        backlink = _path(git_folder, _text(path_cache, git_folder, "gitdir"))
        if listing == "worktrees" and backlink == os.path.join(os.path.realpath(root), ".git"):
            return Checkout(root, git_folder, common)
        if _is_submodule(os.path.realpath(root), git_folder):
            return Checkout(root, git_folder, git_folder)
    return Checkout(root, marker, marker)


def _is_submodule(root: str, git_folder: str) -> bool:
    parent, found, _ = git_folder.partition(os.path.join(os.sep + ".git", "modules", ""))
    return bool(found) and root.startswith(parent + os.sep)


def _path(base: str, path: str) -> str:
    return os.path.realpath(os.path.join(base, path))


def _text(path_cache: PathCache, *parts: str) -> str:
    with contextlib.suppress(files.Unreadable):
        return path_cache.text(os.path.join(*parts)).strip()
    return ""
