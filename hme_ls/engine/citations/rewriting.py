"""Rewriting citations after a file or folder has moved."""

import os
import posixpath
from collections.abc import Iterable, Mapping

from hme_ls.dialects.contents import Contents
from hme_ls.engine.citations import staleness
from hme_ls.engine.citations.cited_files import current_codebase, located
from hme_ls.engine.codebase import loose_lines
from hme_ls.engine.codebase.codebase import Codebase
from hme_ls.engine.entries.spans import Span
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.text.document import Document


def after_rename(workspace: Workspace, renames: Mapping[str, str]) -> dict[str, str]:
    """New text for each memory file that cites one of these files or folders, by its old path."""
    if (codebase := current_codebase(workspace)) is None:
        return {}
    pairs = (map(codebase.tree.relative, pair) for pair in renames.items())
    moves = {old: new for old, new in pairs if old and new}
    texts: dict[str, str] = {}
    for mount in workspace:
        if staleness.is_checked(workspace, mount):
            texts |= after_moves(codebase, mount.contents, mount.contents.documents, moves)
    return texts


def after_moves(
    codebase: Codebase,
    contents: Contents,
    paths: Iterable[str],
    moves: Mapping[str, str],
    *,
    only_stale: bool = False,
) -> dict[str, str]:
    """The same for some files of one store. `moves` holds paths in the project, with no end slash.

    With `only_stale`, a citation changes only if it is stale and its new path exists.
    """
    texts = {}
    for path in paths:
        document, entries = contents.document(path), loose_lines.with_entries(contents, path)
        text = document.text
        for span, found in reversed(list(located(codebase, contents, entries))):
            old = found.stale.path if found.stale else found.paths[0]
            new = _moved(old, moves) if old and len(found.paths) <= 1 else None
            if old and new and (not only_stale or (found.stale and codebase.tree.has(new))):
                start, end = span.offsets(document)
                text = text[:start] + respelled(codebase, document, span, old, new) + text[end:]
        if text != document.text:
            texts[path] = text
    return texts


def _moved(path: str, moves: Mapping[str, str]) -> str | None:
    for old, new in moves.items():
        if path == old or path.startswith(f"{old}/"):
            return new + path.removeprefix(old)
    return None


def respelled(codebase: Codebase, document: Document, span: Span, old: str, new: str) -> str:
    """How to cite `new` where `span` cites `old`: from the same folder, if that still works.

    With `ui/a.py` written for `app/ui/a.py`, the new path `app/web/a.py` is spelled `web/a.py`.
    """
    start, end = span.offsets(document)
    written, old, new = document.text[start:end], old.rstrip("/"), new.rstrip("/")
    is_link = document.text.endswith("](", 0, start)
    target = written.replace("\\", "/").replace("%20", " ")
    closing, target = "/" * target.endswith("/"), target.rstrip("/")
    folder = codebase.tree.relative(os.path.dirname(document.path))
    if target.endswith(old) and not target.startswith("../"):
        spelled = target.removesuffix(old) + new
    elif folder is not None and posixpath.normpath(posixpath.join(folder, target)) == old:
        spelled = posixpath.relpath(f"/{new}", f"/{folder}")
    elif "/" not in target and not closing:
        spelled = posixpath.basename(new)
    else:
        spelled = new.removeprefix(old.removesuffix(target.removeprefix("./")))
    spelled = spelled.replace(" ", "%20") if is_link else spelled
    return (spelled + closing).replace("/", "\\" if "\\" in written else "/")
