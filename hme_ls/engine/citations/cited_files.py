"""From memory to the files that it cites, and from a file to the entries that cite it."""

import heapq
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple, get_args

from hme_ls.dialects.contents import Contents, remembered
from hme_ls.engine.citations import staleness
from hme_ls.engine.codebase import loose_lines, scanning
from hme_ls.engine.codebase.codebase import Codebase
from hme_ls.engine.codebase.resolving import Resolved, Stale, resolve
from hme_ls.engine.codebase.scanning import Citation
from hme_ls.engine.entries.spans import Span
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry
from hme_ls.real_paths import real_path
from hme_ls.text.document import Document

Way = Literal["path", "name", "folder"]


class CitedFile(NamedTuple):
    span: Span
    written: str
    path: str | None
    """The file or folder that it means now: the new one if it moved, and None if it is gone."""
    line: int | None
    stale: Stale | None


class Citing(NamedTuple):
    entry: Entry
    by: Way
    written: str


def in_document(workspace: Workspace, path: str) -> list[CitedFile]:
    """What the live entries of a memory file cite, in order. Nothing until the code is read."""
    mount, codebase = workspace.owner(path), current_codebase(workspace)
    if mount is None or codebase is None or not staleness.is_checked(workspace, mount):
        return []
    cited = []
    for span, found in located(
        codebase, mount.contents, loose_lines.with_entries(mount.contents, path)
    ):
        target = found.stale.moved_to if found.stale else found.paths[0]
        place = codebase.tree.absolute(target) if target else None
        cited.append(CitedFile(span, found.written, place, found.line, found.stale))
    return cited


def located(
    codebase: Codebase, contents: Contents, entries: Iterable[Entry]
) -> Iterator[tuple[Span, Resolved]]:
    """The citations of those of `entries` that are live, each with its place in its file."""
    for entry in entries:
        if entry.live:
            for found in resolve(codebase, contents, entry):
                yield span_of(found, entry, contents.document(entry.path)), found


def span_of(found: Resolved, entry: Entry, document: Document) -> Span:
    start = document.line_starts[entry.line] + found.start
    return Span.between(document, start, start + len(found.written))


def current_codebase(workspace: Workspace) -> Codebase | None:
    tracker = staleness.follow(workspace)
    return tracker.codebase if tracker else None


def citing(workspace: Workspace, path: str, *, include_archive: bool = False) -> list[Citing]:
    """The live entries that cite a file or folder: by path, by name, then by the deepest folder.

    It goes by the text alone, so the file need not exist. With `include_archive`, archived facts
    and global entries count too.
    """
    root = staleness.code_root(workspace)
    if root is None or (relative := _relative(path, root)) is None:
        return []
    parts = relative.split("/")
    mounts = [
        mount
        for mount in workspace
        if staleness.is_checked(workspace, mount)
        or (include_archive and mount.place.scope == "global")
    ]
    found = [
        Citing(entry, way, citation.written)
        for depth in range(len(parts), 0, -1)
        for mount in mounts
        for entry, citation in _naming(mount.contents, parts[depth - 1])
        if entry.live or (include_archive and entry.name is None)
        if (way := _way(cited := _parts(citation, entry, root), citation, parts, depth))
        if not _means_another(root, cited, depth)
    ]
    closest: dict[str, Citing] = {}
    for one in sorted(found, key=lambda one: get_args(Way).index(one.by)):
        closest.setdefault(one.entry.id, one)
    return list(closest.values())


def _relative(path: str, root: str) -> str | None:
    path = os.path.normpath(path)
    if not path.startswith(os.path.join(root, "")):
        root = real_path(root)  # A host may have resolved the links in its path.
    is_inside = path.startswith(os.path.join(root, ""))
    return os.path.relpath(path, root).replace(os.sep, "/") if is_inside else None


def _parts(citation: Citation, entry: Entry, root: str) -> list[str]:
    target: str | None = citation.target
    if citation.target.startswith(("../", "/")) or os.path.isabs(citation.target):
        target = _relative(os.path.join(os.path.dirname(entry.path), citation.target), root)
    return [part for part in (target or "").split("/") if part not in ("", ".")]


def _way(cited: list[str], citation: Citation, parts: list[str], depth: int) -> Way | None:
    """How a citation refers to the path `parts`, if it names the first `depth` of them."""
    if not cited or parts[:depth][-len(cited) :] != cited:
        return None
    if depth < len(parts):
        return "folder" if "/" in citation.target else None
    return "name" if len(cited) == 1 < len(parts) else "path"


def _means_another(root: str, cited: list[str], depth: int) -> bool:
    """`src/db.py` does not mean `web/src/db.py` in a project that has both."""
    return 1 < len(cited) < depth and os.path.lexists(os.path.join(root, *cited))


def _naming(contents: Contents, name: str) -> list[tuple[Entry, Citation]]:
    """The citations whose last part is `name`. Only the lines that hold it are scanned."""
    known = _known_names(contents)
    if name not in known:
        ending = re.compile(rf"{re.escape(name)}(?![/.]?[\w-])", re.ASCII)
        known[name] = [
            (entry, citation)
            for entry in contents.entries.values()
            if name in (text := entry.source[: scanning.MOST_SCANNED]) and ending.search(text)
            for line in filter(ending.search, text.split("\n"))
            for citation in scanning.citations(line)
            if citation.name == name
        ]
    return known[name]


@remembered
def _known_names(contents: Contents) -> dict[str, list[tuple[Entry, Citation]]]:
    return {}


def completions(workspace: Workspace, typed: str, limit: int = 200) -> list[str]:
    """The project's paths in which a part starts with `typed`, shortest first."""
    tracker = staleness.follow(workspace, needs_code=True)
    if tracker is None or tracker.codebase is None:
        return []
    tree, typed = tracker.codebase.tree, typed.removeprefix("./").lower()
    matching = [path for path in tree.paths() if f"/{typed}" in f"/{path.lower()}"]
    best = heapq.nsmallest(
        2 * limit, matching, key=lambda p: (not p.lower().startswith(typed), p.count("/"), p)
    )
    return list(islice((path for path in best if not tree.is_ignored(path)), limit))
