"""Files that have moved since the last commit, with `git mv` or without."""

import os
import stat
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import islice

from hme_ls.engine.codebase import renames
from hme_ls.engine.codebase.record import CodeRecord, Move
from hme_ls.engine.codebase.renames import Files
from hme_ls.engine.codebase.working_tree import WorkingTree
from hme_ls.storage.git.repository import Repository

_FILES_IN_A_STEP = 200


def moves(
    repository: Repository, record: CodeRecord, tree: WorkingTree
) -> Generator[None, None, dict[str, Move]]:
    """The renames that git would show if everything were staged. It yields after each step."""
    committed = yield from _collected(repository.committed_files())
    present = {path for path in tree.paths() if not path.endswith("/")}
    removed = {path: id for path, id in committed.items() if path not in present}
    new = present - committed.keys()
    if not removed or not new:
        return {}
    staged = yield from _collected(repository.staged_files())
    added = {path: staged[path] for path in new & staged.keys()}
    recorded = yield from renames.find(removed, added, repository.blob)
    contents: dict[bytes, bytes] = {}
    for path in sorted(new - staged.keys())[: renames.MOST_COMPARED]:
        if not tree.is_ignored(path) and (content := _content(tree.absolute(path))):
            added[path] = record.id_of(content)
            contents[added[path]] = content
        yield
    likely = yield from renames.find(
        removed, added, lambda id: contents.get(id) or repository.blob(id)
    )
    return {old: Move(to, is_recorded=old in recorded) for old, to in (likely | recorded).items()}


def _collected(files: Iterator[tuple[str, bytes]]) -> Generator[None, None, Files]:
    collected: Files = {}
    while some := dict(islice(files, _FILES_IN_A_STEP)):
        collected |= some
        yield
    return collected


def _content(path: str) -> bytes | None:
    """None for a link, a pipe or a file that is too large to compare."""
    with suppress(OSError):
        status = os.lstat(path)
        if stat.S_ISREG(status.st_mode) and status.st_size < renames.LARGEST:
            with open(path, "rb") as file:
                return file.read()
    return None
