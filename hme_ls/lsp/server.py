"""What every feature is given: one editor's buffers and views, and the table of features."""

import inspect
from collections.abc import Callable, Mapping
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from lsprotocol import types
from pygls.capabilities import get_capability  # type: ignore[attr-defined]
from pygls.lsp.server import LanguageServer
from pygls.protocol import default_converter

from hme_ls import __version__, uris
from hme_ls.api import Client
from hme_ls.engine.checks import File, file_at
from hme_ls.engine.entries import spans
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import InvalidParams
from hme_ls.lsp import symlinks
from hme_ls.lsp.buffers import Buffers
from hme_ls.lsp.mapper import Mapper
from hme_ls.lsp.targets import Target
from hme_ls.lsp.views import View, Views
from hme_ls.model import Entry
from hme_ls.text.document import Document

Handler = TypeVar("Handler", bound=Callable[..., object])
Shape = TypeVar("Shape")


def _known_or_raw(value: object, enumeration: type[Enum]) -> object:
    """A newer client sends values that we do not know. Left as they are, they match nothing."""
    return next((member for member in enumeration if member.value == value), value)


# Shared, because warming one up takes about 90 ms.
CONVERTER = default_converter()  # type: ignore[no-untyped-call]
for _kind in vars(types).values():
    if isinstance(_kind, type) and issubclass(_kind, Enum):
        CONVERTER.register_structure_hook(_kind, _known_or_raw)
FEATURES: dict[str, tuple[Callable[..., object], object]] = {}


def feature(method: str, options: object = None) -> Callable[[Handler], Handler]:
    """Register `handler(ls, params)`. It may block, and may raise Refusal or InvalidParams."""

    def register(handler: Handler) -> Handler:
        FEATURES[method] = handler, options
        return handler

    return register


def own_request(method: str) -> Callable[[Handler], Handler]:
    """Register a request that LSP does not define. Its parameters and result are msgspec types."""

    def register(handler: Handler) -> Handler:
        shape = inspect.get_annotations(handler)["params"]

        def converting(ls: "Server", params: object) -> msgspec.Raw:
            return encoded(handler(ls, decoded(params, shape)))

        feature(method)(converting)
        return handler

    return register


def decoded(given: object, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(given, shape)
    except msgspec.ValidationError as error:
        raise InvalidParams(f"Invalid arguments: {error}.") from None


def encoded(result: object) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(result))


class Page(NamedTuple):
    """A memory file as the editor shows it."""

    view: View
    file: File
    mapper: Mapper


class Pulled(NamedTuple):
    """The diagnostics that an editor last asked for, and the version of the text that has them."""

    version: int | None
    found: list[types.Diagnostic]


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
        self.pulled: dict[str, Pulled] = {}
        """The open files whose diagnostics the editor asks for."""
        self.changed: Callable[[str | None], None] = lambda path: None
        """Called with a buffer's path when it has new text, and with None for any other change."""

    def supports(self, capability: str) -> Any:
        return get_capability(self.client_capabilities, capability)

    @property
    def has_panels(self) -> bool:
        """Whether the editor draws our views, and so wants the notifications that they need."""
        match self.client_capabilities.experimental:
            case {"hme": {"panels": True}}:
                return True
        return False

    def view(self, target: Target) -> View:
        """The memory that a request means: its file's, else its folder's, else the first root's."""
        path = self.path(target.uri) if target.uri else None
        return (self.views.of(path) if path else None) or self.views.at(target.workspace)

    def path(self, uri: str) -> str | None:
        """The file that a URI names, spelled as its store spells it."""
        path = uris.path_of(uri)
        if path is None or path in self.buffers:
            return path
        stores = (mount for view in self.views.all() for mount in view.saved)
        return symlinks.through((mount.place.root for mount in stores), path)

    def uri(self, path: str) -> str:
        """What the editor calls a file."""
        buffer = self.buffers.get(path)
        return buffer.uri if buffer else Path(symlinks.through(self.client.roots, path)).as_uri()

    def page(self, uri: str, *, fresh: bool = True) -> Page | None:
        """None unless the URI names a memory file. `fresh` looks at the disk first."""
        path = self.path(uri)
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
        return Mapper(self.workspace.position_codec, document, self.uri(path), buffer)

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
            types.RenameFile(old_uri=self.uri(old), new_uri=self.uri(path))
            for old, path in moves.items()
        ]
        return types.WorkspaceEdit(document_changes=[*new, *edits, *renames])
