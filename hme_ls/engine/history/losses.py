"""What another program took away at one stroke, as `git clean` and `git reset --hard` do."""

from collections.abc import Iterator

from hme_ls.engine.entries import timeline
from hme_ls.engine.history import lineage
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import Refusal
from hme_ls.model import Change
from hme_ls.storage.history.external_edits import OUTSIDE

_LONGEST_PAUSE = 2.0
"""Seconds. The stores and files of one loss are noticed one after another."""


def latest(workspace: Workspace, change_id: str | None = None) -> list[Change]:
    """The changes of the latest loss, or of the one with `change_id`, in the order of the files.

    Entries that are back, or that have been changed or written anew since, are left out.
    """
    changes = timeline.log(workspace)
    for stroke in _strokes(changes):
        if any(c.id == change_id if change_id else c.action == "remove" for c in stroke):
            last = _last_of_their_entries(changes)
            open_changes = [c for c in stroke if c.id in last and _stands(workspace, c)]
            return sorted(open_changes, key=_position)
    if change_id:
        raise Refusal("no-match", "History holds no change by another program with that id.")
    return []


def _strokes(changes: list[Change]) -> Iterator[list[Change]]:
    """Each run of changes by other programs, with no pause and no change of ours in it."""
    stroke: list[Change] = []
    for change in changes:
        if stroke and (change.author != OUTSIDE or abs(stroke[-1].at - change.at) > _LONGEST_PAUSE):
            yield stroke
            stroke = []
        if change.author == OUTSIDE:
            stroke.append(change)
    yield stroke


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
