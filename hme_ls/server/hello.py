"""What an `initialize` request says about its client, read without loading lsprotocol."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

from hme_ls.api import Hello
from hme_ls.errors import InvalidParams
from hme_ls.uris import path_of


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
        roots = [path for uri in uris if uri and (path := _folder(uri))]
        return Hello(
            name=self.client_info.name if self.client_info else "",
            roots=list(dict.fromkeys(roots)),
            options=self.initialization_options or {},
            environment=environment,
        )


def _folder(uri: str) -> str | None:
    """The folder that a root names, or None for one that is not on disk, as with `ssh://`."""
    if path := path_of(uri):
        return path
    scheme = re.match(r"[a-z][a-z0-9+.-]+(?=:)", uri.lower())
    if scheme is None:
        raise InvalidParams(f"initialize: the root {uri!r} must be a `file:` URI, not a path.")
    if scheme[0] == "file":
        raise InvalidParams(f"initialize: the root {uri!r} does not name an absolute path.")
    return None
