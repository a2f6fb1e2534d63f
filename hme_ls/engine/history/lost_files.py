"""Putting whole files back after a loss, with all in them that is no entry."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from hme_ls.dialects.contents import Contents
from hme_ls.engine.changes.transaction import Transaction
from hme_ls.engine.entries import timeline
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.model import Change, Entry
from hme_ls.storage.history.external_edits import is_removal
from hme_ls.storage.history.frames import framed_files
from hme_ls.text.document import Document, saved_text
from hme_ls.text.three_way_merge import merge

_SEQUENCE = attrgetter("sequence")


def put_back(transaction: Transaction, mount: Mount, loss: Sequence[Change]) -> None:
    """Draft the store's files as they were before `loss`, which are changes of this store.

    Other entries stay as they are now, unless the loss revived them, as `git reset` can.
    """
    draft = transaction.draft(mount)
    with draft.loading():
        draft.reinstate_records(change.before[0] for change in loss)
        for version in (change.before[0] for change in loss if not change.after):
            if draft.stem(version) and version.path not in draft.documents:
                draft.put(version.path, version.source, version.bom)
                transaction.recreate_as(version, version.path)
        for path in framed_files(draft):
            _put_back_file(transaction, mount, path, loss)
    concerned = {entry.id for change in loss for entry in change.before + change.after}
    began = min(map(_SEQUENCE, loss))
    for id in list(_displaced(mount.contents, draft, concerned)):
        was, now = mount.contents.entries.get(id), draft.entries.get(id)
        if was and (now or not _is_revived(transaction.workspace, was, began)):
            draft.reinstate(was, now)
        elif now:
            draft.purge(now)


def _put_back_file(
    transaction: Transaction, mount: Mount, path: str, loss: Sequence[Change]
) -> None:
    contents, history = mount.contents, mount.store.history
    present = contents.documents.get(path)
    own = [change for change in loss if _is_about(contents, path, change.before[0])]
    lost = history.file_before(path, min(map(_SEQUENCE, own or loss)))
    left = history.file_after(path, max(map(_SEQUENCE, own or loss)))
    if path in contents.faults or lost is None or lost.text is None:
        return
    is_in_removal = any(is_removal(*change.before, *change.after) for change in loss)
    if present and not own and (lost == left or not is_in_removal):
        return
    text = lost.text
    if present and left and left.text != saved_text(present):
        text, has_conflict = merge(left.text or "", text, present.saved)
        if has_conflict:
            return
    document = Document.of(path, text)
    transaction.draft(mount).put(path, document.text, document.bom)
    transaction.recreate_as(Entry(tier="core", text="", id=contents.tag, mode=lost.mode), path)


def _is_about(contents: Contents, path: str, version: Entry) -> bool:
    is_listed = bool(version.pointer) or contents.index_is_generated
    return version.path == path or (is_listed and path == contents.index)


def _is_revived(workspace: Workspace, fact: Entry, began: int) -> bool:
    """Whether a fact that the old file lacks was retired before the loss, and not changed since."""
    change = timeline.latest_change(workspace, fact)
    if fact.name is not None or change is None or change.sequence >= began:
        return False
    return not any((left.id, left.path) == (fact.id, fact.path) for left in change.after)


def _displaced(saved: Contents, draft: Contents, concerned: set[str]) -> Iterator[str]:
    """The other entries that the old files lack, have with older text, or would revive."""
    for id in sorted(draft.touched - concerned, key=lambda id: _line(saved, id)):
        was, now = saved.entries.get(id), draft.entries.get(id)
        if was is None:
            if now and not draft.is_dead_pointer(now):
                yield id
        elif now is None:
            if not (saved.is_dead_pointer(was) and was.source in draft.document(was.path).text):
                yield id
        elif was.name and (was.source != now.source or was.pointer not in ("", now.pointer)):
            yield id


def _line(contents: Contents, id: str) -> int:
    return contents.entries[id].line if id in contents.entries else 0
