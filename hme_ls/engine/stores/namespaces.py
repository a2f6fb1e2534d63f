"""Layered namespaces: their names, their folders, and which project an automatic one belongs to."""

import os
import re
from contextlib import suppress

from hme_ls.dialects.layered import index_file
from hme_ls.dialects.layered.contents import FACTS_TITLE
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.model import Place
from hme_ls.storage import files, git
from hme_ls.storage.path_cache import PathCache
from hme_ls.storage.state import State
from hme_ls.text import json_files
from hme_ls.text.document import Document

DEFAULT = "default"
_RESERVED = ("sops", "pending", "archive", ".history")


def normal_name(name: str) -> str:
    return re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-") or DEFAULT


class Namespaces:
    def __init__(self, root: str, state: State, path_cache: PathCache) -> None:
        self._root = root
        self._state = state
        self._probes = path_cache

    def place(self, name: str) -> Place:
        name = normal_name(name)
        if name in _RESERVED:
            raise InvalidParams(
                f"`namespace` cannot be `{name}`: the default one uses that folder."
            )
        if name == DEFAULT:
            return Place("layered", "global", self._root, namespace=name)
        return Place("layered", "project", os.path.join(self._root, name), namespace=name)

    def exists(self, name: str) -> bool:
        root = self.place(name).root
        paths = [os.path.join(root, file) for file in ("facts.md", "index.txt")]
        if not any(map(self._probes.exists, paths)):
            return False
        # Other plugins keep other things in the same folder, so go by what the files say.
        meta = os.path.join(root, "memory-meta.json")
        has_meta = self._probes.exists(meta)
        return name != DEFAULT or has_meta or any(map(self._looks_layered, paths))

    def all(self) -> list[str]:
        return [name for name in (DEFAULT, *self._folders()) if self.exists(name)]

    def automatic(self, folders: list[str], *, is_wanted: bool) -> str | None:
        """The namespace of a workspace or, failing that, of its project, which comes last.

        There is none unless it is wanted or the project has one on some branch.
        """
        existing = self._folders()
        used = []
        for folder in folders if existing or is_wanted else ():
            name = os.path.basename(folder)
            base, prefix = normal_name(name), normal_name(f"{name}__")
            is_used = any(
                self.exists(other)
                for other in existing
                if other == base or other.startswith(prefix)
            )
            if base != DEFAULT and (is_used or is_wanted):
                checkout = git.find_checkout(folder, self._state.home, self._probes)
                branch = checkout.branch(self._probes) if checkout else ""
                used.append((base, normal_name(f"{name}__{branch}") if branch else base, is_used))
        usable = [choice for choice in reversed(used) if choice[1] not in _RESERVED]
        best_first = sorted(
            usable, key=lambda c: (c == used[0] and self.exists(c[1]), c[2]), reverse=True
        )
        return next((name for base, name, _ in best_first if self._claim(base, folders[-1])), None)

    def _folders(self) -> list[str]:
        names = self._probes.names(self._root)
        return [n for n in names if n == normal_name(n) and n not in (DEFAULT, *_RESERVED)]

    def _claim(self, base: str, project: str) -> bool:
        """Bind a name to the first project that uses it, for as long as that project exists."""
        path, project = self._state.path("namespaces.json"), os.path.realpath(project)

        def owner(document: Document | None) -> str | None:
            bound = json_files.decode(document).get(base)
            return bound if isinstance(bound, str) and self._probes.is_folder(bound) else None

        def bind(document: Document | None) -> str:
            table = {**json_files.decode(document), base: owner(document) or project}
            return json_files.encode(table, document, final_newline=True)

        with suppress(files.Unreadable, ValueError, Refusal):
            self._probes.depend_on(path)
            if owner(files.read(path)) is None:
                self._state.rewrite(path, bind)
            return owner(files.read(path)) == project
        return False

    def _looks_layered(self, path: str) -> bool:
        try:
            text = self._probes.text(path)
        except files.Unreadable:
            return True
        return any(mark in text for mark in (FACTS_TITLE, index_file.TITLE, index_file.BEGIN))
