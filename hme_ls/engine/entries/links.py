"""Following links, forwards to a note and backwards to the files that mention it."""

import os
import re
import threading
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from hme_ls.dialects.contents import Contents, name_key, stem
from hme_ls.dialects.table import is_other_layer
from hme_ls.engine.entries import lookup, spans
from hme_ls.engine.entries.passages import by_passage
from hme_ls.engine.entries.spans import Span
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.model import Entry
from hme_ls.text.document import Document, per_document
from hme_ls.text.markdown import FILE_LINK, Link, file_target, normal_target, wiki_links

_WIKI_TARGET = re.compile(r"\[\[([^\[\]\n|]{1,500})")
_MEM_TARGET = re.compile(r"mem:([\w./-]{0,200}\w)")
_EXTENSION = re.compile(r"\.md\b", re.ASCII | re.IGNORECASE)
_NAME_BACKWARDS = re.compile(r"[^\n()\[\]/\\`\"<>|*:]{0,100}")
_WORD_START = re.compile(r"(?<![A-Za-z0-9_-])\w")
_MOST_WORDS = 6
_MOST_CHECKED = 32
_LONGEST_CHECKED = 100_000

_mentions: WeakKeyDictionary[Document, tuple[str, ...]] = WeakKeyDictionary()


class Reference(NamedTuple):
    mount: Mount
    document: Document
    link: Link


def links_in(contents: Contents, path: str) -> list[Link]:
    """A file's links, in order. Each line that a dialect generates in an index counts as one."""
    return _sorted_links(contents.document(path), contents)


@per_document
def _sorted_links(document: Document, contents: Contents) -> list[Link]:
    return sorted(contents.links(document), key=lambda link: link.span)


def follow(workspace: Workspace, mount: Mount, path: str, link: Link) -> list[Entry]:
    """The notes that a link in the file at `path` means: none, one, or several that tie."""
    if not link.wiki:
        note = mount.contents.file_linked(path, link)
        return [note] if note else []
    for name in link.readings():
        if notes := lookup.resolve(workspace, name, mount):
            return _nearest(notes, path) if notes[1:] else notes
    return []


def _nearest(notes: list[Entry], path: str) -> list[Entry]:
    """Of notes that tie, those in the same folder as the file at `path`, if there are any."""
    folder = os.path.dirname(path)
    return [note for note in notes if os.path.dirname(note.path) == folder] or notes


def is_broken(workspace: Workspace, mount: Mount, path: str, link: Link) -> bool:
    """Whether a wiki link is surely meant for a note, and no note answers to it."""
    if not link.is_certain or follow(workspace, mount, path, link):
        return False
    for contents in (other.contents for other in workspace):
        if any(name_key(link.target) == name_key(stem(file)) for file in contents.fixed_files):
            return False
        if any(contents.could_hold(file, ["note"], link.target) for file in contents.faults):
            return False
    return True


def dead_pointers(workspace: Workspace, mount: Mount) -> list[Link]:
    """The links in a store's index, other than wiki links, whose note is gone."""
    contents, index = mount.contents, mount.contents.index
    if index is None or (contents.index_is_generated and contents.faults):
        return []
    return [
        link
        for link in links_in(contents, index)
        if not link.wiki
        and not contents.file_linked(index, link)
        and (contents.index_is_generated or _is_gone(mount, link))
    ]


def _is_gone(mount: Mount, link: Link) -> bool:
    """People also link to the project's files from its root, as in `docs/setup.md`."""
    path, project = mount.contents.missing_file(link), mount.place.fence
    if path is None or os.path.lexists(path):
        return False
    folder = os.path.dirname(path)
    if os.path.isdir(folder):
        return not (project and os.path.lexists(os.path.join(project, link.target)))
    top = normal_target(link.target).partition("/")[0]
    is_in_project = project and os.path.lexists(os.path.join(project, top))
    return not is_in_project and _starts_pointer(mount.contents, link)


def pointed_at(
    workspace: Workspace, mount: Mount, document: Document, cursor: Span
) -> tuple[Link | None, list[Entry]]:
    """The link under a cursor and the notes that it means, or else the entry on that line."""
    offset = cursor.offsets(document)[0]
    near = _links_between(mount.contents, document, cursor.line, cursor.line)
    under = [link for link in near if link.span[0] <= offset <= link.span[1]]
    for link in reversed(under):
        notes = follow(workspace, mount, document.path, link)
        if notes or link.wiki:
            return link, notes
    return None, selected(workspace, mount, document, cursor)


