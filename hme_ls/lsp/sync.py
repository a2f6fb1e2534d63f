"""Following what the editor opens, types, saves and closes."""

import os
from contextlib import suppress

from lsprotocol import types

from hme_ls.engine.citations import staleness
from hme_ls.lsp.buffers import Buffer, is_saved
from hme_ls.lsp.server import Server, feature
from hme_ls.storage.store import Store
from hme_ls.text.document import Document
from hme_ls.uris import path_of


@feature(types.INITIALIZED)
def initialized(ls: Server, params: types.InitializedParams) -> None:
    ls.changed(None)


@feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    if (path := ls.path(params.text_document.uri)) and (view := ls.views.of(path)):
        # It may link to a note written a moment ago, and completion needs the project's files.
        staleness.follow(view.refresh(), needs_code=True)
    _take_in(ls, params.text_document.uri)


@feature(types.TEXT_DOCUMENT_DID_CHANGE)
def typed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    _take_in(ls, params.text_document.uri)


@feature(types.TEXT_DOCUMENT_DID_SAVE)
def saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    if ls.path(params.text_document.uri) in ls.buffers:
        _take_in(ls, params.text_document.uri)


@feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    gone = ls.path(params.text_document.uri)
    ls.buffers = {path: buffer for path, buffer in ls.buffers.items() if path != gone}
    ls.pulled.pop(gone or "", None)
    ls.views.leave(ls.buffers)
    ls.changed(None)


@feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def folders_changed(ls: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    removed = {path_of(folder.uri) for folder in params.event.removed}
    added = filter(None, (path_of(folder.uri) for folder in params.event.added))
    kept = (root for root in ls.client.roots if root not in removed)
    ls.client.roots = list(dict.fromkeys([*kept, *added]))
    ls.views.take_roots()
    ls.changed(None)


def _take_in(ls: Server, uri: str) -> None:
    if (path := ls.path(uri)) is None:
        return
    document, view = ls.workspace.get_text_document(uri), ls.views.of(path)
    mount = view.saved.owner(path) if view else None
    on_disk = _on_disk(mount.store, path) if mount else None
    text, earlier = document.source, ls.buffers.get(path)
    was_saved = is_saved(text, on_disk)
    base = earlier.base if earlier and not was_saved else on_disk.text if on_disk else ""
    buffer = Buffer(uri, document.version, text, on_disk is not None, was_saved, base)
    ls.buffers = {**ls.buffers, path: buffer}
    if view:
        ls.changed(path)


def _on_disk(store: Store, path: str) -> Document | None:
    """A keystroke looks at its own file only. Until a store is watched, a refresh looks at all."""
    known = store.contents.documents.get(path)
    with suppress(OSError):
        if known and os.stat(path).st_mtime == known.modified:
            return known
    return store.refresh([path]).documents.get(path)
