"""What follows when the agent opens or changes a memory file with its own file tools."""

import os

from hme_ls.engine import checks
from hme_ls.engine.conversations.records import ConversationRecord
from hme_ls.engine.entries.heat import count_reads
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.harness import replies
from hme_ls.model import Entry
from hme_ls.real_paths import real_path

_MOST_PROBLEMS = 10


def opened(workspace: Workspace, record: ConversationRecord, path: str, output: str) -> None:
    """Note which entries the model has now read. `output` is what the tool showed of the file.

    A file of many entries does not say which of them was wanted, so only a note's own warms it.
    """
    path = _as_mounted(workspace, path)
    if mount := workspace.owner(path):
        entries = mount.contents.by_file.get(path, ())
        notes = [entry for entry in entries if mount.contents.stem(entry) is not None]
        count_reads(workspace, notes)
        record.see(notes or [e for e in entries if not output or _first_line(e) in output])


def edited(workspace: Workspace, record: ConversationRecord, path: str, before: str | None) -> str:
    """Take in the change at once, and describe the problems that it caused."""
    path = _as_mounted(workspace, path)
    if not workspace.owner(path):
        return ""
    edit = checks.OwnEdit(workspace.refreshed(path), path, before)
    record.see(edit.written)
    caused = edit.problems()
    if not caused:
        return ""
    heading = f"That change to memory caused {replies.count(len(caused), 'problem')}:"
    return replies.lines(heading, *replies.problems(caused, _MOST_PROBLEMS))


def _first_line(entry: Entry) -> str:
    return entry.text.partition("\n")[0]


def _as_mounted(workspace: Workspace, path: str) -> str:
    """The host may have resolved symbolic links that the stores' own paths still hold."""
    path = os.path.normpath(path)
    if workspace.owner(path):
        return path
    for mount in workspace:
        real = os.path.join(real_path(mount.place.root), "")
        if path.startswith(real):
            return os.path.join(mount.place.root, path.removeprefix(real))
    return path
