"""Running an operation: plan it on drafts, then commit it under lock, again if the files moved."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import TypeVar

from msgspec.structs import replace

from hme_ls.dialects.contents import TAG_LENGTH, Contents, Edit, unreadable
from hme_ls.engine.changes.caps import check_caps
from hme_ls.engine.entries import shortlists
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.errors import Reason, Refusal
from hme_ls.model import Action, Change, Entry
from hme_ls.storage import files
from hme_ls.storage.commit import Conflict, FileChange, commit
from hme_ls.storage.history.external_edits import change_of, find_losses
from hme_ls.storage.history.history import change_id
from hme_ls.storage.history.records import WriteTime
from hme_ls.text.document import Document
from hme_ls.text.lines import with_line_feeds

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
        self.keeps_history = True
        """Whether text that no `record` accounts for is logged all the same. Not for a purge."""
        self.keeps_caps = True
        """Whether a file may not grow past its cap. What was lost comes back regardless."""
        self._modes: dict[str, int] = {}

    def draft(self, mount: Mount) -> Contents:
        tag = mount.contents.tag
        if tag not in self.drafts:
            self.drafts[tag] = mount.contents.draft(self.workspace.now)
        return self.drafts[tag]

    def draft_of(self, entry: Entry) -> Contents:
        return self.draft(self.workspace.mount_of(entry))

    def as_drafted(self) -> Workspace:
        """The workspace after the steps planned so far. Later ones do not disturb it."""
        mounts = dict(self.workspace.mounts)
        for tag, draft in self.drafts.items():
            mounts[tag] = mounts[tag]._replace(contents=draft.draft(draft.now))
        return dataclasses.replace(self.workspace, mounts=mounts)

    def current(self, entry: Entry) -> Entry:
        """The entry after the steps planned so far, which may have moved it."""
        entries = self.draft_of(entry).entries
        same = (e for e in entries.values() if (e.path, e.source) == (entry.path, entry.source))
        found = entries.get(entry.id)
        return found if found and found.path == entry.path else next(same)

    def record(
        self,
        action: Action,
        before: Sequence[Entry],
        after: Iterable[Entry],
        *,
        shared: Sequence[Entry] = (),
    ) -> None:
        """Note a change for history.

        A fact that was there already is no result, as a rollback must not take it away, unless it
        is one of `shared`: a promoted fact that this change now shares with another project.
        """
        replaced = {(entry.path, entry.text) for entry in before}
        results = tuple(
            entry
            for entry in after
            if (entry.path, entry.text) in replaced or entry in shared or not self._was_there(entry)
        )
        now, author = self.workspace.now, self.workspace.author
        self.changes.append(Change(change_id(), now, action, author, tuple(before), results))

    def recreate_as(self, version: Entry, path: str) -> None:
        """Give the file at `path` the byte order mark, line ends and mode that `version`'s had.

        A file that still exists keeps its line ends, and is opened to nobody new.
        """
        draft = self.draft_of(version)
        edit = draft.edits.get(path)
        if edit is None or edit.after is None:
            return
        text, mode = edit.after.text, version.mode
        if edit.before:
            mode &= (
                self.workspace.mount_of(version).store.as_saved(replace(version, path=path)).mode
            )
        elif "\r\n" in version.source and draft.stem(version) is None:
            text = with_line_feeds(text).replace("\n", "\r\n")
        self._modes[path] = mode
        document = Document(path, text, version.bom or edit.after.bom, draft.now)
        if document.saved != edit.after.saved:
            draft.edits[path] = edit._replace(after=document)
            draft.load(path, document)

    @property
    def involved(self) -> list[Mount]:
        """The stores whose files or history change, in the order in which they are locked."""
        if not any(draft.edits for draft in self.drafts.values()):
            return []
        tags = {tag for tag, draft in self.drafts.items() if draft.edits}
        tags.update(tag for change in self.changes for tag in _tags(change))
        return [self.workspace.mounts[tag] for tag in sorted(tags)]

    def reindex(self, mount: Mount) -> None:
        shortlists.reindex(self.workspace, mount, self.draft(mount))

    def finish(self) -> None:
        for mount in self.involved:
            if self.draft(mount).edits:
                self.reindex(mount)
            if self.keeps_caps:
                check_caps(self.workspace, mount, self.draft(mount))
            self.workspace.check_saved(self.draft(mount).edits)
            if self.keeps_history:
                self.changes[:0] = list(self._unrecorded(mount))

    def commit(self, folders: list[str]) -> None:
        """History comes first, so that no crash can leave a text in neither place."""
        mounts, workspace = self.involved, self.workspace
        edits = [
            FileChange(edit, mount.place.fence, self._modes.get(edit.path, 0))
            for mount in mounts
            for edit in self.draft(mount).edits.values()
            if edit.before or edit.after
        ]
        changes, written = self._numbered_changes(), self._dates()
        begun: list[Mount] = []
        try:
            for mount in mounts:
                begun.append(mount)
                _plan_in_history(mount, [c for c in changes if mount.contents.tag in _tags(c)])
            stamps = commit([*edits, *self.other_edits], workspace.state.journal, folders)
        except Exception:
            for mount in begun:
                with suppress(OSError):
                    mount.store.history.record(abandoned=changes)
            raise
        # A reader may see a moving entry in both stores for a moment, but never in neither.
        for mount in sorted(mounts, key=self._gain, reverse=True):
            mount.store.publish(self.draft(mount), stamps, written, workspace.client)
        for mount in mounts:
            mount.store.pass_on_heat(changes)
        workspace.claim([mount.place for mount in mounts])

    def _gain(self, mount: Mount) -> tuple[int, int]:
        """How many more entries a store will have, and how many more live ones."""
        draft, saved = self.draft(mount), mount.contents
        return len(draft.entries) - len(saved.entries), draft.live_count - saved.live_count

    def _was_there(self, entry: Entry) -> bool:
        contents = self.workspace.mount_of(entry).contents
        return contents.holds_facts and contents.find_twin(entry) is not None

    def _unrecorded(self, mount: Mount) -> Iterator[Change]:
        """Changes for the entries whose text a draft has altered in passing, as a fix does."""
        draft, saved = self.draft(mount), mount.contents.entries
        recorded = {entry.id for change in self.changes for entry in change.before + change.after}
        ids = draft.touched - recorded
        were = {id: saved[id] for id in ids if id in saved}
        new_ids = [id for id in ids if id not in saved and id in draft.entries]
        for old, new in find_losses(were, draft, new_ids):
            if new is None or new.source != old.source:
                yield change_of((old, new), self.workspace.now, self.workspace.author)

    def _numbered_changes(self) -> list[Change]:
        workspace = self.workspace
        first = max(mount.store.history.next_sequence(workspace.now) for mount in workspace)

        def as_saved(entries: Iterable[Entry]) -> tuple[Entry, ...]:
            return tuple(workspace.mount_of(entry).store.as_saved(entry) for entry in entries)

        return [
            replace(change, before=as_saved(change.before), sequence=number)
            for number, change in enumerate(self.changes, first)
        ]

    def _dates(self) -> dict[str, WriteTime]:
        """By id, when each result's text was written. Moving a text does not make it new."""
        dates: dict[str, WriteTime] = {}
        for change in self.changes:
            for new in change.after:
                sources = [old for old in change.before if old.text == new.text]
                if change.action in ("add", "replace") and not sources:
                    dates[new.id] = WriteTime(change.at, "written")
                for old in sources:
                    seen = self.workspace.mount_of(old).store.history.last_seen()
                    if old.id in seen:
                        dates[new.id] = seen[old.id].written
        return dates


