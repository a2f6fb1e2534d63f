"""Following what the editor opens, types, saves and closes."""

from lsprotocol import types

from hme_ls.lsp.buffers import Buffer, is_saved, path_of
from hme_ls.lsp.server import Server, feature


@feature(types.INITIALIZED)
def initialized(ls: Server, params: types.InitializedParams) -> None:
    ls.changed(None)


@feature(types.TEXT_DOCUMENT_DID_OPEN)
def opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    # The file may link to one that was written a moment ago.
    if (path := path_of(params.text_document.uri)) and (view := ls.views.of(path)):
        view.refresh()
    _take_in(ls, params.text_document.uri)


@feature(types.TEXT_DOCUMENT_DID_CHANGE)
def typed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    _take_in(ls, params.text_document.uri)


@feature(types.TEXT_DOCUMENT_DID_SAVE)
def saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    if path_of(params.text_document.uri) in ls.buffers:
        _take_in(ls, params.text_document.uri)


@feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    gone = path_of(params.text_document.uri)
    ls.buffers = {path: buffer for path, buffer in ls.buffers.items() if path != gone}
    ls.views.leave(ls.buffers)
    ls.changed(None)


@feature(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def folders_changed(ls: Server, params: types.DidChangeWorkspaceFoldersParams) -> None:
    removed = {path_of(folder.uri) for folder in params.event.removed}
    added = filter(None, (path_of(folder.uri) for folder in params.event.added))
    kept = (root for root in ls.client.roots if root not in removed)
    ls.client.roots = list(dict.fromkeys([*kept, *added]))
    ls.changed(None)


def _take_in(ls: Server, uri: str) -> None:
    if (path := path_of(uri)) is None:
        return
    document, view = ls.workspace.get_text_document(uri), ls.views.of(path)
    mount = view.saved.owner(path) if view else None
    on_disk = mount.store.refresh([path]).documents.get(path) if mount else None
    text = document.source
    buffer = Buffer(uri, document.version, text, on_disk is not None, is_saved(text, on_disk))
    ls.buffers = {**ls.buffers, path: buffer}
    if view:
        ls.changed(path)
