"""An index and its notes, out of step: pointers to nothing, and notes that nothing mentions."""

import os
from collections.abc import Iterator

from msgspec.structs import replace

from hme_ls.dialects.contents import stem
from hme_ls.dialects.notes import pointers
from hme_ls.dialects.notes.contents import Notes
from hme_ls.engine.checks.problem import File, Fix, Problem, quoted
from hme_ls.engine.checks.wiki_links import suggestions
from hme_ls.engine.entries import links, spans
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.entries.spans import Span
from hme_ls.text.credentials import mask
from hme_ls.text.lines import utf16_length
from hme_ls.text.markdown import Link


def check_pointers(file: File) -> Iterator[Problem]:
    contents, root = file.contents, file.mount.place.root + os.sep
    for link in links.links_in(contents, file.path) if file.path == contents.index else ():
        is_plain = root + link.target in contents.documents
        if link.wiki or is_plain or links.follow(file.workspace, file.mount, file.path, link):
            continue
        if _is_dead(contents, link) if isinstance(contents, Notes) else not contents.faults:
            message = f"This points to {quoted(link.target)}, which does not exist."
            yield Problem(
                file.path, Span.between(file.document, *link.span), "dead-pointer", message
            )


def _is_dead(notes: Notes, link: Link) -> bool:
    """An index also links into the repository, and only the store's own folders are known."""
    key = pointers.target_key(link.target)
    if key.startswith((".", "/", "~", "$")) or "/." in key:
        return False
    if _is_dead not in notes.memo:
        notes.memo[_is_dead] = set(map(os.path.dirname, (notes.index, *notes.documents)))
    path = os.path.join(notes.place.root, *key.split("/"))
    return os.path.dirname(path) in notes.memo[_is_dead] and not os.path.lexists(path)


def pointer_fixes(file: File, problem: Problem) -> Iterator[Fix]:
    contents, index, workspace = file.contents, file.document, file.workspace
    if not isinstance(contents, Notes):
        draft = contents.draft(workspace.now)
        draft.reindex(workspace.settings, Heat(file.mount, workspace.now).ranking)
        if file.path in draft.edits:
            texts = {file.path: draft.document(file.path).text}
            yield Fix("Bring the index up to date", texts, is_certain=True)
        return
    span = problem.span.offsets(index)
    link = next(link for link in index.file_links if link.span == span)
    name = stem(pointers.target_key(link.target))
    namesakes = contents.namesakes(name)
    for note in namesakes or suggestions(file, name):
        if note.live and note.id in contents.entries:
            relative = contents.relative(note.path)
            text = Span.between(index, *link.target_span).replaced(
                index, pointers.link_target(relative)
            )
            has_moved = len(namesakes) == 1 and not note.pointer and stem(note.path) == name
            yield Fix(f"Point to {quoted(relative)}", {file.path: text}, is_certain=has_moved)
    number = problem.span.line
    line = index.lines[number]
    pointer = pointers.parse_pointer(line) if line.count("](") == 1 else None
    if pointer:
        yield Fix("Remove the pointer", {file.path: index.spliced(number, number + 1)})
    # With the note gone, its hook may be all that is left of it.
    if pointer is None or pointer.hook:
        text = problem.span.replaced(index, link.label)
        yield Fix("Remove the link and keep its text", {file.path: text})


def check_listed(file: File, backlinks: links.Backlinks) -> Iterator[Problem]:
    contents = file.contents
    if not isinstance(contents, Notes) or contents.index in contents.faults:
        return
    for note in file.entries if file.path != contents.index else ():
        if note.live and not note.pointer:
            sources = backlinks.sources(file.workspace, links.spellings(contents, note))
            if sources <= {file.path}:
                message = "No index or note mentions this note, so only `recall` finds it."
                yield Problem(file.path, spans.heading(contents, note), "unlisted-note", message)


def listing_fixes(file: File, problem: Problem) -> Iterator[Fix]:
    contents = file.contents
    if isinstance(contents, Notes):
        index, note = contents.document(contents.index), file.entries[0]
        safe = replace(note, description=mask(note.description), text=mask(note.text))
        text = index.appended([contents.new_pointer(safe)])
        fits = len(index.lines) < pointers.MAX_LINES and utf16_length(text) <= pointers.MAX_UNITS
        yield Fix("Add its pointer to the index", {index.path: text}, is_certain=fits)
