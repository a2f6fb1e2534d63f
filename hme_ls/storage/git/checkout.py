"""Which repository a folder is in: its git folders, its main checkout and its branch."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from hme_ls.real_paths import real_path
from hme_ls.storage import files
from hme_ls.storage.git import reftable
from hme_ls.storage.path_cache import PathCache

if TYPE_CHECKING:
    from dulwich.config import ConfigFile

_EXCLUDED = (f"{files.OWN_PREFIX}*", "archive.meta.json")
_BRANCH_PREFIX = "ref: refs/heads/"


class Checkout(NamedTuple):
    root: str
    git_folder: str
    common_folder: str
    """The git folder that linked worktrees share."""

    @property
    def worktree_name(self) -> str:
        """Git's own name for a linked worktree. Empty for a main checkout."""
        return "" if self.git_folder == self.common_folder else os.path.basename(self.git_folder)

    @property
    def head_files(self) -> list[str]:
        """After a commit, a reset or a switch of branch, one of these files has a new stamp."""
        names = ("HEAD", "index", os.path.join("logs", "HEAD"), reftable.TABLE_LIST)
        return [os.path.join(self.git_folder, name) for name in names]

    def main_root(self, path_cache: PathCache) -> str | None:
        """The main checkout. None if the repository is bare, or does not say where that is."""
        if not self.worktree_name:
            return self.root
        parent, name = os.path.split(self.common_folder)
        if name == ".git" or _named_git_folder(parent, path_cache) == self.common_folder:
            return parent
        with suppress(KeyError, OSError, ValueError):
            root = _real(self.common_folder, os.fsdecode(self.config().get("core", "worktree")))
            if _named_git_folder(root, path_cache) == self.common_folder:
                return root
        return None

    def has_worktree(self, name: str) -> bool:
        """False once a linked worktree has been removed, with git's knowledge or without."""
        listing = os.path.join(self.common_folder, "worktrees", name)
        backlink = _text(PathCache(), listing, "gitdir")
        return bool(backlink) and os.path.exists(os.path.join(listing, backlink))

    def has_objects(self) -> bool:
        """False for a repository with no commit, unless files have been staged in it."""
        objects = os.path.join(self.common_folder, "objects")
        with suppress(OSError):
            loose = set(files.names(objects)) - {"info", "pack"}
            is_borrowing = os.path.exists(os.path.join(objects, "info", "alternates"))
            return bool(loose or is_borrowing or files.names(os.path.join(objects, "pack")))
        return False

    def branch(self, path_cache: PathCache | None = None) -> str:
        """Empty if HEAD is detached or cannot be read."""
        path_cache = path_cache or PathCache()
        head = _text(path_cache, self.git_folder, "HEAD")
        if head == reftable.STAND_IN_HEAD:
            path_cache.depend_on(os.path.join(self.git_folder, reftable.TABLE_LIST))
            head = reftable.read_ref(self.git_folder, "HEAD") or ""
        return head.removeprefix(_BRANCH_PREFIX) if head.startswith(_BRANCH_PREFIX) else ""

    def config(self) -> "ConfigFile":
        """The repository's own config, without the files that it includes.

        Raises OSError or ValueError.
        """
        from dulwich.config import ConfigFile

        path = os.path.join(self.common_folder, "config")
        if not os.path.isfile(path):
            raise FileNotFoundError(path)
        return ConfigFile.from_path(path, expand_includes=False)


def find_checkout(folder: str, home: str, path_cache: PathCache | None = None) -> Checkout | None:
    """The checkout that holds `folder`. The home folder never counts as one."""
    path_cache = path_cache or PathCache()
    while folder != home:
        if path_cache.exists(os.path.join(folder, ".git")):
            return _checkout(folder, path_cache)
        folder, name = os.path.split(folder)
        if not name:
            break
    return None


def exclude_own_files(folder: str, home: str) -> None:
    """Keep our lock and usage counts out of `git status`, without adding a file to the project."""
    checkout = find_checkout(real_path(folder), real_path(home))
    if checkout and os.path.isdir(os.path.join(checkout.common_folder, "objects")):
        with suppress(OSError, files.Unreadable):
            add_info_lines(checkout, "exclude", _EXCLUDED)


def add_info_lines(checkout: Checkout, name: str, lines: Iterable[str]) -> None:
    """Append to `.git/info/<name>` the lines that it lacks. Raises OSError or `Unreadable`."""
    path = os.path.join(checkout.common_folder, "info", name)
    old = files.read(path, checkout.common_folder)
    present = old.text.splitlines() if old else []
    if missing := [line for line in lines if line not in present]:
        files.make_folder(os.path.dirname(path))
        with open(path, "a", encoding="utf-8", newline="\n") as file:
            file.write("\n".join(["", "# hme-ls", *missing, ""]))


def _checkout(root: str, path_cache: PathCache) -> Checkout:
    """A `.git` file can name any folder, so one that names another checkout's is not believed."""
    real_root = real_path(root)
    if git_folder := _named_git_folder(root, path_cache):
        common, listing = os.path.split(os.path.dirname(git_folder))
        if backlink := _text(path_cache, git_folder, "gitdir"):
            is_listed = _real(git_folder, backlink) == os.path.join(real_root, ".git")
            if listing == "worktrees" and is_listed:
                return Checkout(root, git_folder, common)
        elif not _belongs_elsewhere(git_folder, real_root):
            return Checkout(root, git_folder, git_folder)
    marker = os.path.join(root, ".git")
    return Checkout(root, marker, marker)


def _belongs_elsewhere(git_folder: str, root: str) -> bool:
    """Whether this is the `.git` of another checkout, or of a submodule of one."""
    parent, is_submodule, _ = git_folder.partition(os.path.join(os.sep + ".git", "modules", ""))
    if is_submodule:
        return not root.startswith(parent + os.sep)
    return os.path.basename(git_folder) == ".git"


def _named_git_folder(root: str, path_cache: PathCache) -> str | None:
    """The folder that `root/.git` names, if that is a file."""
    marker = os.path.join(root, ".git")
    text = _text(path_cache, marker) if os.path.isfile(marker) else ""
    return _real(root, text.removeprefix("gitdir:").strip()) if text else None


def _real(base: str, path: str) -> str:
    return real_path(os.path.join(base, path))


def _text(path_cache: PathCache, *parts: str) -> str:
    with suppress(files.Unreadable):
        return path_cache.text(os.path.join(*parts)).strip()
    return ""
