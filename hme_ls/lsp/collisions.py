"""When someone writes to a file that has unsaved typing: saying so, and merging the two texts."""

import os
from collections.abc import Iterable
from itertools import product

from lsprotocol import types

from hme_ls.api.shapes import Shape
from hme_ls.engine.entries import lookup
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.lsp.buffers import Buffer, Buffers, is_same_text
from hme_ls.lsp.markup import brief
from hme_ls.lsp.server import Server, own_request
from hme_ls.lsp.targets import Target
from hme_ls.model import Entry
from hme_ls.text.document import Document
from hme_ls.text.three_way_merge import merge

FIX = "Take in what was written to this file"


def merged_text(saved: Workspace, path: str, buffer: Buffer | None) -> str | None:
    """The buffer with what its file has gained. None unless each has something the other lacks."""
    document = _changed_file(saved, path, buffer)
    if buffer is None or document is None:
        return None
    text = merge(buffer.base, buffer.text, document.text).text
    is_new = not is_same_text(text, buffer.text) and not is_same_text(text, document.text)
    return text if is_new else None


def _changed_file(saved: Workspace, path: str, buffer: Buffer | None) -> Document | None:
    """The file under a buffer with unsaved typing, if it has changed since that typing began."""
    mount = saved.owner(path)
    document = mount.contents.documents.get(path) if mount else None
    if buffer is None or buffer.was_saved or document is None:
        return None
    return None if is_same_text(buffer.base, document.text) else document


class Collisions:
    """Tells the person once of each write that their unsaved text lacks."""

    def __init__(self, ls: Server) -> None:
        self._ls = ls
        self._seen: dict[str, Document] = {}

    def announce(self, workspaces: Iterable[Workspace], buffers: Buffers) -> None:
        for saved, (path, buffer) in product(workspaces, buffers.items()):
            document = _changed_file(saved, path, buffer)
            if document and document is not self._seen.get(path):
                self._seen[path] = document
                if merged_text(saved, path, buffer) is not None:
                    self._tell(buffer.uri, _message(path, _new_entries(saved, path, buffer)))
        self._seen = {path: seen for path, seen in self._seen.items() if path in buffers}

    def _tell(self, uri: str, message: str) -> None:
        if self._ls.has_panels:
            self._ls.protocol.notify("editor/didCollide", {"uri": uri, "message": message})
        else:
            text = f'{message} The code action "{FIX}" keeps both.'
            warning = types.ShowMessageParams(type=types.MessageType.Warning, message=text)
            self._ls.window_show_message(warning)


def _new_entries(saved: Workspace, path: str, buffer: Buffer) -> list[Entry]:
    """The entries whose text, or whose line in the index, came to the file after `base`."""
    contents = next(mount.contents for mount in saved if path in mount.contents.documents)
    written = [(entry, entry.source) for entry in contents.by_file.get(path, ())]
    if path == contents.index:
        written += [(note, note.pointer) for note in contents.entries.values()]
    old_lines = set(buffer.base.splitlines())
    return [entry for entry, text in written if not old_lines.issuperset(text.splitlines())]


def _message(path: str, entries: list[Entry]) -> str:
    named = brief("; ".join(map(lookup.label, entries[:3])), 160)
    what = f'"{named}" was written to' if entries else "Another program changed"
    return f"{what} {os.path.basename(path)} while you were typing. Saving over it would drop that."


class Text(Shape, kw_only=True):
    text: str | None


class MergeParams(Shape, kw_only=True):
    base: str
    typed: str
    saved: str


@own_request("editor/base")
def base(ls: Server, params: Target) -> Text:
    """The saved text that a buffer's typing started from. Null unless the file has moved on."""
    path = ls.path(params.uri or "") or ""
    buffer = ls.buffers.get(path)
    has_moved_on = _changed_file(ls.view(params).refresh(), path, buffer)
    return Text(text=buffer.base if buffer and has_moved_on else None)


@own_request("editor/merge")
def merge_texts(ls: Server, params: MergeParams) -> Text:
    """Both sides' changes to `base`. Two edits of one entry are marked as a conflict."""
    return Text(text=merge(params.base, params.typed, params.saved).text)
