"""Following links backwards: which files mention a note, and whether any does."""

import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from hme_ls.dialects.contents import Contents, name_key
from hme_ls.engine.entries import links, spans
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.model import Entry
from hme_ls.text.document import Document, per_document
from hme_ls.text.markdown import FILE_LINK, Link, file_target

_WIKI_TARGET = re.compile(r"\[\[([^\[\]\n|]{1,500})")
_MEM_TARGET = re.compile(r"mem:([\w./-]{0,200}\w)")
_SLUG_IN_CODE = re.compile(r"`([^\W_]++[_-][\w-]{1,100}+)`")
_EXTENSION = re.compile(r"\.md\b", re.ASCII | re.IGNORECASE)
_NAME_BACKWARDS = re.compile(r"[^\n()\[\]/\\`\"<>|*:]{0,100}")
_WORD_START = re.compile(r"(?<![A-Za-z0-9_-])\w")
_MOST_WORDS = 6
_MOST_CHECKED = 32
_LONGEST_CHECKED = 100_000
_FILES_PER_STEP = 20


class Reference(NamedTuple):
    mount: Mount
    document: Document
    link: Link


class Backlinks:
    """Which files mention which names. Each question first takes in what has changed."""

    def __init__(self) -> None:
        self._sources: dict[str, set[str]] = defaultdict(set)
        self._seen: Workspace | None = None
        self._mutex = threading.Lock()

    def prepare(self, workspace: Workspace) -> Iterator[None]:
        """Scan the files in small steps, so that the first question finds little left to do."""
        changed = changed_files(self._seen, workspace)
        while step := list(islice(changed, _FILES_PER_STEP)):
            for tag, path in step:
                mentions(workspace, tag, path)
            yield

    def sources(self, workspace: Workspace, keys: Iterable[str]) -> set[str]:
        """The files that may mention one of `keys`."""
        with self._mutex:
            if workspace is not self._seen:
                self._take_in(workspace)
            return {path for key in keys for path in self._sources.get(key, ())}

    def references(self, workspace: Workspace, note: Entry) -> list[Reference]:
        """The links that lead to a note, by file and position."""
        keys = workspace.mount_of(note).contents.link_keys(note)
        paths = sorted(self.sources(workspace, keys))
        return [found for path in paths for found in _references(workspace, path, note, keys)]

    def linking_files(self, workspace: Workspace, note: Entry) -> list[str]:
        """The other files that link to a note. In a long file or list, a mention passes for one."""
        contents = workspace.mount_of(note).contents
        keys, own_file = contents.link_keys(note), {note.path} if contents.stem(note) else set()
        paths = sorted(self.sources(workspace, keys) - own_file)

        def may_link(path: str) -> bool:
            is_long = len(holder(workspace, path).contents.documents[path].text) > _LONGEST_CHECKED
            return is_long or any(_references(workspace, path, note, keys))

        return [*filter(may_link, paths[:_MOST_CHECKED]), *paths[_MOST_CHECKED:]]

    def is_unlisted(self, workspace: Workspace, note: Entry) -> bool:
        """Whether a live note is missing from a hand-kept index, and no other file mentions it."""
        contents = workspace.mount_of(note).contents
        has_list = contents.index in contents.documents and not contents.index_is_generated
        if not has_list or note.name is None or not note.live or note.pointer:
            return False
        is_about_folder = name_key(note.path) == "readme"
        return not is_about_folder and self.sources(workspace, contents.link_keys(note)) <= {
            note.path
        }

    def _take_in(self, workspace: Workspace) -> None:
        changes = [
            (path, mentions(self._seen, tag, path), mentions(workspace, tag, path))
            for tag, path in changed_files(self._seen, workspace)
        ]
        for path, old, new in changes:
            for key in set(old).difference(new):
                self._sources[key].discard(path)
                if not self._sources[key]:
                    del self._sources[key]
        for path, old, new in changes:
            for key in set(new).difference(old):
                self._sources[key].add(path)
        self._seen = workspace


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


def mentions(workspace: Workspace | None, tag: str, path: str) -> tuple[str, ...]:
    """The `name_key` of all that a file may be naming. It errs towards more, and parses little."""
    mount = workspace.mounts.get(tag) if workspace else None
    document = mount.contents.documents.get(path) if mount else None
    return _mentions(document, mount.contents) if mount and document else ()


@per_document
def _mentions(document: Document, contents: Contents) -> tuple[str, ...]:
    keys = set[str]().union(*(found for _, found in document.scanned(_keys)))
    if contents.index_is_generated and document.path == contents.index:
        keys.update(_links_by_key(document, contents))
    return tuple(keys)


def _keys(text: str) -> tuple[str, ...]:
    return tuple(map(name_key, set(_names(text))))


def _names(text: str) -> Iterator[str]:
    """Links, slugs in backticks, and file names in prose, whose start is not known."""
    for target in set(_WIKI_TARGET.findall(text)):
        yield target.rstrip("\\")
        if "#" in target:
            # The sign starts an anchor, or belongs to a name such as `C#`.
            name = target.partition("#")[0]
            yield from (name, name + "#", target.rpartition("#")[0])
    yield from _MEM_TARGET.findall(text)
    yield from _SLUG_IN_CODE.findall(text)
    ends = [extension.start() for extension in _EXTENSION.finditer(text)]
    for backwards in {text[max(end - 100, 0) : end][::-1] for end in ends}:
        run = found[0][::-1] if (found := _NAME_BACKWARDS.match(backwards)) else ""
        starts = [word.start() for word in _WORD_START.finditer(run)]
        yield from (run[start:] for start in starts[-_MOST_WORDS:])
    if "](" in text:
        yield from map(file_target, FILE_LINK.finditer(text))


def _references(
    workspace: Workspace, path: str, note: Entry, keys: set[str]
) -> Iterator[Reference]:
    mount = holder(workspace, path)
    document = mount.contents.documents[path]
    for offset, stretch in spans.stretches(mount.contents, path, _lines_near(document, keys)):
        table = _links_by_key(stretch, mount.contents)
        alike = {link for key in keys for link in table.get(key, ())}
        for link in sorted(alike, key=lambda link: link.span):
            if any(other.id == note.id for other in links.follow(workspace, mount, path, link)):
                yield Reference(mount, document, link.shifted(offset))


def _lines_near(document: Document, keys: set[str]) -> Iterator[int]:
    """The lines of each chunk that may mention one of `keys`."""
    chunks = [*document.scanned(_keys), (len(document.text), ())]
    for (start, found), (end, _) in pairwise(chunks):
        if not keys.isdisjoint(found):
            yield from range(document.position(start)[0], document.position(end - 1)[0] + 1)


@per_document
def _links_by_key(document: Document, contents: Contents) -> dict[str, list[Link]]:
    """An index can hold thousands of links, and only those spelled like a note need following."""
    table: dict[str, list[Link]] = {}
    for link in links.sorted_links(document, contents):
        for key in set(map(name_key, link.readings())):
            table.setdefault(key, []).append(link)
    return table
