"""The problems that one edit has caused, for the agent that made it and waits for the answer."""

from collections import Counter
from operator import attrgetter

from hme_ls.engine.checks.checker import Checker, check_setup, file_at
from hme_ls.engine.checks.problem import Problem
from hme_ls.engine.entries.ages import Ages
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry

_MOST_FILES = 200
"""In a larger store, files that only link to the edited one are not checked."""
_MOST_PRESUMED_NEW = 100
"""Where a file's old text is unknown, up to this many entries all count as just written."""
_WORDING = attrgetter("text", "name", "description")


class OwnEdit:
    """An edit of the file at `path`, which held `before`, if that is known."""

    def __init__(self, workspace: Workspace, path: str, before: str | None) -> None:
        self._workspace, self._path, self._is_known = workspace, path, before is not None
        self._earlier = workspace.with_buffers({path: before or ""})
        self.written = _only_in(workspace, self._earlier, path)
        """The entries that the edit has added or reworded."""
        if before is None and len(self.written) > _MOST_PRESUMED_NEW:
            self.written = _written_last(workspace, self.written)

    def problems(self) -> list[Problem]:
        """What is wrong now and was not before. If that is unknown, every problem of the file."""
        workspace, earlier, path = self._workspace, self._earlier, self._path
        was, now = Checker(may_wait=True), Checker(may_wait=True)
        if paths := now.compare(workspace, self.written):
            was.compare(earlier, _only_in(earlier, workspace, path))
        paths.add(path)
        is_small = sum(len(mount.contents.documents) for mount in workspace) <= _MOST_FILES
        if self._is_known and is_small:
            paths |= now.affected(earlier, workspace)
        existing = paths if self._is_known else paths - {path}
        known = Counter(_identity(p) for file in existing for p in was.check(earlier, file))
        caused = [problem for problem in check_setup(workspace) if problem.path == path]
        for problem in (p for file in sorted(paths) for p in now.check(workspace, file)):
            known[_identity(problem)] -= 1
            if known[_identity(problem)] < 0:
                caused.append(problem)
        return caused


def _only_in(one: Workspace, other: Workspace, path: str) -> list[Entry]:
    file, other_file = file_at(one, path), file_at(other, path)
    wordings = set(map(_WORDING, other_file.entries if other_file else ()))
    return [entry for entry in file.entries if _WORDING(entry) not in wordings] if file else []


def _written_last(workspace: Workspace, entries: list[Entry]) -> list[Entry]:
    """Those entries of one file whose text is no older than the file, as history dates it."""
    mount = workspace.mount_of(entries[0])
    ages, modified = Ages(mount, workspace.now), mount.contents.document(entries[0].path).modified
    return [entry for entry in entries if ages.updated(entry) >= modified]


def _identity(problem: Problem) -> tuple[str, str, str]:
    """What stays the same about a problem when text is added above it."""
    return problem.path, problem.code, "" if problem.kind.has_figures else problem.message
