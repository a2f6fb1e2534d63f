"""Reading a repository's commits into a `CodeRecord`. Each function yields after a short step."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter
from stat import S_ISDIR
from typing import NamedTuple

from dulwich.objects import S_ISGITLINK, Commit, ObjectID, parse_tree

from hme_ls.engine.codebase import commands, renames
from hme_ls.engine.codebase.record import CodeRecord, Removal, short_id
from hme_ls.storage.git.repository import Repository

MOST_COMMITS = 20_000
"""Only the latest are read, as if the repository were a shallow clone."""
_NO_PLAIN_NAME = re.compile(rb"[/\\]|\A\.\.?\Z")

_Tree = frozenset[bytes]
"""The mode, name and id of each file and folder in a folder, still as git stores them."""


class _Differences(NamedTuple):
    come: list[tuple[str, bytes, bool]]
    """Each new or changed path, its id, and whether a parent had the path."""
    gone: list[tuple[str, bytes]]


def read_commits(repository: Repository, record: CodeRecord) -> Iterator[None]:
    """Take in the commits up to HEAD that the record lacks, parents first."""
    if (head := repository.head()) is None:
        return
    if not record.is_complete and not repository.is_shallow:
        record.commits = set()  # The clone has been deepened.
    record.id_length = len(head)
    unread: dict[ObjectID, Commit] = {}
    waiting = deque([head])
    while waiting and len(unread) < MOST_COMMITS:
        id = waiting.popleft()
        if id not in unread and short_id(id) not in record.commits:
            unread[id] = repository.commit(id)
            waiting.extend(repository.parents(unread[id]))
            yield
    parents = {
        id: [p for p in repository.parents(commit) if p in unread or short_id(p) in record.commits]
        for id, commit in unread.items()
    }
    reader = _TreeReader(repository, record)
    for id in TopologicalSorter(parents).static_order():
        if id in unread:
            trees = [(unread.get(p) or repository.commit(p)).tree for p in parents[id]]
            yield from reader.read(id, unread[id], trees)
    record.commits.update(map(short_id, unread))
    record.is_complete = not repository.is_shallow


class _TreeReader:
    """Compares whole trees as sets, several times as fast as the library's entry by entry."""

    def __init__(self, repository: Repository, record: CodeRecord) -> None:
        self._objects, self._record = repository.objects, record
        self._id_size = record.id_length // 2
        self._entry = re.compile(rb"[^\0]+\0.{%d}" % self._id_size, re.DOTALL)
        self._latest: dict[str, tuple[bytes | None, _Tree]] = {}
        """Each folder as last read, which is most often what the next commit starts from."""

    def read(self, id: bytes, commit: Commit, parent_trees: list[ObjectID]) -> Iterator[None]:
        """Record what a commit has that none of its parents has, and what all of them had."""
        record, added, has_removed = self._record, {}, False
        for differences in self._compare("", commit.tree, parent_trees):
            for path, content, was_there in differences.come:
                record.paths.add(path)
                record.removals.pop(path, None)
                if not path.endswith("/"):
                    record.first_committed.setdefault(short_id(content), commit.commit_time)
                    if not was_there:
                        added[path] = content
                    if commands.is_manifest(path):
                        record.unread_manifests[content] = path
            for path, content in differences.gone:
                record.removals[path], has_removed = Removal(id, content), True
            yield
        if added and has_removed:
            record.untraced[id] = added

    def _compare(
        self, folder: str, tree: bytes | None, parents: Sequence[bytes]
    ) -> Iterator[_Differences]:
        """How a folder, and then each folder in it, differs from its versions in the parents."""
        try:
            before, now = [self._tree(folder, id) for id in parents], self._tree(folder, tree)
        except KeyError:
            return  # A partial clone lacks this tree.
        come = self._by_path(folder, now.difference(*before))
        were = [self._by_path(folder, old - now) for old in before]
        kept = self._by_path(folder, now - before[0]) if before[1:] else come
        gone = set(were[0]).intersection(*were[1:]).difference(kept) if were else set()
        yield _Differences(
            [(path, id, any(path in old for old in were)) for path, id in come.items()],
            [(path, were[0][path]) for path in gone],
        )
        for path in (*come, *gone):
            if path.endswith("/"):
                older = [old[path] for old in were if path in old]
                yield from self._compare(path, come.get(path), older)

    def _tree(self, folder: str, id: bytes | None) -> _Tree:
        if folder not in self._latest or self._latest[folder][0] != id:
            data = self._objects.get_raw(ObjectID(id))[1] if id else b""
            self._latest[folder] = id, frozenset(self._entry.findall(data))
        return self._latest[folder][1]

    def _by_path(self, folder: str, entries: _Tree) -> dict[str, bytes]:
        """Submodules are left out, and so is a name that would lead out of its folder."""
        return {
            f"{folder}{name.decode(errors='replace')}{'/' if S_ISDIR(mode) else ''}": id
            for name, mode, id in parse_tree(b"".join(entries), self._id_size)
            if not S_ISGITLINK(mode) and not _NO_PLAIN_NAME.search(name)
        }


def trace_renames(repository: Repository, record: CodeRecord, commit: bytes) -> Iterator[None]:
    """Note where the files and folders went that one commit removed, as `git log` would."""
    removals = {path: gone for path, gone in record.removals.items() if gone.commit == commit}
    removed = {path: gone.id for path, gone in removals.items() if not path.endswith("/")}
    moves = yield from renames.find(removed, record.untraced[commit], repository.blob)
    for path, removal in removals.items():
        removal.renamed_to = moves.get(path)


def read_manifests(repository: Repository, record: CodeRecord) -> Iterator[None]:
    """Take in the commands that each past version of a manifest defined."""
    for id, name in list(record.unread_manifests.items()):
        data = repository.blob(ObjectID(id)) or b""
        record.commands |= commands.defined_in(name, data.decode(errors="replace"))
        del record.unread_manifests[id]
        yield
