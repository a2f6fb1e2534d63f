"""A repository's commits, files and config, read with dulwich.

This uses dulwich's parts and not its `Repo`, which refuses partial clones and writes to a reftable
repository when it opens one. No hook or filter is ever run.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, Self

from dulwich import errors
from dulwich.index import UnsupportedIndexFormat, read_index
from dulwich.object_format import get_object_format
from dulwich.object_store import DiskObjectStore, iter_tree_contents, tree_lookup_path
from dulwich.objects import Blob, Commit, ObjectID
from dulwich.refs import HEADREF, DiskRefsContainer, SymrefLoop

from hme_ls.storage import files
from hme_ls.storage.git import reftable
from hme_ls.storage.git.checkout import Checkout

_DAMAGE = (
    *(OSError, LookupError, ValueError, AssertionError, struct.error, zlib.error, SymrefLoop),
    *(errors.ChecksumMismatch, errors.FileFormatException, errors.ApplyDeltaError),
    *(errors.WrongObjectException, TypeError, RuntimeError, OverflowError, files.Unreadable),
    UnsupportedIndexFormat,
)
"""What dulwich raises for a file that is missing, cut short or not what it should be."""


class UnreadableRepository(Exception):
    """The repository is damaged, or is none. The message is the cause."""


class Version(NamedTuple):
    """A file as one commit left it."""

    time: float
    data: bytes
    is_edge: bool
    """The commit is the first of a shallow clone, so the file may have been like this for long."""


class Repository:
    """Use it in a `with` block, on one thread. Damage met there raises `UnreadableRepository`.

    Paths are relative to the checkout's root, with `/` between their parts.
    """

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        try:
            self.config = checkout.config()
            settings = {key.lower(): value for key, value in self.config.items((b"extensions",))}
            self._has_reftable = settings.get(b"refstorage") == b"reftable"
            self._format = get_object_format(settings.get(b"objectformat", b"sha1").decode())
            self.objects = DiskObjectStore(self._common("objects"), object_format=self._format)
            edges = files.read(self._common("shallow"))
        except _DAMAGE as error:
            raise UnreadableRepository(repr(error)) from error
        self.shallow = {ObjectID(id) for id in edges.data.split()} if edges else set()
        """The commits whose parents a shallow clone lacks."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _trace: object) -> None:
        with suppress(BufferError):  # A traceback still holds a damaged pack.
            self.objects.close()
        if isinstance(error, _DAMAGE):
            raise UnreadableRepository(repr(error)) from error

    @property
    def is_shallow(self) -> bool:
        return bool(self.shallow)

    def head(self) -> ObjectID | None:
        """The commit that is checked out. None before the first one."""
        _, git_folder, common_folder = self.checkout
        if not self._has_reftable:
            return DiskRefsContainer(common_folder, git_folder).follow(HEADREF)[1]
        head = reftable.read_ref(git_folder, "HEAD")
        if head and head.startswith("ref: "):
            head = reftable.read_ref(common_folder, head.removeprefix("ref: "))
        return ObjectID(head.encode()) if head else None

    def commit(self, id: ObjectID) -> Commit:
        found = self.objects[id]
        if not isinstance(found, Commit):
            raise errors.NotCommitError(id)
        return found

    def parents(self, commit: Commit) -> list[ObjectID]:
        return [] if self.shallow and self.id_of(commit) in self.shallow else commit.parents

    def first_parents(self, start: ObjectID | None = None) -> Iterator[Commit]:
        """The commit `start`, or else HEAD, then its first parent, and so on."""
        id = start or self.head()
        while id:
            commit = self.commit(id)
            yield commit
            id = next(iter(self.parents(commit)), None)

    def blob_id(self, commit: Commit, path: str) -> ObjectID | None:
        with suppress(KeyError, errors.NotTreeError):
            return tree_lookup_path(self.objects.__getitem__, commit.tree, os.fsencode(path))[1]
        return None

    def blob(self, id: ObjectID) -> bytes | None:
        """None if this is no file, or one that a partial clone has not fetched."""
        with suppress(KeyError):
            found = self.objects[id]
            return found.data if isinstance(found, Blob) else None
        return None

    def committed_files(self) -> Iterator[tuple[str, ObjectID]]:
        """The path and id of each file in the commit that is checked out."""
        head = self.head()
        for file in iter_tree_contents(self.objects, self.commit(head).tree) if head else ():
            yield file.path.decode(errors="replace"), file.sha

    def staged_files(self) -> Iterator[tuple[str, ObjectID]]:
        """The same for the index, which is what the next commit would hold."""
        path = os.path.join(self.checkout.git_folder, "index")
        with suppress(FileNotFoundError), open(path, "rb") as index:
            for file in read_index(index, self._format):
                yield file.name.decode(errors="replace"), file.sha

    def versions(self, path: str) -> Iterator[Version]:
        """The file after each commit that changed it, newest first, back to when it was added.

        As in `git log -- path`, a merge that took the file from one side leads to that side.
        """
        head = self.head()
        commit = self.commit(head) if head else None
        id = self.blob_id(commit, path) if commit else None
        while commit and id:
            parents = [self.commit(parent) for parent in self.parents(commit)]
            earlier = [self.blob_id(parent, path) for parent in parents]
            if id in earlier:
                commit = parents[earlier.index(id)]
                continue
            data = self.blob(id)
            if data is None:
                return
            yield Version(commit.author_time, data, is_edge=self.id_of(commit) in self.shallow)
            commit, id = (parents[0], earlier[0]) if parents else (None, None)

    def origin(self) -> str:
        """The address that it was cloned from, if any."""
        with suppress(KeyError):
            return self.config.get(("remote", "origin"), "url").decode(errors="replace")
        return ""

    def save_config(self) -> None:
        self.config.write_to_path()

    def id_of(self, commit: Commit) -> ObjectID:
        return ObjectID(commit.get_id(self._format))

    def _common(self, *parts: str) -> str:
        return os.path.join(self.checkout.common_folder, *parts)
