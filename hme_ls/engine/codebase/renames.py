"""Pairing removed files with added ones, as git does. Each function yields after a short step."""

from collections import Counter, defaultdict
from collections.abc import Callable, Generator
from stat import S_IFREG

from dulwich.diff_tree import CHANGE_RENAME, RenameDetector
from dulwich.object_store import MemoryObjectStore
from dulwich.objects import Blob, ObjectID, Tree

from hme_ls.engine.codebase.scanning import name_of

MOST_COMPARED = 1000
LARGEST = 1 << 19
_LEAST_PERCENT = 50
"""How much of a file must stay for it to count as renamed. It is git's own default."""

Files = dict[str, bytes]
"""The id of each file's content, by its path."""
Reader = Callable[[ObjectID], bytes | None]


def find(removed: Files, added: Files, read: Reader) -> Generator[None, None, dict[str, str]]:
    """The new path of each file and folder that was renamed. `read` gives an id's content."""
    removed, added = dict(sorted(removed.items())), dict(sorted(added.items()))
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
        fates |= _renames(read, old_names[name], new_names[name])
        yield
    taken = set(fates.values())
    old = {path: id for path, id in old.items() if fates[path] is None}
    fates |= _renames(read, old, {path: id for path, id in new.items() if path not in taken})
    folders = _moved_folders(fates)
    for path in removed.keys() - fates.keys():
        places = (
            to + path.removeprefix(was) for was, to in folders.items() if path.startswith(was)
        )
        fates[path] = next((place for place in places if added.get(place) == removed[path]), None)
    return {path: new_path for path, new_path in fates.items() if new_path} | folders


def _repeated(files: Files) -> set[tuple[str, bytes]]:
    counts = Counter((name_of(path), id) for path, id in files.items())
    return {file for file, count in counts.items() if count > 1}


def _by_name(files: Files) -> dict[str, Files]:
    groups: dict[str, Files] = defaultdict(dict)
    for path, id in files.items():
        groups[name_of(path)][path] = id
    return groups


def _renames(read: Reader, old: Files, new: Files) -> dict[str, str | None]:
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
        is_read = id in unmatched and len(unmatched) <= MOST_COMPARED
        text = read(ObjectID(id)) if is_read else None
        store.add_object(blob := Blob.from_string(text if text and len(text) < LARGEST else id))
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
