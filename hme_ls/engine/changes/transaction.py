"""Running an operation: plan it on drafts, then commit it under lock, again if the files moved."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import TypeVar

from hme_ls.dialects.contents import Contents, Edit, unreadable
from hme_ls.engine.changes.caps import check_caps
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.errors import Refusal
from hme_ls.model import Action, Change, Entry
from hme_ls.storage.commit import Conflict, commit
from hme_ls.storage.external_edits import change_id
from hme_ls.storage.history import outline

Result = TypeVar("Result")
_ATTEMPTS = 20


class Transaction:
    """An operation's planned changes. Nothing reaches a file until `transact` commits them."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.drafts: dict[str, Contents] = {}
        self.changes: list[Change] = []
        self.other_edits: list[tuple[Edit, str | None]] = []
        """Edits to files that hold no entries, each with its fence."""

    def draft(self, mount: Mount) -> Contents:
        tag = mount.contents.tag
        if tag not in self.drafts:
            self.drafts[tag] = mount.contents.draft(self.workspace.now)
        return self.drafts[tag]

    def draft_of(self, entry: Entry) -> Contents:
        return self.draft(self.workspace.mount_of(entry))

    def current(self, entry: Entry) -> Entry:
        """The entry after the steps planned so far, which may have moved it."""
        entries = self.draft_of(entry).entries
        same = (e for e in entries.values() if (e.path, e.source) == (entry.path, entry.source))
        found = entries.get(entry.id)
        return found if found and found.path == entry.path else next(same)

    def record(self, action: Action, before: Sequence[Entry], after: Iterable[Entry]) -> None:
        """A fact that was there already is no result: a rollback must not take it away."""
        replaced = {(entry.path, entry.text) for entry in before}
        results = (e for e in after if (e.path, e.text) in replaced or not self._was_there(e))
        now, author = self.workspace.now, self.workspace.author
        change = Change(
            change_id(), now, action, author, tuple(before), tuple(map(outline, results))
        )
        self.changes.append(change)

    def _was_there(self, entry: Entry) -> bool:
        contents = self.workspace.mount_of(entry).contents
        return contents.holds_facts and contents.find_twin(entry) is not None

    @property
    def edited(self) -> list[Mount]:
        return [self.workspace.mounts[tag] for tag, draft in self.drafts.items() if draft.edits]

    def reindex(self, mount: Mount) -> None:
        draft, workspace = self.draft(mount), self.workspace
        draft.reindex(workspace.settings, lambda: Heat(mount, workspace.now, draft).ranking())

    def finish(self) -> None:
        for mount in self.edited:
            self.reindex(mount)
            check_caps(self.workspace, mount, self.draft(mount))
            self.workspace.check_saved(self.draft(mount).edits)

    def commit(self, folders: list[str]) -> None:
        mounts = self.edited
        edits = [(e, m.place.fence) for m in mounts for e in self.draft(m).edits.values()]
        with ExitStack() as history:
            for mount in mounts:
                if changes := [c for c in self.changes if _concerns(c, mount)]:
                    history.enter_context(mount.store.history.keeping(changes))
            stamps = commit(edits + self.other_edits, self.workspace.state.journal, folders)
        for mount in mounts:
            mount.store.publish(self.draft(mount), stamps, self.workspace.client)


def transact(workspace: Workspace, plan: Callable[[Transaction], Result]) -> Result:
    """Run `plan` and commit what it drafts. It may run several times, so it must only draft.

    The first run takes no lock: a refusal, or a retry that finds its work done, creates nothing.
    """
    check_writable(workspace)
    transaction, result = _planned(workspace, plan)
    for _ in range(_ATTEMPTS):
        mounts = sorted(transaction.edited, key=lambda mount: mount.contents.tag)
        if not mounts:
            return result
        with workspace.state.writing([m.place for m in mounts]) as folders, ExitStack() as held:
            for mount in mounts:
                held.enter_context(mount.store.mutex)
            paths = [path for mount in mounts for path in transaction.draft(mount).edits]
            if any(mount.store.refresh(paths) is not mount.contents for mount in mounts):
                workspace = workspace.latest()
                transaction, result = _planned(workspace, plan)
            if not {m.store for m in transaction.edited} <= {m.store for m in mounts}:
                continue
            try:
                for mount in mounts:
                    mount.store.clear_litter()
                transaction.commit(folders)
                return result
            except Conflict as conflict:
                for mount in mounts:
                    mount.store.distrust(conflict.path)
        workspace = workspace.latest()
        transaction, result = _planned(workspace, plan)
    raise Refusal("busy", "Another program keeps changing these files. Try again in a moment.")


def check_writable(workspace: Workspace) -> None:
    if workspace.config_fault:
        raise unreadable(*workspace.config_fault)
    if not workspace.settings.enabled:
        raise Refusal("read-only", "Memory is off here. Set `enabled = true` to use it.")
    if workspace.settings.read_only:
        raise Refusal("read-only", "Memory is read-only here. Set `readOnly = false` to write.")


def _planned(
    workspace: Workspace, plan: Callable[[Transaction], Result]
) -> tuple[Transaction, Result]:
    transaction = Transaction(workspace)
    result = plan(transaction)
    transaction.finish()
    return transaction, result


def _concerns(change: Change, mount: Mount) -> bool:
    return any(entry.id.startswith(mount.contents.tag) for entry in change.before + change.after)
