"""Reading a repository's commits into a `CodeRecord`. Each function yields after a short step."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter
from stat import S_IFREG, S_ISDIR
from typing import NamedTuple

from dulwich.diff_tree import CHANGE_RENAME, RenameDetector
from dulwich.object_store import MemoryObjectStore
from dulwich.objects import S_ISGITLINK, Blob, Commit, ObjectID, Tree, parse_tree

from hme_ls.engine.codebase import commands
from hme_ls.engine.codebase.record import CodeRecord, Removal, short_id
from hme_ls.engine.codebase.scanning import name_of
from hme_ls.storage.git.repository import Repository

MOST_COMMITS = 20_000
"""Only the latest are read, as if the repository were a shallow clone."""
_NO_PLAIN_NAME = re.compile(rb"[/\\]|\A\.\.?\Z")
_MOST_COMPARED = 1000
_LARGEST = 1 << 19
_LEAST_PERCENT = 50
"""How much of a file must stay for it to count as renamed. It is git's own default."""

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
    removed = {path: gone.id for path, gone in sorted(removals.items()) if not path.endswith("/")}
    added = dict(sorted(record.untraced[commit].items()))
    # Of equal namesakes, such as empty `__init__.py` files, only the folder tells which is which.
    repeated = _repeated(removed) | _repeated(added)
    old, new = (
        {path: id for path, id in files.items() if (name_of(path), id) not in repeated}
        for files in (removed, added)
    )
    fates: dict[str, str | None] = dict.fromkeys(old)
    # Most renames keep the file's name, and comparing only namesakes is far quicker.
    old_names, new_names = _by_name(old), _by_name(new)
    for name in old_names.keys() & new_names.keys():
        fates |= _renames(repository, old_names[name], new_names[name])
        yield
    taken = set(fates.values())
    old = {path: id for path, id in old.items() if fates[path] is None}
    fates |= _renames(repository, old, {path: id for path, id in new.items() if path not in taken})
    folders = _moved_folders(fates)
    for path in removed.keys() - fates.keys():
        places = (
            to + path.removeprefix(was) for was, to in folders.items() if path.startswith(was)
        )
        fates[path] = next((place for place in places if added.get(place) == removed[path]), None)
    for path, removal in removals.items():
        removal.renamed_to = fates.get(path) or folders.get(path)


def _repeated(files: dict[str, bytes]) -> set[tuple[str, bytes]]:
    counts = Counter((name_of(path), id) for path, id in files.items())
    return {file for file, count in counts.items() if count > 1}


def _by_name(files: dict[str, bytes]) -> dict[str, dict[str, bytes]]:
    groups: dict[str, dict[str, bytes]] = defaultdict(dict)
    for path, id in files.items():
        groups[name_of(path)][path] = id
    return groups


def _renames(
    repository: Repository, old: dict[str, bytes], new: dict[str, bytes]
) -> dict[str, str | None]:
    """Ask the library, with two trees that hold only these files, each named by its number.

    Where a file's text is not needed, or cannot be had, its id stands in for it. Then only an exact
    copy matches it.
    """
    if not old or not new:
        return {}
    paths, ids = [*old, *new], [*old.values(), *new.values()]
    unmatched = set(old.values()) ^ set(new.values())
    store, before, after = MemoryObjectStore(), Tree(), Tree()
    for number, id in enumerate(ids):
        is_read = id in unmatched and len(unmatched) <= _MOST_COMPARED
        text = repository.blob(ObjectID(id)) if is_read else None
        store.add_object(blob := Blob.from_string(text if text and len(text) < _LARGEST else id))
        (before if number < len(old) else after).add(b"%08d" % number, S_IFREG | 0o644, blob.id)
    store.add_objects([(before, None), (after, None)])
    changes = RenameDetector(store, _LEAST_PERCENT).changes_with_renames(before.id, after.id)
    return {
        paths[int(change.old.path)]: paths[int(change.new.path)]
        for change in changes
        if change.type == CHANGE_RENAME and change.old and change.new
    }


def _moved_folders(fates: dict[str, str | None]) -> dict[str, str]:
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
        if new and 2 * count > counts.total()
    }


def read_manifests(repository: Repository, record: CodeRecord) -> Iterator[None]:
    """Take in the commands that each past version of a manifest defined."""
    for id, name in list(record.unread_manifests.items()):
        data = repository.blob(ObjectID(id)) or b""
        record.commands |= commands.defined_in(name, data.decode(errors="replace"))
        del record.unread_manifests[id]
        yield
