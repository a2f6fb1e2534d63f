"""What another program took away in one go, as `git clean` and `git reset --hard` do."""

from collections.abc import Iterator

from msgspec.structs import replace

from hme_ls.engine.entries import timeline
from hme_ls.engine.history import lineage
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import Refusal
from hme_ls.model import Change
from hme_ls.storage.history.external_edits import BURST_SECONDS, OUTSIDE, is_removal


def latest(workspace: Workspace, change_id: str | None = None) -> list[Change]:
    """The changes of the latest loss, or of the one with `change_id`, in the order of the files.

    Entries that are back, or that have been changed or written anew since, are left out.
    """
    changes = timeline.log(workspace)
    for run in _runs(changes):
        if any(c.id == change_id if change_id else is_removal(*c.before, *c.after) for c in run):
            last = _last_of_their_entries(changes)
            open_changes = [c for c in run if c.id in last and _stands(workspace, c)]
            return sorted(_with_pointers(open_changes, run), key=_position)
    if change_id:
        raise Refusal("no-match", "History holds no change by another program with that id.")
    return []


def _runs(changes: list[Change]) -> Iterator[list[Change]]:
    """Each run of changes by other programs, with no long pause and no change of ours in it."""
    run: list[Change] = []
    for change in changes:
        if run and (change.author != OUTSIDE or abs(run[-1].at - change.at) > BURST_SECONDS):
            yield run
            run = []
        if change.author == OUTSIDE:
            run.append(change)
    yield run


def _with_pointers(changes: list[Change], run: list[Change]) -> list[Change]:
    """Files go one by one, so a note and its pointer can be lost in two changes. Join those.

    If the index went first, the note was last seen without a pointer. If the note went first, its
    dead pointer was seen as a fact.
    """
    sources = {change.before[0].identity: change.before[0].source for change in changes}
    listed = {
        old.identity: replace(change, before=(old,))
        for change in run
        for old, new in zip(change.before, change.after, strict=False)
        if old.source == new.source and old.pointer and not new.pointer
        if new.source == sources.get(old.identity)
    }
    firsts = (listed.get(change.before[0].identity, change) for change in changes)
    joined = [
        replace(change, before=first.before, sequence=first.sequence)
        for change, first in zip(changes, firsts, strict=True)
    ]
    pointers = {change.before[0].pointer for change in joined} - {""}
    return [c for c in joined if c.before[0].source.rstrip("\r\n") not in pointers]


def _position(change: Change) -> tuple[bool, str, int]:
    """What an index held comes first, since a folder without an index gets no pointers."""
    entry = change.before[0]
    return entry.name is not None and not entry.pointer, entry.path, entry.line


def _last_of_their_entries(changes: list[Change]) -> set[str]:
    ids = set()
    changed_later: set[tuple[str, str | None]] = set()
    for change in changes:
        entries = {entry.identity for entry in change.before + change.after}
        if changed_later.isdisjoint(entries):
            ids.add(change.id)
        changed_later |= entries
    return ids


def _stands(workspace: Workspace, change: Change) -> bool:
    is_back = not change.after and lineage.present(workspace, change.before[0]) is not None
    return not is_back and not timeline.is_undone(workspace, change)
