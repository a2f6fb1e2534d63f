"""Parsed contents as bytes, so that a large store need not be parsed again at every start."""

import os
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from hme_ls.model import Entry
from hme_ls.text.document import Document


class SavedFile(NamedTuple):
    """A file, by its path from the store's root. Its entries have no path."""

    path: str
    text: str
    bom: str
    modified: float
    entries: list[Entry]
    body: tuple[int, int] | None
    """For a note that fills its file, where its text is. It then has no text or source either."""


_decode_file = msgspec.msgpack.Decoder(SavedFile).decode


class SavedParse(msgspec.Struct, array_like=True):
    files: list[msgspec.Raw]
    """Each a `SavedFile`. One call for them all would hold up every other client."""
    names: dict[str, list[str]]
    conflicts: list[str]


def saved_file(root: str, document: Document, entries: list[Entry]) -> msgspec.Raw:
    path, body = document.path, None
    if len(entries) == 1 and entries[0].source is document.text:
        start = document.text.rfind(entries[0].text)
        body = (start, start + len(entries[0].text)) if start >= 0 else None
    bare = [
        replace(e, path="", text="", source="") if body else replace(e, path="") for e in entries
    ]
    file = SavedFile(
        relative(root, path), document.text, document.bom, document.modified, bare, body
    )
    return msgspec.Raw(msgspec.msgpack.encode(file))


def restored_file(root: str, saved: msgspec.Raw) -> tuple[Document, list[Entry]]:
    file = _decode_file(saved)
    path, text = absolute(root, file.path), file.text
    if file.body:
        entries = [replace(file.entries[0], path=path, source=text, text=text[slice(*file.body)])]
    else:
        entries = [replace(entry, path=path) for entry in file.entries]
    return Document(path, text, file.bom, file.modified), entries


def relative(root: str, path: str) -> str:
    is_inside = path.startswith(root + os.sep)
    return path[len(root) + 1 :] if is_inside else os.path.relpath(path, root)


def absolute(root: str, path: str) -> str:
    joined = root + os.sep + path
    return os.path.normpath(joined) if path.startswith(os.pardir) else joined