def selected(workspace: Workspace, mount: Mount, document: Document, span: Span) -> list[Entry]:
    """The entries that a span touches. In an index, a pointer stands for its note."""
    contents, path = mount.contents, document.path
    last = max(span.line, span.end_line - (span.end_column == 0))
    entries = spans.entries_on(contents, path, span.line, last)
    if path == contents.index:
        start, end = span.offsets(document)
        near = _links_between(contents, document, span.line, last)
        pointers = [link for link in near if not link.wiki or _starts_pointer(contents, link)]
        within = [link for link in pointers if link.span[0] <= start and end <= link.span[1]]
        # A link inside a fact only counts when the cursor is on it.
        facts = {n for fact in entries for n in range(fact.line, spans.last_line(fact) + 1)}
        apart = [link for link in pointers if document.position(link.span[0])[0] not in facts]
        notes = [note for link in within or apart for note in follow(workspace, mount, path, link)]
        entries = notes if within and notes else entries + notes
    return list({entry.id: entry for entry in entries}.values())


def _starts_pointer(contents: Contents, link: Link) -> bool:
    index = contents.document(contents.index or "")
    line, column = index.position(link.span[0])
    pointer = contents.pointer_on(index.lines[line])
    return pointer is not None and pointer.link.span[0] == column


def _links_between(contents: Contents, document: Document, first: int, last: int) -> list[Link]:
    starts, found = document.line_starts, links_in(contents, document.path)
    low, high = (
        bisect_left(found, starts[min(line, len(starts) - 1)], key=lambda link: link.span[0])
        for line in (first, last + 1)
    )
    return found[low:high]


def anchor(document: Document, link: Link) -> str:
    return link.anchor


def can_spell(name: str) -> bool:
    """Whether `[[name]]` means `name` to every reader. Most take `#` for the start of an anchor."""
    is_read_back = [link.target for link in wiki_links(f"[[{name}]]")][:1] == [name]
    return is_read_back and "#" not in name.removesuffix("#")


def spelling_for(workspace: Workspace, mount: Mount, note: Entry) -> str | None:
    """What a link in `mount` must say to lead to `note`, and to no rival."""
    contents = workspace.mount_of(note).contents
    names = [note.name or ""]
    if file := contents.stem(note):
        names += file, contents.relative(note.path)[: -len(".md")]
    for name in names:
        notes = lookup.resolve(workspace, name, mount)
        if can_spell(name) and notes[:1] == [note] and not is_ambiguous(notes):
            return name
    return None


def is_ambiguous(notes: list[Entry]) -> bool:
    """A layered store can hold a fact and a procedure on one topic. A link means both."""
    if len(notes) == 2:
        return not is_other_layer(notes[0], notes[1].entry_type)
    return len(notes) > 2


def spellings(contents: Contents, note: Entry) -> set[str]:
    return contents.link_keys(note)


def mentions(document: Document) -> tuple[str, ...]:
    """Keys for all that a file may be naming. It errs towards more, so it parses little."""
    if (known := _mentions.get(document)) is None:
        keys = set[str]().union(*(found for _, found in _keys(document)))
        if document.path.endswith("index.txt"):
            keys.update(map(name_key, re.findall(r"(?m)^\[L2\] ([^|\r\n]+)", document.text)))
        known = _mentions[document] = tuple(keys)
    return known


@by_passage
def _keys(text: str) -> tuple[str, ...]:
    return tuple(map(name_key, set(_names(text))))


def _names(text: str) -> Iterator[str]:
    """Wiki links, file links, and file names in prose. Where such a name starts is not known."""
    for target in set(_WIKI_TARGET.findall(text)):
        yield target.rstrip("\\")
        if "#" in target:
            # The sign starts an anchor, or ends a name such as `C#`.
            name = target.partition("#")[0]
            yield from (name, name + "#", target.rpartition("#")[0])
    yield from _MEM_TARGET.findall(text)
    ends = [extension.start() for extension in _EXTENSION.finditer(text)]
    for backwards in {text[max(end - 100, 0) : end][::-1] for end in ends}:
        run = found[0][::-1] if (found := _NAME_BACKWARDS.match(backwards)) else ""
        starts = [word.start() for word in _WORD_START.finditer(run)]
        yield from (run[start:] for start in starts[-_MOST_WORDS:])
    if "](" in text:
        yield from map(file_target, FILE_LINK.finditer(text))


