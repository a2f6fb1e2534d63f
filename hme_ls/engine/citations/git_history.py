"""Reading a repository's commits into a `Record`. Each function yields after a short step."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from graphlib import TopologicalSorter
from stat import S_ISDIR, S_ISREG

from dulwich.diff_tree import CHANGE_DELETE, CHANGE_RENAME, RenameDetector
from dulwich.objects import Commit, ObjectID, parse_tree

from hme_ls.engine.citations import commands
from hme_ls.engine.citations.record import Record, Removal, short_id
from hme_ls.storage.git.repository import Repository

MOST_COMMITS = 20_000
"""Only the latest are read, as if the repository were a shallow clone."""
_CACHED_TREES = 2048

_Tree = frozenset[tuple[bytes, int, bytes]]
"""The name, mode and id of each file and folder in a folder."""


def read_commits(repository: Repository, record: Record) -> Iterator[None]:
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
            yield from reader.compare(id, unread[id].commit_time, "", unread[id].tree, trees)
    record.commits.update(map(short_id, unread))
    record.is_complete = not repository.is_shallow


class _TreeReader:
    """Compares whole trees as sets, several times as fast as the library's entry by entry."""

    def __init__(self, repository: Repository, record: Record) -> None:
        self._objects, self._record = repository.objects, record
        self._tree = lru_cache(_CACHED_TREES)(self._read)

    def _read(self, id: bytes | None) -> _Tree:
        if id is None:
            return frozenset()
        _, data = self._objects.get_raw(ObjectID(id))
        return frozenset(parse_tree(data, len(id) // 2))

    def compare(
        self, commit: bytes, time: int, folder: str, tree: bytes | None, parents: list[ObjectID]
    ) -> Iterator[None]:
        """Record how a folder differs from all of its versions in a commit's parents."""
        try:
            now, before = self._tree(tree), [self._tree(id) for id in parents]
        except KeyError:
            return  # A partial clone lacks this tree.
        record = self._record
        were = [_by_path(folder, old - now) for old in before]
        come = _by_path(folder, now.difference(*before))
        for path, (mode, id) in come.items():
            record.paths.add(path)
            record.removals.pop(path, None)
            if S_ISDIR(mode):
                older = [ObjectID(old[path][1]) for old in were if path in old]
                yield from self.compare(commit, time, path, id, older)
            elif S_ISREG(mode):
                record.first_committed.setdefault(short_id(id), time)
                if commands.is_manifest(path):
                    record.unread_manifests[id] = path
        if were:
            kept = _by_path(folder, now - before[0])
            for path in set(were[0]).intersection(*were[1:]).difference(kept):
                record.removals[path] = Removal(commit)
                if path.endswith("/"):
                    older = [ObjectID(old[path][1]) for old in were]
                    yield from self.compare(commit, time, path, None, older)
        yield


def _by_path(folder: str, entries: _Tree) -> dict[str, tuple[int, bytes]]:
    return {
        f"{folder}{_decoded(name)}{'/' if S_ISDIR(mode) else ''}": (mode, id)
        for name, mode, id in entries
    }


def _decoded(path: bytes) -> str:
    return path.decode(errors="replace")


def trace_renames(repository: Repository, record: Record, commit_id: bytes) -> Iterator[None]:
    """Note where the files and folders went that one commit removed."""
    commit = repository.commit(ObjectID(commit_id))
    fates: dict[str, str | None] = {}
    with suppress(KeyError, IndexError):  # A partial or shallow clone lacks what is compared.
        parent = repository.commit(repository.parents(commit)[0])
        detector = RenameDetector(repository.objects, rename_threshold=50)
        for change in detector.changes_with_renames(parent.tree, commit.tree):
            if change.old and change.type in (CHANGE_DELETE, CHANGE_RENAME):
                fates[_decoded(change.old.path)] = change.new and _decoded(change.new.path)
    yield
    fates |= _moved_folders(fates)
    for path, removal in record.removals.items():
        if removal.commit == commit_id:
            removal.is_traced, removal.renamed_to = True, fates.get(path)


def _moved_folders(fates: dict[str, str | None]) -> dict[str, str | None]:
    """Each folder that most of its files left for the same new folder, and that folder."""
    destinations: dict[str, Counter[str | None]] = defaultdict(Counter)
    for old, new in fates.items():
        for cut in [at + 1 for at, sign in enumerate(old) if sign == "/"]:
            is_kept = new is not None and new.endswith(old[cut - 1 :])
            destinations[old[:cut]][new.removesuffix(old[cut:]) if new and is_kept else None] += 1
    return {
        folder: new
        for folder, counts in destinations.items()
        for new, count in counts.most_common(1)
        if 2 * count > counts.total()
    }


def read_manifests(repository: Repository, record: Record) -> Iterator[None]:
    """Take in the commands that each past version of a manifest defined."""
    for id, name in list(record.unread_manifests.items()):
        data = repository.blob(ObjectID(id)) or b""
        record.commands |= commands.defined_in(name, data.decode(errors="replace"))
        del record.unread_manifests[id]
        yield
