"""Taking a model's word for an entry or a namespace as it was meant.

A model names things as they were shown to it: by id, as a link, by path or by a title in the index.
"""

import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.engine.entries import lookup
from hme_ls.engine.stores.namespaces import DEFAULT
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import InvalidParams
from hme_ls.model import Entry, Scope
from hme_ls.text.markdown import wiki_links

_ID = re.compile(rf"[0-9a-f]{{{TAG_LENGTH}}}-[0-9a-f]{{12}}\S{{0,8}}$")
_SCOPES = {"global": DEFAULT, "project": ""}


def fact(text: str) -> dict[str, Any]:
    """The parameter that says which one-line fact `old_text` means."""
    return {"id" if _is_id(text, "old_text") else "old_text": text}


def note(workspace: Workspace, text: str, field: str) -> dict[str, Any]:
    """The parameter that says which note is meant. A note's own name always wins."""
    if _is_id(text, field):
        return {"id": text}
    if lookup.resolve(workspace, text):
        return {"name": text}
    if text.startswith("[[") and (links := wiki_links(text)):
        return {"name": links[0].target}
    shown = list(_shown_as(workspace, text))
    if len(shown) == 1:
        return {"id": shown[0].id}
    return {"name": text.rpartition("sops/")[2]}


def index_fact(workspace: Workspace, text: str, scope: Scope) -> Entry | None:
    """The fact that `old_text` means among those written in an index."""
    lines = [e for e in workspace.entries() if (e.tier, e.name, e.scope) == ("note", None, scope)]
    found = [entry for entry in lines if entry.id == text] or lookup.by_text(lines, text)
    return found[0] if len(found) == 1 else None


def namespace(workspace: Workspace, name: str) -> str:
    """Replies say `project` and `global`. A new namespace of that name would hide the note."""
    word = name.strip().lower()
    is_scope = word in _SCOPES and not workspace.layout.namespaces.exists(word)
    return _SCOPES[word] if is_scope else name


def _is_id(text: str, field: str) -> bool:
    if not text.strip():
        raise InvalidParams(f"Say which entry: `{field}` is missing or blank.")
    return bool(_ID.match(text))


def _shown_as(workspace: Workspace, text: str) -> Iterator[Entry]:
    """The notes that have this path to themselves, or this title in an index."""
    ending, title = os.sep + os.path.normpath(unquote(text)), f"[{text}]("
    for entry in workspace.entries():
        is_path = entry.path == text or entry.path.endswith(ending)
        has_file = is_path and workspace.mount_of(entry).contents.stem(entry) is not None
        if has_file or (title in entry.pointer and entry.pointer.count("](") == 1):
            yield entry
