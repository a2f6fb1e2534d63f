"""Which project a folder belongs to, and so where its memory lives."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from hme_ls.storage import git
from hme_ls.storage.path_cache import PathCache

HME_FOLDER = os.path.join(".dsh", "hme")


class Project(NamedTuple):
    workspace: str
    """The folder that the client named."""
    root: str
    """The folder that holds `.dsh/hme`, or would."""
    why: str
    checkout: git.Checkout | None
    main_root: str
    """`root`, or the same folder in the main checkout if `root` is in a linked worktree."""

    @property
    def folders(self) -> list[str]:
        """The folders that other tools may have named their memory after. The last is the main."""
        return list(dict.fromkeys([self.workspace, self.root, self.main_root]))

    @property
    def code_root(self) -> str:
        """The top of the files that the user is working on."""
        return self.checkout.root if self.checkout else self.root


def find_project(
    workspace: str,
    home: str,
    path_cache: PathCache,
    main_seen_before: Callable[[git.Checkout], str | None],
) -> Project:
    """`main_seen_before` is asked for the main checkout of a repository that does not name it."""
    checkout = git.find_checkout(workspace, home, path_cache)
    if checkout is None:
        return Project(workspace, workspace, "the workspace, which is outside git", None, workspace)
    main = checkout.main_root(path_cache)
    if _git_folder_holds_memory(checkout, main, path_cache):
        main = checkout.common_folder
    main = main or main_seen_before(checkout) or checkout.common_folder
    if main == home:
        main = checkout.root

    for folder in upwards(workspace, checkout.root):
        if path_cache.is_folder(os.path.join(folder, HME_FOLDER)):
            in_main = os.path.normpath(os.path.join(main, os.path.relpath(folder, checkout.root)))
            why = "the nearest folder that holds .dsh/hme"
            return Project(workspace, folder, why, checkout, in_main)
    if main == checkout.root:
        why = "the git root"
    elif main == checkout.common_folder:
        why = "the git folder that its worktrees share"
    else:
        why = "the main checkout of this worktree"
    return Project(workspace, main, why, checkout, main)


def upwards(folder: str, last: str = "") -> Iterator[str]:
    """The folder and those above it, as far as `last`."""
    while True:
        yield folder
        parent = os.path.dirname(folder)
        if folder in (last, parent):
            return
        folder = parent


def is_within(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _git_folder_holds_memory(
    checkout: git.Checkout, main: str | None, path_cache: PathCache
) -> bool:
    """Whether a worktree put memory in a git folder that lies apart from any checkout."""
    common = checkout.common_folder
    if os.path.basename(common) == ".git":
        return False
    if not path_cache.is_folder(os.path.join(common, HME_FOLDER)):
        return False
    # A bare repository has no main checkout, so a `.git` file that claims to be one is lying.
    with suppress(OSError, ValueError):
        return main is None or not checkout.config().get_boolean("core", "bare")
    return False
