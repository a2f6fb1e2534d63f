"""What is wrong with memory. One implementation serves editors, `hme-ls check` and the agent.

Each kind of problem has a module that holds its check and its fixes. A check would rather miss a
problem than raise a false alarm, and no message repeats a secret.
"""

import os
from collections.abc import Collection, Iterator

from hme_ls.engine.checks.checker import Checker, check_setup, file_at, fixes
from hme_ls.engine.checks.own_edit import OwnEdit
from hme_ls.engine.checks.problem import File, Fix, Level, Problem
from hme_ls.engine.checks.repair import repair
from hme_ls.engine.checks.table import KINDS
from hme_ls.engine.citations import staleness
from hme_ls.engine.stores import loose
from hme_ls.engine.stores.workspace import Mount, Workspace

__all__ = [
    "KINDS",
    "Checker",
    "File",
    "Fix",
    "Level",
    "OwnEdit",
    "Problem",
    "check",
    "check_setup",
    "file_at",
    "fixes",
    "run",
]


def check(workspace: Workspace, paths: Collection[str] | None = None) -> list[Problem]:
    """The problems of a workspace's files, or only of `paths`, by file and position.

    It does not wait for the code to be read, so `stale-path` may be missing.
    """
    known = {path for mount in workspace for path in mount.contents.documents}
    chosen, checker = known if paths is None else known.intersection(paths), Checker(may_wait=True)
    entries = None if paths is None else [e for e in workspace.entries() if e.path in chosen]
    checker.compare(workspace, entries)
    problems = [problem for path in sorted(chosen) for problem in checker.check(workspace, path)]
    return problems + [p for p in check_setup(workspace) if paths is None or p.path in paths]


def run(
    workspace: Workspace,
    paths: Collection[str] | None = None,
    folder: str | None = None,
    *,
    fix: bool = False,
) -> tuple[list[Problem], list[Problem]]:
    """A whole check: the problems that remain, and those that were fixed.

    `folder` is searched for more stores.
    """
    wanted = None if paths is None else set(paths)
    remaining: list[Problem] = []
    fixed: list[Problem] = []
    for view, only in _views(workspace, wanted, folder):
        if only != set():
            staleness.wait(view)
        problems = check(view, only)
        if fix and (repaired := repair(view, problems)):
            fixed += repaired
            problems = check(view.latest(), only)
        remaining += problems
    return sorted(remaining, key=lambda problem: problem.position), fixed


def _views(
    workspace: Workspace, paths: set[str] | None, folder: str | None
) -> Iterator[tuple[Workspace, set[str] | None]]:
    """The workspace, then each store that it does not mount, with the files to report on."""
    yield workspace, paths
    if not workspace.settings.enabled:
        return
    home = workspace.state.home
    strays = [path for path in sorted(paths or ()) if not workspace.owner(path)]
    places = [loose.loose_store(os.path.dirname(path), home) for path in strays]
    if folder:
        places += loose.stores_under(folder, home)
        places += [loose.loose_store(folder, home) or loose.indexed_folder(folder)]
    reported = {path for mount in workspace for path in _files(mount)}
    roots = {mount.place.root for mount in workspace}
    for place in dict.fromkeys(place for place in places if place and place.root not in roots):
        view = loose.view_of(workspace, place)
        for tag in view.mounts.keys() - workspace.mounts.keys():
            own = _files(view.mounts[tag])
            yield view, (own if paths is None else own & paths) - reported
            reported |= own


def _files(mount: Mount) -> set[str]:
    return {*mount.contents.documents, *mount.contents.faults}
