"""Running the checks on a file, and knowing which files a change can affect."""

from collections.abc import Collection, Iterable, Iterator

from hme_ls.engine.checks import faults, near_duplicates, unlisted_notes
from hme_ls.engine.checks.check import Check, Overview, Transition
from hme_ls.engine.checks.problem import File, Fix, Problem
from hme_ls.engine.checks.table import CHECKS, KINDS
from hme_ls.engine.citations import staleness
from hme_ls.engine.entries.backlinks import changed_files
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.engine.upkeep.duplicates import Pair
from hme_ls.engine.upkeep.steps import finished
from hme_ls.model import Entry
from hme_ls.text import credentials


class Checker:
    """Checks one workspace as it changes, and keeps what takes a look at every file.

    With `may_wait`, a check reads other files as it needs them, and needs no overview for that.
    """

    def __init__(self, *, may_wait: bool = False) -> None:
        self._overview = Overview(may_read_all=may_wait)
        self.backlinks = self._overview.backlinks
        self._last: tuple[object, list[Problem]] | None = None

    def check(self, workspace: Workspace, path: str) -> list[Problem]:
        """One file's problems, by position."""
        # An editor asks for fixes with every move of the cursor, in the file just checked.
        overview, last = self._overview, self._last
        known = overview.pairs, overview.may_read_all, staleness.version(workspace)
        asked = path, workspace.mounts, workspace.settings, known
        if last is None or last[0] != asked:
            file = file_at(workspace, path)
            found = [p for check in _enabled(workspace) if file for p in check.find(file, overview)]
            last = self._last = asked, _reported(workspace, found)
        return list(last[1])

    def take_overview(self, workspace: Workspace) -> Iterator[set[str] | None]:
        """Do what needs every file, in short steps. Some yield the files that now need a check."""
        yield from self.backlinks.prepare(workspace)
        if not self._overview.may_read_all:
            self._overview.may_read_all = True
            yield unlisted_notes.without_pointer(workspace)
        yield self._adopt((yield from near_duplicates.find_pairs(workspace)))

    def compare(self, workspace: Workspace, entries: Collection[Entry] | None = None) -> set[str]:
        """Look for near-duplicates of all entries, or of some. Names the files that differ."""
        return self._adopt(finished(near_duplicates.find_pairs(workspace, entries)))

    def _adopt(self, new: dict[str, Pair]) -> set[str]:
        old, self._overview.pairs = self._overview.pairs, new
        differing = (id for id in old.keys() | new.keys() if old.get(id) != new.get(id))
        return {(new.get(id) or old[id]).older.path for id in differing}

    def affected(self, before: Workspace | None, after: Workspace) -> set[str]:
        """The files whose problems may differ between two states of the workspace and its code."""
        files = list(changed_files(before, after))
        paths = {path for _, path in files}
        if before is None or before.settings != after.settings or _faulty(before) != _faulty(after):
            return paths | {path for mount in after for path in mount.contents.documents}
        change = Transition(before, after, files, self._overview)
        dependencies = {dependency for check in _enabled(after) for dependency in check.depends_on}
        return paths.union(*(dependency(change) for dependency in dependencies))


def file_at(workspace: Workspace, path: str) -> File | None:
    mount = workspace.owner(path)
    document = mount.contents.documents.get(path) if mount else None
    return File(workspace, mount, document) if mount and document else None


def check_setup(workspace: Workspace) -> list[Problem]:
    """The files that cannot be read, and what is wrong with the settings."""
    return _reported(workspace, faults.find(workspace, KINDS))


def fixes(workspace: Workspace, problem: Problem) -> list[Fix]:
    """What can be done about a problem that was found in this very state of the workspace."""
    file, offer = file_at(workspace, problem.path), problem.kind.fixes
    return list(offer(file, problem)) if file and offer else []


def _enabled(workspace: Workspace) -> list[Check]:
    disabled = workspace.settings.disabled_diagnostics
    return [check for check in CHECKS if any(kind.code not in disabled for kind in check.kinds)]


def _reported(workspace: Workspace, problems: Iterable[Problem]) -> list[Problem]:
    """Messages are printed to logs of CI too, so none may repeat a secret."""
    disabled = workspace.settings.disabled_diagnostics
    kept = (problem for problem in problems if problem.code not in disabled)
    masked = (problem._replace(message=credentials.mask(problem.message)) for problem in kept)
    return sorted(masked, key=lambda problem: problem.position)


def _faulty(workspace: Workspace) -> set[str]:
    return {path for mount in workspace for path in mount.contents.faults}
