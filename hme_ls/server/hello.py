"""What an `initialize` request says about its client, read without loading lsprotocol."""

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec

from hme_ls.api import Hello
from hme_ls.errors import InvalidParams


class _ClientInfo(msgspec.Struct):
    name: str = ""


class _Folder(msgspec.Struct):
    uri: str


class Initialize(msgspec.Struct, rename="camel"):
    client_info: _ClientInfo | None = None
    root_uri: str | None = None
    workspace_folders: list[_Folder] | None = None
    # Lua writes an empty table as `[]`.
    initialization_options: dict[str, Any] | tuple[()] | None = None
    capabilities: dict[str, Any] | tuple[()] | None = None

    @classmethod
    def decode(cls, params: msgspec.Raw) -> "Initialize":
        try:
            return msgspec.json.decode(params, type=cls)
        except msgspec.ValidationError as error:
            raise InvalidParams(f"initialize: {error}.") from None

    @property
    def is_editor(self) -> bool:
        match self.capabilities:
            case {"experimental": {"hme": {"editor": False}}}:
                return False
        return True

    def hello(self, environment: Mapping[str, str]) -> Hello:
        uris = [self.root_uri, *(folder.uri for folder in self.workspace_folders or ())]
        roots = [path for uri in uris if uri and (path := _local_path(uri))]
        return Hello(
            name=self.client_info.name if self.client_info else "",
            roots=list(dict.fromkeys(roots)),
            options=self.initialization_options or {},
            environment=environment,
        )


def _local_path(uri: str) -> str | None:
    """The absolute path that a `file:` URI names, or None for a folder that is not on disk."""
    try:
        # A folder has no query or fragment, so a bare `?` or `#` is part of its name.
        parts = urlsplit(uri.replace("?", "%3F"), allow_fragments=False)
    except ValueError:
        raise InvalidParams(f"initialize: the root {uri!r} is not a URI.") from None
    if len(parts.scheme) < 2:
        raise InvalidParams(f"initialize: the root {uri!r} must be a `file:` URI, not a path.")
    if parts.scheme != "file":
        return None
    path = unquote(parts.path, errors="surrogateescape")
    if parts.netloc not in ("", "localhost"):
        path = f"//{parts.netloc}{path}"
    elif os.name == "nt" and path[2:3] == ":":
        path = path[1].upper() + path[2:]
    if "\0" in path or not os.path.isabs(path):
        raise InvalidParams(f"initialize: the root {uri!r} does not name an absolute path.")
    return os.path.normpath(path)
