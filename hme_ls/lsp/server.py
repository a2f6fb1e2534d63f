"""What every feature is given: one editor's buffers and views, and the table of features."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.lsp.server import LanguageServer
from pygls.protocol import default_converter

from hme_ls import __version__
from hme_ls.api import Client
from hme_ls.engine.checks import File, file_at
from hme_ls.engine.entries import spans
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.lsp.buffers import Buffers, path_of
from hme_ls.lsp.mapper import Mapper
from hme_ls.lsp.views import View, Views
from hme_ls.model import Entry
from hme_ls.text.document import Document

Handler = TypeVar("Handler", bound=Callable[..., object])

# Shared, because warming one up takes about 90 ms.
CONVERTER = default_converter()  # type: ignore[no-untyped-call]
FEATURES: dict[str, tuple[Callable[..., object], object]] = {}


def feature(method: str, options: object = None) -> Callable[[Handler], Handler]:
    """Register `handler(ls, params)`. It may block, and may raise Refusal or InvalidParams."""

    def register(handler: Handler) -> Handler:
        FEATURES[method] = handler, options
        return handler

    return register


class Page(NamedTuple):
    """A memory file as the editor shows it."""

    view: View
    file: File
    mapper: Mapper


class Server(LanguageServer):
    def __init__(self, client: Client) -> None:
        super().__init__(
            "hme-ls",
            __version__,
            # pygls splits lines where editors do not, so incremental sync would corrupt text.
            text_document_sync_kind=types.TextDocumentSyncKind.Full,
            converter_factory=lambda: CONVERTER,
        )
        self.client = client
        self.views = Views(client)
        self.buffers: Buffers = {}
        self.last_asked = 0.0
        """When a message was last being handled, so that work nobody waits for can stand back."""
        self.changed: Callable[[str | None], None] = lambda path: None
        """Called with a buffer's path when it has new text, and with None for any other change."""

    def supports(self, capability: str) -> Any:
        return get_capability(self.client_capabilities, capability)

    def page(self, uri: str, *, fresh: bool = True) -> Page | None:
        """None unless the URI names a memory file. `fresh` looks at the disk first."""
        path = path_of(uri)
        if path is None or (view := self.views.of(path)) is None:
            return None
        if fresh:
            view.refresh()
        file = file_at(view.shown(self.buffers), path)
        return file and Page(view, file, self.mapper(file.workspace, path))

    def mapper(self, workspace: Workspace, path: str, buffers: Buffers | None = None) -> Mapper:
        mount = workspace.owner(path)
        document = mount.contents.document(path) if mount else Document(path)
        buffer = (self.buffers if buffers is None else buffers).get(path)
        return Mapper(self.workspace.position_codec, document, buffer)

    def location(self, workspace: Workspace, entry: Entry) -> types.Location:
        heading = spans.heading(workspace.mount_of(entry).contents, entry)
        return self.mapper(workspace, entry.path).location(heading)

    def can_edit_files(self, operation: types.ResourceOperationKind) -> bool:
        return operation in (self.supports("workspace.workspace_edit.resource_operations") or ())

    def edit(
        self, workspace: Workspace, texts: Mapping[str, str], moves: Mapping[str, str] = {}
    ) -> types.WorkspaceEdit | None:
        """One edit that gives files new texts, then new paths. None if the editor cannot do it."""
        mappers = {path: self.mapper(workspace, path) for path in texts}
        new = [
            types.CreateFile(uri=mapper.uri)
            for path, mapper in mappers.items()
            if file_at(workspace, path) is None
        ]
        if new and not self.can_edit_files(types.ResourceOperationKind.Create):
            return None
        if not (new or moves or self.supports("workspace.workspace_edit.document_changes")):
            changes = {mapper.uri: mapper.edits(texts[path]) for path, mapper in mappers.items()}
            return types.WorkspaceEdit(changes=changes)
        edits = [
            types.TextDocumentEdit(
                text_document=types.OptionalVersionedTextDocumentIdentifier(
                    uri=mapper.uri, version=mapper.version
                ),
                edits=mapper.edits(texts[path]),
            )
            for path, mapper in mappers.items()
        ]
        renames = [
            types.RenameFile(
                old_uri=self.mapper(workspace, old).uri, new_uri=self.mapper(workspace, path).uri
            )
            for old, path in moves.items()
        ]
        return types.WorkspaceEdit(document_changes=[*new, *edits, *renames])
