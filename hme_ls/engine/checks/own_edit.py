"""The problems that one edit has caused, for the agent that made it and waits for the answer."""

from collections import Counter

from hme_ls.engine.checks.checker import Checker, check_setup, file_at
from hme_ls.engine.checks.problem import Problem
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry

_MOST_FILES = 200
"""In a larger store, files that only link to the edited one are not checked."""


def caused_by(workspace: Workspace, path: str, before: str | None) -> list[Problem]:
    """What is wrong now, and was not while the file at `path` held `before`.

    If `before` is unknown, that is every problem of the file.
    """
    earlier = workspace.with_buffers({path: before or ""})
    was, now = Checker(may_wait=True), Checker(may_wait=True)
    paths = {path}
    paths |= now.compare(workspace, _only_in(workspace, earlier, path))
    was.compare(earlier, _only_in(earlier, workspace, path))
    is_small = sum(len(mount.contents.documents) for mount in workspace) <= _MOST_FILES
    if before is not None and is_small:
        paths |= now.affected(earlier, workspace)
    existing = paths if before is not None else paths - {path}
    known = Counter(_identity(problem) for file in existing for problem in was.check(earlier, file))
    caused = [problem for problem in check_setup(workspace) if problem.path == path]
    for problem in (problem for file in sorted(paths) for problem in now.check(workspace, file)):
        known[_identity(problem)] -= 1
        if known[_identity(problem)] < 0:
            caused.append(problem)
    return caused


def _only_in(one: Workspace, other: Workspace, path: str) -> list[Entry]:
    file, other_file = file_at(one, path), file_at(other, path)
    texts = {entry.text for entry in other_file.entries} if other_file else set()
    return [entry for entry in file.entries if entry.text not in texts] if file else []


def _identity(problem: Problem) -> tuple[str, str, str]:
    """What stays the same about a problem when text is added above it."""
    return problem.path, problem.code, "" if problem.kind.has_figures else problem.message