def transact(workspace: Workspace, plan: Callable[[Transaction], Result]) -> Result:
    """Run `plan` and commit what it drafts. It may run several times, so it must only draft.

    The first run takes no lock: a refusal, or a retry that finds its work done, creates nothing.
    """
    check_writable(workspace)
    transaction, result = planned(workspace, plan)
    for _ in range(_ATTEMPTS):
        mounts = transaction.involved
        if not mounts:
            return result
        with workspace.state.writing([mount.place for mount in mounts]) as folders:
            try:
                with ExitStack() as held:
                    for mount in mounts:
                        held.enter_context(mount.store.changing(transaction.draft(mount).edits))
                    if any(mount.store.contents is not mount.contents for mount in mounts):
                        workspace = workspace.latest()
                        transaction, result = planned(workspace, plan)
                    if not {m.store for m in transaction.involved} <= {m.store for m in mounts}:
                        continue
                    transaction.commit(folders)
                    return result
            except Conflict as conflict:
                for mount in mounts:
                    mount.store.distrust(conflict.path)
        workspace = workspace.latest()
        transaction, result = planned(workspace, plan)
    raise Refusal("busy", "Another program keeps changing these files. Try again in a moment.")


def planned(
    workspace: Workspace, plan: Callable[[Transaction], Result]
) -> tuple[Transaction, Result]:
    """What `plan` would do, without doing it."""
    transaction = Transaction(workspace)
    result = plan(transaction)
    transaction.finish()
    return transaction, result


def check_writable(workspace: Workspace) -> None:
    if workspace.config_fault:
        raise unreadable(*workspace.config_fault)
    if not workspace.settings.enabled:
        raise Refusal("read-only", "Memory is off here. Set `enabled = true` to use it.")
    if workspace.settings.read_only:
        raise Refusal("read-only", "Memory is read-only here. Set `readOnly = false` to write.")


def _plan_in_history(mount: Mount, changes: list[Change]) -> None:
    """Where history cannot be written, as in a sandbox, only changes that drop no text go ahead."""
    try:
        if changes:
            mount.store.history.plan(changes)
    except OSError as error:
        if any(map(_drops_text, changes)):
            folder = mount.store.state_folder
            message = (
                f"History cannot keep the old text, as {folder} cannot be written: "
                f"{files.describe(error)}. Nothing was changed. Adding and archiving still work."
            )
            reason: Reason = "read-only" if files.is_denied(error) else "write-failed"
            raise Refusal(reason, message, path=folder) from None


def _drops_text(change: Change) -> bool:
    if change.action in ("archive", "restore", "promote", "rename"):
        return False
    kept = "\n".join(text for new in change.after for text in _texts(new))
    return any(text not in kept for old in change.before for text in _texts(old))


def _texts(entry: Entry) -> tuple[str, ...]:
    return entry.text, entry.description, entry.evidence


def _tags(change: Change) -> set[str]:
    return {entry.id[:TAG_LENGTH] for entry in change.before + change.after}
