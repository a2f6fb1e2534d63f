"""The folder of layered namespaces: their names, and which of them exist."""

import os
import re
from contextlib import suppress

import msgspec

from hme_ls.dialects.layered.contents import TEXT_FILES, looks_layered
from hme_ls.dialects.layered.parsing import LABEL_FILE, META_FILE
from hme_ls.errors import InvalidParams
from hme_ls.model import Place
from hme_ls.storage import files
from hme_ls.storage.path_cache import PathCache

DEFAULT = "default"
RESERVED = ("sops", "pending", "archive", ".history")
"""Folders of the namespace `default`, whose own folder holds all the others."""


class Label(msgspec.Struct, rename="camel"):
    """What a namespace says about itself."""

    workspace: str | None = None
    migrated_from: str | None = None


def normal_name(name: str) -> str:
    return re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-") or DEFAULT


class Namespaces:
    def __init__(self, root: str, path_cache: PathCache) -> None:
        self._root = root
        self._path_cache = path_cache
        self._labels: dict[str, Label] = {}

    def place(self, name: str) -> Place:
        name = normal_name(name)
        if name in RESERVED:
            raise InvalidParams(
                f"`namespace` cannot be `{name}`: the default one uses that folder."
            )
        if name == DEFAULT:
            return Place("layered", "global", self._root, namespace=name)
        return Place("layered", "project", os.path.join(self._root, name), namespace=name)

    def place_at(self, folder: str) -> Place | None:
        """The namespace that has this folder, if it is one other than `default`."""
        parent, name = os.path.split(folder)
        is_here = name in self.names() and self._path_cache.are_same(parent, self._root)
        return self.place(name) if is_here and self.exists(name) else None

    def exists(self, name: str) -> bool:
        root = self.place(name).root
        paths = [os.path.join(root, file) for file in TEXT_FILES]
        if not any(map(self._path_cache.exists, paths)):
            return False
        # Other plugins keep other things in the same folder, so go by what the files say.
        has_meta = self._path_cache.exists(os.path.join(root, META_FILE))
        return name != DEFAULT or has_meta or any(map(self._looks_layered, paths))

    def all(self) -> list[str]:
        return [name for name in (DEFAULT, *self.names()) if self.exists(name)]

    def names(self) -> list[str]:
        """The names in the folder that a namespace other than `default` could have."""
        names = self._path_cache.names(self._root)
        return [n for n in names if n == normal_name(n) and n not in (DEFAULT, *RESERVED)]

    def label(self, name: str) -> Label:
        if name not in self._labels:
            self._labels[name] = Label()
            with suppress(files.Unreadable, msgspec.DecodeError):
                if document := files.read(os.path.join(self.place(name).root, LABEL_FILE)):
                    self._labels[name] = msgspec.json.decode(document.text, type=Label)
        return self._labels[name]

    def _looks_layered(self, path: str) -> bool:
        try:
            return looks_layered(self._path_cache.text(path))
        except files.Unreadable:
            return True
