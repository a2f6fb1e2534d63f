"""Following links, from a file to the notes that they mean."""

import os
from bisect import bisect_left
from collections.abc import Iterable

from hme_ls.dialects.contents import Contents, name_key, stem
from hme_ls.dialects.table import is_other_layer
from hme_ls.engine.entries import lookup, spans
from hme_ls.engine.entries.spans import Span
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.model import Entry
from hme_ls.text.document import Document, per_document
from hme_ls.text.markdown import Link, normal_target, wiki_links


def links_in(contents: Contents, path: str) -> list[Link]:
    """A file's links, in order. Each line that a dialect generates in an index counts as one."""
    return sorted_links(contents.document(path), contents)


def links_near(contents: Contents, path: str, lines: Iterable[int]) -> list[Link]:
    """The links on some lines, and perhaps others, in order."""
    found: list[Link] = []
    for offset, stretch in spans.stretches(contents, path, lines):
        within = sorted_links(stretch, contents)
        found += [link.shifted(offset) for link in within] if offset else within
    return found


@per_document
def sorted_links(document: Document, contents: Contents) -> list[Link]:
    return sorted(contents.links(document), key=lambda link: link.span)


def follow(workspace: Workspace, mount: Mount, path: str, link: Link) -> list[Entry]:
    """The notes that a link in the file at `path` means: none, one, or several that tie."""
    if not link.wiki:
        note = mount.contents.file_linked(path, link)
        return [note] if note else []
    if len(notes := mount.contents.live_notes_named(link.target)) == 1:
        return notes  # Nothing in another store could come closer.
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
    starts = document.line_starts
    found = links_near(contents, document.path, range(first, last + 1))
    low, high = (
        bisect_left(found, starts[min(line, len(starts) - 1)], key=lambda link: link.span[0])
        for line in (first, last + 1)
    )
    return found[low:high]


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
