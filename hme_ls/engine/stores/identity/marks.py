"""What tells a project's folder from others. No one mark survives everything, so there are several.

| Mark             | Survives                        | Does not survive     |
|------------------|---------------------------------|----------------------|
| a folder's birth | a move on one disk              | a copy, a new clone  |
| the token        | a move, a copy                  | a new clone          |
| commit, origin   | a move, a copy, a new clone     | a new history        |
"""

import os
import re
import secrets
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import msgspec
from msgspec.structs import replace

from hme_ls.engine.stores.identity.birth import birth_mark
from hme_ls.engine.stores.project import HME_FOLDER, Project
from hme_ls.storage import files, git
from hme_ls.text.names import digest

_TOKEN_PREFIX = f"{files.OWN_PREFIX}-project-"
"""A token is the name of an empty folder, which a copy keeps and git never commits."""
_COMMITS_BACK = 200
"""Far enough to reach a commit that has been pushed, and near enough to be quick."""


class Marks(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel"):
    """An empty mark is one that could not be had."""

    home: str = ""
    """The home folder's birth. It differs on another machine, where all births do."""
    folder: str = ""
    memory_folder: str = ""
    git_folder: str = ""
    inner: str = ""
    """Where the project is in its repository. Empty at the top."""
    token: str = ""
    commit: str = ""
    """One of the repository's older commits."""
    origin: str = ""
    """A digest of the address that it was cloned from."""
    config: str = ""
    """The stamp of the repository's config when `commit` and `origin` were read."""


def read_marks(project: Project, home: str, known: Iterable[Marks]) -> Marks:
    """`known` marks spare us opening a repository whose config is as it was."""
    root, checkout = project.main_root, project.checkout
    marks = Marks(
        home=birth_mark(home),
        folder=birth_mark(root),
        memory_folder=birth_mark(os.path.join(root, HME_FOLDER)),
        token=next(filter(None, map(_token_in, _token_folders(project))), ""),
    )
    if checkout is None:
        return marks
    stamp = files.stamp(os.path.join(checkout.common_folder, "config"))
    config = digest(repr(stamp)) if stamp else ""
    same = ((old.commit, old.origin) for old in known if old.commit and old.config == config)
    commit, origin = next(same, None) or _read_history(checkout)
    return replace(
        marks,
        git_folder=birth_mark(checkout.common_folder),
        inner=_inner(project.root, checkout),
        commit=commit,
        origin=origin,
        config=config,
    )


def shares_history(checkout: git.Checkout | None, new: Marks, old: Marks) -> bool:
    """Whether the repository here is a clone or a copy of the one that `old` was read from."""
    if not (checkout and new.commit and old.commit) or new.inner != old.inner:
        return False
    if new.commit == old.commit or (new.origin and new.origin == old.origin):
        return True
    from dulwich.objects import ObjectID

    from hme_ls.storage.git.repository import Repository, UnreadableRepository

    with suppress(UnreadableRepository), Repository(checkout) as repository:
        return ObjectID(old.commit.encode()) in repository.objects
    return False


def plant_token(project: Project) -> str:
    """Give the project a new token, in place of one that it has copied. Empty if that fails."""
    folder, token = _token_folders(project)[0], secrets.token_hex(8)
    with suppress(OSError, files.Unreadable):
        if project.checkout is None:
            files.resolve(folder, project.root)
        if old := _token_in(folder):
            os.rmdir(os.path.join(folder, _TOKEN_PREFIX + old))
        os.makedirs(os.path.join(folder, _TOKEN_PREFIX + token))
        return token
    return ""


def has_token(root: str, token: str, home: str) -> bool:
    """Whether the project in `root`, which may be a bare repository, has this token."""
    checkout = git.find_checkout(root, home)
    folders = [os.path.join(root, HME_FOLDER), checkout.common_folder if checkout else root, root]
    return any(os.path.isdir(os.path.join(folder, _TOKEN_PREFIX + token)) for folder in folders)


def _token_folders(project: Project) -> list[str]:
    own = os.path.join(project.main_root, HME_FOLDER)
    return [project.checkout.common_folder, own] if project.checkout else [own]


def _token_in(folder: str) -> str:
    with suppress(OSError):
        for name in files.names(folder):
            if name.startswith(_TOKEN_PREFIX):
                return name.removeprefix(_TOKEN_PREFIX)
    return ""


def _inner(root: str, checkout: git.Checkout) -> str:
    top = os.path.join(checkout.root, "")
    is_inside = root.startswith(top) and root != checkout.common_folder
    return root.removeprefix(top).replace(os.sep, "/") if is_inside else ""


def _read_history(checkout: git.Checkout) -> tuple[str, str]:
    """An old commit and the origin. Both are empty before the first commit."""
    if not checkout.has_objects():
        return "", ""
    from hme_ls.storage.git.repository import Repository, UnreadableRepository

    with suppress(UnreadableRepository), Repository(checkout) as repository:
        for commit in deque(islice(repository.first_parents(), _COMMITS_BACK), maxlen=1):
            return repository.id_of(commit).decode(), _origin_digest(repository.origin())
    return "", ""


def _origin_digest(url: str) -> str:
    """The same for `git@host:team/shop.git` and `https://me@host/team/shop`."""
    address = re.sub(r"^(\w+://)?([^/@]*@)?|(\.git)?/*$", "", url).replace(":", "/")
    return digest(address.lower()) if address else ""
