"""Recognising a tool call that is sent again because a process ended before it could answer."""

from hme_ls.api.shapes import Entry, EntryResult
from hme_ls.engine.entries import timeline
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.harness import replies


def earlier_reply(workspace: Workspace) -> str | None:
    """What this call did when it was first sent, or None if it did nothing."""
    call = workspace.author.call
    if call is None:
        return None
    said = []
    for change in timeline.made_by_call(workspace, call):
        entry = (change.after or change.before)[0]
        result = EntryResult(entry=Entry.of(entry), gauges=workspace.gauges(entry))
        said.append(replies.moved(change.action, result))
    return replies.lines(*dict.fromkeys(said)) or None