def changed_files(before: Workspace | None, after: Workspace) -> Iterator[tuple[str, str]]:
    """The store's tag and the path of each file whose text, entries or fault differ."""
    old_mounts = before.mounts if before else {}
    for tag in old_mounts.keys() | after.mounts.keys():
        old, new = old_mounts.get(tag), after.mounts.get(tag)
        paths: set[str] = set()
        if old and new and old.contents is not new.contents:
            was, now = old.contents, new.contents
            paths.update(path for path, _ in was.documents.items() ^ now.documents.items())
            paths.update(path for path, _ in was.faults.items() ^ now.faults.items())
            if not paths.isdisjoint(now.fixed_files):
                paths.update(p for p, es in now.by_file.items() if was.by_file.get(p) is not es)
        elif not (old and new) and (only := old or new):
            paths.update(only.contents.documents, only.contents.faults)
        yield from ((tag, path) for path in paths)


def holder(workspace: Workspace, path: str) -> Mount:
    """The store of a file that is known to have been read."""
    return next(mount for mount in workspace if path in mount.contents.documents)


def document_in(workspace: Workspace | None, tag: str, path: str) -> Document | None:
    mount = workspace.mounts.get(tag) if workspace else None
    return mount.contents.documents.get(path) if mount else None


class Backlinks:
    """Which files mention which names. Each question first takes in what has changed."""

    def __init__(self) -> None:
        self._sources: dict[str, set[str]] = {}
        self._seen: Workspace | None = None
        self._mutex = threading.Lock()

    def sources(self, workspace: Workspace, keys: Iterable[str]) -> set[str]:
        """The files that may mention one of `keys`."""
        with self._mutex:
            if workspace is not self._seen:
                self._take_in(workspace)
            return {path for key in keys for path in self._sources.get(key, ())}

    def references(self, workspace: Workspace, note: Entry) -> list[Reference]:
        """The links that lead to a note, by file and position."""
        keys = spellings(workspace.mount_of(note).contents, note)
        paths = sorted(self.sources(workspace, keys))
        return [found for path in paths for found in _references(workspace, path, note, keys)]

    def linking_files(self, workspace: Workspace, note: Entry) -> list[str]:
        """The files that link to a note. In a long file or list, a mention passes for a link."""
        keys = spellings(workspace.mount_of(note).contents, note)
        paths = sorted(self.sources(workspace, keys))

        def may_link(path: str) -> bool:
            is_long = len(holder(workspace, path).contents.documents[path].text) > _LONGEST_CHECKED
            return is_long or any(_references(workspace, path, note, keys))

        return [*filter(may_link, paths[:_MOST_CHECKED]), *paths[_MOST_CHECKED:]]

    def _take_in(self, workspace: Workspace) -> None:
        changed = list(changed_files(self._seen, workspace))
        for tag, path in changed:
            if old := document_in(self._seen, tag, path):
                for key in mentions(old):
                    self._sources.get(key, set()).discard(path)
                    if not self._sources.get(key):
                        self._sources.pop(key, None)
        for tag, path in changed:
            if new := document_in(workspace, tag, path):
                for key in mentions(new):
                    self._sources.setdefault(key, set()).add(path)
        self._seen = workspace


def _references(
    workspace: Workspace, path: str, note: Entry, keys: set[str]
) -> Iterator[Reference]:
    mount = holder(workspace, path)
    for link in _by_key(mount.contents, path, keys):
        if any(other.id == note.id for other in follow(workspace, mount, path, link)):
            yield Reference(mount, mount.contents.documents[path], link)


_keyed: WeakKeyDictionary[Document, dict[str, list[Link]]] = WeakKeyDictionary()


def _by_key(contents: Contents, path: str, keys: set[str]) -> list[Link]:
    """A file's links that are spelled like one of `keys`. An index can hold thousands of others."""
    document = contents.documents[path]
    if (table := _keyed.get(document)) is None:
        table = {}
        for link in links_in(contents, path):
            for key in set(map(name_key, link.readings())):
                table.setdefault(key, []).append(link)
        _keyed[document] = table
    return sorted({link for key in keys for link in table.get(key, ())}, key=lambda link: link.span)
