"""A project's code, now and in the past: which paths and commands it has, had, and has moved.

It knows nothing of memory. Methods that yield read git or many files, and one thread runs them at
a time. The others may be called by any thread, and look at the disk for a few paths at most.
"""

import logging
import os
import stat
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from hme_ls.engine.codebase import commands
from hme_ls.engine.codebase.record import CodeRecord, Move
from hme_ls.engine.codebase.scanning import name_of
from hme_ls.engine.codebase.working_tree import WorkingTree
from hme_ls.storage import files
from hme_ls.storage.git import Checkout

if TYPE_CHECKING:
    from hme_ls.storage.git.repository import Repository

_COMMON_STEMS = {"__init__", "__main__", "index", "main", "mod", "readme", "skill", "page", "route"}
"""A file of such a name elsewhere is no sign of a move."""
_PATHS_IN_A_STEP = 5000
_LARGEST_COMPARED = 1 << 20


class Codebase:
    def __init__(self, root: str, checkout: Checkout | None, record: CodeRecord) -> None:
        exclude = os.path.join(checkout.common_folder, "info", "exclude") if checkout else None
        self.tree = WorkingTree(root, exclude)
        self.record = record
        self.is_saved = True
        """Whether `record` is as it was given, or last saved."""
        self._checkout = checkout
        self._by_name: dict[str, list[str]] = {}
        """Every path that the record or the working tree has held, by its last part."""
        self._indexed: set[str] = set()
        self._manifests: dict[str, tuple[files.Stamp, set[str]]] = {}
        self._commands: set[str] = set()
        self._changes: dict[str, tuple[tuple[int, int], float]] = {}
        self._uncommitted: dict[str, Move] = {}
        self._is_uncommitted_current = False
        self._is_sparse = False
        self._is_new = True

    def knows_name(self, name: str) -> bool:
        return name in self._by_name

    def known_as(self, ending: str) -> list[str]:
        """The paths, present or not, whose last parts are `ending`. The shortest comes first."""
        namesakes = self._by_name.get(name_of(ending), ())
        found = [path for path in namesakes if path == ending or path.endswith(f"/{ending}")]
        return sorted(found, key=lambda path: (len(path), path))

    def has_lost(self, path: str) -> bool:
        """Whether the project once had a path, lacks it now, and does not ignore it."""
        # A sparse checkout lacks tracked files too, so there only a commit shows a removal.
        once_had = self.record.removals if self._is_sparse else self.record.paths
        return path in once_had and not self.tree.has(path) and not self.tree.is_ignored(path)

    def has_lost_command(self, command: str) -> bool:
        return command in self.record.commands and not self.has_command(command)

    def has_command(self, command: str) -> bool:
        return commands.is_among(command, self._commands)

    def move_of(self, path: str) -> Move | None:
        """Where a lost path is now."""
        trail = self._renames(path)
        if self.tree.has(trail[-1]):
            return Move(trail[-1], is_recorded=True)
        move = None if trail[-1] in self.record.removals else self._uncommitted.get(trail[-1])
        if move and self.tree.has(move.to):
            return move
        name = name_of(trail[-1])
        if name.partition(".")[0].lower() in _COMMON_STEMS:
            return None
        is_folder = path.endswith("/")
        namesakes = filter(self.tree.has, self.known_as(name + "/" * is_folder))
        found = list(islice((p for p in namesakes if not self.tree.is_ignored(p)), 2))
        if len(found) != 1 or (is_folder and not self._shares_a_file(path, found[0])):
            return None
        return Move(found[0], is_recorded=False)

    def _renames(self, path: str) -> list[str]:
        """`path`, then each name that git shows it took, up to one that exists."""
        trail = [path]
        while (removal := self.record.removals.get(trail[-1])) and not self.tree.has(trail[-1]):
            if removal.renamed_to is None or removal.renamed_to in trail:
                break
            trail.append(removal.renamed_to)
        return trail

    def _shares_a_file(self, old_folder: str, new_folder: str) -> bool:
        names = (path.removeprefix(new_folder) for path in self.tree.children(new_folder))
        return any(old_folder + name in self.record.paths for name in names)

    def changed_at(self, path: str) -> float:
        """When the content of a file last changed, as of `date_changes`. 0 if that is unknown."""
        return self._changes[path][1] if path in self._changes else 0

    def update(self, is_memory: Callable[[str], bool]) -> Generator[None, None, set[str] | None]:
        """Take in changes. Returns the names that came or went, or None if any may have.

        Without a history, what is seen is recorded, except for memory files: one may be purged.
        """
        has_news = (yield from self._read_commits()) or self._is_new
        self._is_new = False
        if has_news:
            yield from self._index(self.record.paths)
        changed = yield from self.tree.update(self._is_tracked)
        yield from self._index(changed)
        if not self.record.is_complete:
            new = changed - self.record.paths
            if seen := {path for path in new if not is_memory(self.tree.absolute(path))}:
                self.record.paths |= seen
                self.is_saved = False
        has_news |= yield from self._read_manifests(changed)
        if changed:
            self._is_uncommitted_current = False
        return None if has_news or ".gitignore" in changed else set(map(name_of, changed))

    def trace(self, path: str) -> Generator[None, None, bool]:
        """Search for the renames of a lost path. Returns whether `move_of` now knows another."""
        known = self.move_of(path)
        while commit := self._untraced_commit(path):
            from hme_ls.engine.codebase.git_history import trace_renames

            yield from self._from_git(partial(trace_renames, commit=commit))
            del self.record.untraced[commit]
        last = self._renames(path)[-1]
        is_explained = last in self.record.removals or self.tree.has(last)
        if self._checkout and not is_explained and not self._is_uncommitted_current:
            self._is_uncommitted_current = True
            yield from self._from_git(self._trace_uncommitted)
        return self.move_of(path) != known

    def _trace_uncommitted(self, repository: "Repository", record: CodeRecord) -> Iterator[None]:
        from hme_ls.engine.codebase import uncommitted

        self._uncommitted = yield from uncommitted.moves(repository, record, self.tree)

    def _untraced_commit(self, path: str) -> bytes | None:
        removal = self.record.removals.get(self._renames(path)[-1])
        return removal.commit if removal and removal.commit in self.record.untraced else None

    def recall_commands(self) -> Iterator[None]:
        """Read past manifests, so that `has_lost_command` knows what they defined."""
        if self.record.unread_manifests:
            from hme_ls.engine.codebase.git_history import read_manifests

            yield from self._from_git(read_manifests)

    def date_changes(self, paths: Iterable[str]) -> Iterator[None]:
        """Find out when these files last changed. A clone or a switch of branch is no change."""
        for count, path in enumerate(paths, 1):
            with suppress(OSError):
                status = None if self.tree.is_closed(path) else os.lstat(self.tree.absolute(path))
                if status and stat.S_ISREG(status.st_mode):
                    stamp = status.st_mtime_ns, status.st_size
                    if path not in self._changes or self._changes[path][0] != stamp:
                        self._changes[path] = stamp, self._date(path, status)
                        yield
            if not count % 100:
                yield

    def _date(self, path: str, status: os.stat_result) -> float:
        if status.st_size > _LARGEST_COMPARED or (
            self.record.is_complete and path not in self.record.paths and self.tree.is_ignored(path)
        ):
            return 0
        with open(self.tree.absolute(path), "rb") as file:
            committed = self.record.committed(file.read())
        return min(status.st_mtime, committed or status.st_mtime)

    def _is_tracked(self, path: str) -> bool:
        return path in self.record.paths and path not in self.record.removals

    def _index(self, paths: set[str]) -> Iterator[None]:
        new = list(paths - self._indexed)
        for start in range(0, len(new), _PATHS_IN_A_STEP):
            for path in new[start : start + _PATHS_IN_A_STEP]:
                self._by_name.setdefault(name_of(path), []).append(path)
            yield
        self._indexed.update(new)

    def _read_commits(self) -> Generator[None, None, bool]:
        """Returns whether git may know more than it did."""
        if (checkout := self._checkout) is None:
            return False
        shallow = os.path.join(checkout.common_folder, "shallow")
        stamps = [files.stamp(path) for path in (*checkout.head_files, shallow)]
        self._is_sparse = os.path.exists(
            os.path.join(checkout.git_folder, "info", "sparse-checkout")
        )
        if str(stamps) == self.record.head_stamp:
            return False
        from hme_ls.engine.codebase.git_history import read_commits

        count, self._is_uncommitted_current = len(self.record.commits), False
        yield from self._from_git(read_commits)
        self.record.head_stamp = str(stamps) if all(map(files.is_settled, stamps)) else ""
        may_be_staged = not all(move.is_recorded for move in self._uncommitted.values())
        return len(self.record.commits) != count or may_be_staged

    def _read_manifests(self, changed: set[str]) -> Generator[None, None, bool]:
        """Take in the commands that are defined now. Returns whether they differ."""
        for path in filter(commands.is_manifest, changed):
            self._manifests.setdefault(path, (files.STALE, set()))
        is_changed = False
        for path, (old, _) in list(self._manifests.items()):
            place = self.tree.absolute(path)
            if (stamp := None if self.tree.is_closed(path) else files.stamp(place)) != old:
                defined: set[str] = set()
                with suppress(files.Unreadable):
                    if stamp and (document := files.read(place, self.tree.root)):
                        defined = commands.defined_in(path, document.text)
                self._manifests[path] = stamp if files.is_settled(stamp) else files.STALE, defined
                is_changed = True
                yield
        if not is_changed:
            return False
        before = self._commands
        self._commands = set().union(*(defined for _, defined in self._manifests.values()))
        if not self.record.is_complete and not self._commands <= self.record.commands:
            self.record.commands |= self._commands
            self.is_saved = False
        return before != self._commands

    def _from_git(
        self, read: "Callable[[Repository, CodeRecord], Iterator[None]]"
    ) -> Iterator[None]:
        """Add to the record from the repository. One that cannot be read is as good as none."""
        from hme_ls.storage.git.repository import Repository, UnreadableRepository

        try:
            if self._checkout:
                with Repository(self._checkout) as repository:
                    yield from read(repository, self.record)
        except UnreadableRepository as error:
            logging.getLogger(__name__).info("The history of git cannot be read: %s", error)
        self.is_saved = False
