"""Renaming a note: new text for it and for all that names it. An editor applies the result."""

import os
import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from hme_ls.dialects.contents import Contents, stem
from hme_ls.dialects.layered import meta_file
from hme_ls.dialects.layered.contents import Layered
from hme_ls.dialects.layered.meta_file import Meta, Record
from hme_ls.dialects.notes import pointers
from hme_ls.engine.changes.write import MAX_NAME_LENGTH
from hme_ls.engine.entries import links, lookup
from hme_ls.engine.entries.links import Backlinks, Reference
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.model import Entry
from hme_ls.text import frontmatter
from hme_ls.text.document import Document
from hme_ls.text.lines import one_line
from hme_ls.text.names import composed

_FILE_NAME = re.compile(r"[^/\\]*\Z")


class Renaming(NamedTuple):
    texts: dict[str, str]
    """By the files' present paths."""
    moves: dict[str, str]


def rename(
    workspace: Workspace, backlinks: Backlinks, note: Entry, name: str, *, move_file: bool
) -> Renaming:
    name, contents = composed(name.strip()).removesuffix(".md"), workspace.mount_of(note).contents
    _check(workspace, note, name)
    path = contents.free_path(name, note) if move_file and contents.stem(note) else note.path
    plan = _Plan(workspace, note, name, path)
    plan.relink(backlinks.references(workspace, note))
    plan.rerelate()
    if isinstance(contents, Layered):
        plan.retitle(contents)
    else:
        plan.rename_field()
    texts = {path: document.text for path, document in plan.documents.items()}
    return Renaming(texts, {note.path: path} if path != note.path else {})


def _check(workspace: Workspace, note: Entry, name: str) -> None:
    is_plain = len(name) <= MAX_NAME_LENGTH and name == one_line(name) and not {*name} & {*"`\\"}
    if not (is_plain and links.can_spell(name)):
        length = f"1 to {MAX_NAME_LENGTH} characters"
        raise InvalidParams(f"A name is one line of {length}, without [ ] | # \\ or `.")
    workspace.mount_of(note).contents.check_readable()
    # Even a loose namesake would take over some of this note's links, or lose some of its own.
    for rival in (rival for mount in workspace for rival in mount.contents.namesakes(name)):
        if rival.id != note.id:
            message = f'That name is taken by "{lookup.label(rival)}" in {rival.path}.'
            raise Refusal("name-taken", message, path=rival.path)


class _Plan:
    def __init__(self, workspace: Workspace, note: Entry, name: str, path: str) -> None:
        self.documents: dict[str, Document] = {}
        self._workspace, self._note, self._name, self._path = workspace, note, name, path

    def relink(self, references: Iterable[Reference]) -> None:
        """This goes first, while the links are still where they were found."""
        for document, group in groupby(references, lambda reference: reference.document):
            parts: list[str] = []
            done = 0
            for (start, end), new in (c for found in group for c in self._respelled(found)):
                parts += document.text[done:start], new
                done = end
            text = "".join(parts) + document.text[done:]
            if frontmatter.read(text).error and not frontmatter.read(document.text).error:
                where = f"A link in the frontmatter of {document.path}"
                raise InvalidParams(f"{where} cannot hold that name. Leave out quotes and colons.")
            self._put(document.path, text)

    def _respelled(self, reference: Reference) -> list[tuple[tuple[int, int], str]]:
        mount, document, link = reference
        if link.wiki or link.label == "[L2]":
            # A link that another note shares goes on meaning that one.
            is_shared = len(links.follow(self._workspace, mount, document.path, link)) > 1
            return [] if is_shared else [(link.target_span, self._name)]
        changes = []
        if document.path == mount.contents.index and link.label == self._note.name:
            # The agent takes this label for the name.
            start = link.span[0] + 1
            changes.append(((start, start + len(link.label)), self._name))
        if self._path != self._note.path:
            target = document.text[slice(*link.target_span)]
            file = pointers.link_target(os.path.basename(self._path))
            changes.append((link.target_span, _FILE_NAME.sub(lambda _: file, target, count=1)))
        return changes

    def rerelate(self) -> None:
        """Notes also name each other under `related`."""
        for mount in self._workspace:
            for entry in mount.contents.entries.values():
                related = tuple(self._related(mount, name) for name in entry.related)
                if related != entry.related:
                    self._annotate(mount.contents, entry, {"related": related})

    def _annotate(self, contents: Contents, entry: Entry, values: Record) -> None:
        if isinstance(contents, Layered):
            record = meta_file.decode(entry.meta) | values
            self._put_record(contents, entry, contents.record_key(entry), record)
        else:
            document = self._document(entry.path)
            is_on_top = values.keys() <= frontmatter.fields(document).keys()
            places = (values, {}) if is_on_top else ({}, values)
            self._put(entry.path, frontmatter.edited(document, *places))

    def _related(self, mount: Mount, name: str) -> str:
        return self._name if lookup.resolve(self._workspace, name, mount) == [self._note] else name

    def rename_field(self) -> None:
        document = self._document(self._note.path)
        if "name" in frontmatter.fields(document) or stem(self._path) != self._name:
            self._put(document.path, frontmatter.edited(document, {"name": self._name}))

    def retitle(self, contents: Layered) -> None:
        note, document = self._note, self._document(self._note.path)
        is_fact = note.entry_type == "fact"
        marker = "## " if is_fact else "# "
        filled = (n for n in range(note.line, len(document.lines)) if document.lines[n].strip())
        line = next(filled, note.line)
        has_title = "".join(document.lines[line : line + 1]).startswith(marker)
        self._put(note.path, document.spliced(line, line + has_title, [marker + self._name]))
        if note.meta:
            old, new = contents.record_key(note), self._name if is_fact else stem(self._path)
            raw = Meta(self._document(contents.meta)).get(note.entry_type or "fact", old)
            self._put_record(contents, note, old, None)
            self._put_record(contents, note, new, meta_file.decode(raw))

    def _put_record(self, contents: Layered, note: Entry, key: str, record: Record | None) -> None:
        meta = Meta(self._document(contents.meta))
        self._put(contents.meta, meta.text_with(note.entry_type, key, record))

    def _document(self, path: str) -> Document:
        mount = links.holder(self._workspace, path)
        return self.documents.get(path) or mount.contents.documents[path]

    def _put(self, path: str, text: str) -> None:
        if text != self._document(path).text:
            self.documents[path] = Document(path, text)
