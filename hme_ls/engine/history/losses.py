"""What another program took away in one go, as `git clean` and `git reset --hard` do."""

from collections.abc import Iterable, Iterator
from itertools import takewhile

from msgspec.structs import replace

from hme_ls.engine.entries import timeline
from hme_ls.engine.entries.lookup import label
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
    last, losses = _last_of_their_entries(changes), []
    for run in [_run_with(changes, change_id)] if change_id else _latest_runs(changes):
        if open_changes := [c for c in run if c.id in last and _stands(workspace, c)]:
            losses.append(sorted(_with_pointers(open_changes, run), key=_position))
    if len(losses) > 1:
        listed = "".join(f"\n- {c.action} ({c.id}): {label(c.before[0])}" for c, *_ in losses)
        message = "Text was removed, and later other text overwritten. Name the change to undo:"
        raise Refusal("ambiguous", message + listed)
    return losses[0] if losses else []


def _run_with(changes: list[Change], change_id: str) -> list[Change]:
    for run in _runs(changes):
        if any(change.id == change_id for change in run):
            return run
    raise Refusal("no-match", "History holds no change by another program with that id.")


def _latest_runs(changes: list[Change]) -> Iterator[list[Change]]:
    """The latest run that overwrote text, then the latest that removed any. Either may be empty.

    An overwrite looks like any edit, so it counts only until the next removal or rollback.
    """
    removal = next((run for run in _runs(changes) if any(map(_is_removal, run))), [])
    newer = takewhile(lambda c: c.action != "rollback" and c not in removal[:1], changes)
    yield next((run for run in _runs(newer) if any(map(_is_overwrite, run))), [])
    yield removal


def _is_removal(change: Change) -> bool:
    return is_removal(*change.before, *change.after)


def _is_overwrite(change: Change) -> bool:
    return change.action == "replace" and change.before[0].text not in change.after[0].text


def _runs(changes: Iterable[Change]) -> Iterator[list[Change]]:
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

    If the index went first, the note was last seen without a pointer, and likewise without its
    record. If the note went first, its dead pointer was seen as a fact.
    """
    sources = {change.before[0].identity: change.before[0].source for change in changes}
    listed = {
        old.identity: replace(change, before=(old,))
        for change in run
        for old, new in zip(change.before, change.after, strict=False)
        if old.source == new.source and is_removal(old, new)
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
