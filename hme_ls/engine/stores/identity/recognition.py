"""Finding the record of the project in a folder, or making one. In doubt, the project is new."""

import os
from collections.abc import Callable

from msgspec.structs import replace

from hme_ls.engine.stores.identity.birth import birth_mark
from hme_ls.engine.stores.identity.marks import has_token, read_marks, shares_history
from hme_ls.engine.stores.identity.records import ProjectRecord, Records
from hme_ls.engine.stores.project import Project
from hme_ls.storage import git
from hme_ls.storage.state import State


def recognise(records: Records, project: Project, state: State) -> tuple[str, str | None]:
    """The project's id and, if it has moved since it was last seen, the path that it had."""
    here = _Sighting(records, project, state)
    id = here.find()
    if id is None:
        _forget_empty(records, state)
        id = records.add(ProjectRecord(here.location), project.main_root)
    record, moved_from = records.projects[id], None
    if record.location != here.location and here.may_be(record):
        moved_from = state.absolute(record.location)
        if record.location not in record.earlier_locations:
            record.earlier_locations.append(record.location)
        record.location = here.location

    others = [other for other in records.projects.values() if other is not record]
    if here.exists:
        record.is_displaced = False
        for other in others:
            other.is_displaced |= other.location == record.location
    # A copy has the token of its original, until its own first write.
    marks = here.marks
    is_borrowed = any((o.marks.token, o.marks.inner) == (marks.token, marks.inner) for o in others)
    record.marks = replace(marks, token="") if is_borrowed else marks
    return id, moved_from


def has_left(record: ProjectRecord, state: State) -> bool:
    """Whether the project is no longer where it was last seen."""
    root, marks = state.absolute(record.location), record.marks
    if record.is_displaced or not os.path.isdir(root):
        return True
    if marks.folder and marks.home == birth_mark(state.home):
        return marks.folder != birth_mark(root)
    return bool(marks.token) and not has_token(root, marks.token, state.home)


def main_checkout(records: Records, checkout: git.Checkout, state: State) -> str | None:
    """Where we have seen the main checkout of a repository that does not say where it is."""
    git_folder = birth_mark(checkout.common_folder)
    for record in records.projects.values():
        if _same(record.marks.git_folder, git_folder) and not record.marks.inner:
            root = state.absolute(record.location)
            if root != checkout.common_folder and not has_left(record, state):
                return root
    return None


class _Sighting:
    """A project's folder as it is now, to hold against each record."""

    def __init__(self, records: Records, project: Project, state: State) -> None:
        self._records, self._checkout, self._state = records, project.checkout, state
        self.location = state.relative(project.main_root)
        self.exists = os.path.isdir(project.root)
        self.marks = read_marks(project, state.home, (r.marks for r in records.projects.values()))

    def find(self) -> str | None:
        """Records with a commit or a token go first: a clone in progress gets a bare one."""
        strong, bare = dict[str, ProjectRecord](), dict[str, ProjectRecord]()
        for id, record in self._records.projects.items():
            (strong if record.marks.commit or record.marks.token else bare)[id] = record
        tests: list[tuple[dict[str, ProjectRecord], Callable[[ProjectRecord], bool]]] = [
            (strong, self._is_same_folder),
            (strong, self._is_restored),
            (strong, self._is_carried_here),
            (strong, self._is_cloned_again),
            (strong, self._is_cloned_elsewhere),
            (bare, self._is_same_folder),
            (bare, self._is_uncontradicted),
        ]
        for records, test in tests:
            found = [id for id, record in records.items() if test(record)]
            if len(found) == 1 or (found and test != self._is_cloned_elsewhere):
                return found[-1]
        return None

    def may_be(self, record: ProjectRecord) -> bool:
        """False while the record's project is still in its place, which makes this one a copy.

        An original that was left behind with an earlier home folder does not count.
        """
        if record.location == self.location or has_left(record, self._state):
            return True
        there = birth_mark(self._state.absolute(record.location))
        return self._is_abroad(record) and _same(record.marks.folder, there)

    def _is_abroad(self, record: ProjectRecord) -> bool:
        """Whether the record was made in another home folder, as on an earlier laptop."""
        return bool(record.marks.home) and record.marks.home != self.marks.home

    def _is_same_folder(self, record: ProjectRecord) -> bool:
        old, new = record.marks, self.marks
        has_git_folder = _same(old.git_folder, new.git_folder) and old.inner == new.inner
        if has_git_folder and self.may_be(record):
            return True
        return _same(old.folder, new.folder) and (
            not old.commit
            or _same(old.memory_folder, new.memory_folder)
            or shares_history(self._checkout, new, old)
        )

    def _is_restored(self, record: ProjectRecord) -> bool:
        return record.location == self.location and self._has_token_of(record)

    def _is_carried_here(self, record: ProjectRecord) -> bool:
        return self._has_token_of(record) and self.may_be(record)

    def _is_cloned_again(self, record: ProjectRecord) -> bool:
        is_here = record.location == self.location
        return is_here and shares_history(self._checkout, self.marks, record.marks)

    def _is_cloned_elsewhere(self, record: ProjectRecord) -> bool:
        """Shared commits alone may only mean a shared template, so this asks for more."""
        is_namesake = os.path.basename(record.location) == os.path.basename(self.location)
        is_unwritten = not (record.marks.token or self.marks.token)
        return (
            (self._is_abroad(record) or (is_namesake and is_unwritten))
            and self.may_be(record)
            and shares_history(self._checkout, self.marks, record.marks)
        )

    def _is_uncontradicted(self, record: ProjectRecord) -> bool:
        """The path is all that there is to go by."""
        is_comparable = bool(record.marks.folder) and not self._is_abroad(record)
        return record.location == self.location and not (is_comparable or record.is_displaced)

    def _has_token_of(self, record: ProjectRecord) -> bool:
        return (
            _same(record.marks.token, self.marks.token) and record.marks.inner == self.marks.inner
        )


def _same(old: str, new: str) -> bool:
    return bool(old) and old == new


def holds_something(id: str, record: ProjectRecord, state: State) -> bool:
    keys = [key for table in (record.stores, *record.worktrees.values()) for key in table.values()]
    folders = [state.project_folder(id), *(state.path("stores", key) for key in keys)]
    is_bound = record.named_folders or record.names_read or record.names_claimed or record.tables
    return bool(is_bound or record.used or record.adopted) or any(map(os.path.exists, folders))


def _forget_empty(records: Records, state: State) -> None:
    """Drop the records of folders that were only looked at, and are gone."""
    adopted = {id for record in records.projects.values() for id in record.adopted}
    for id, record in list(records.projects.items()):
        if id not in adopted and not holds_something(id, record, state) and has_left(record, state):
            del records.projects[id]
