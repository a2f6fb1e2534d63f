"""Recognising a tool call that is sent again because a process ended before it could answer."""

from hme_ls.api.shapes import Entry, EntryResult
from hme_ls.engine.history import lineage, rollback
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.harness import replies


def earlier_reply(workspace: Workspace) -> str | None:
    """What this call did when it was first sent, or None if it did nothing."""
    call = workspace.author.call
    origins = (o for mount in workspace for o in tuple(mount.store.history.origins().values()))
    if call is None or not any(origin.author.call == call for origin in origins):
        return None
    # History is written first, so it also holds a change that a crash kept from happening.
    changes = [change for change in lineage.log(workspace) if change.author.call == call]
    landed = [change for change in changes if not rollback.is_undone(workspace, change)]
    said = []
    for change in reversed(landed):
        entry = (change.after or change.before)[0]
        result = EntryResult(entry=Entry.of(entry), gauges=workspace.gauges(entry))
        said.append(replies.moved(change.action, result))
    return replies.lines(*dict.fromkeys(said)) or None
