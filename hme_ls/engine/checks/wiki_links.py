"""`[[links]]` that lead to no note, or to several."""

import os
import re
from collections.abc import Iterator

from rapidfuzz import fuzz

from hme_ls.dialects.contents import stem
from hme_ls.dialects.notes.contents import INDEX_NAME, Notes
from hme_ls.engine.checks.problem import File, Fix, Problem, quoted
from hme_ls.engine.entries import links, lookup
from hme_ls.engine.entries.spans import Span
from hme_ls.errors import Refusal
from hme_ls.model import Entry
from hme_ls.storage import files
from hme_ls.text.names import bare_name, composed, fold_name

_MOST_SUGGESTIONS = 3
_CODE = re.compile(r"""(?:\.{3}|[:"'$<{]).*|[\d\s,.]+|.*\.(?:png|jpe?g|gif|svg|pdf)""")
"""What code and embedded files put in double brackets: `[[...slug]]`, `df[["a"]]`, `x[[1]]`."""


def check(file: File) -> Iterator[Problem]:
    found = [link for link in links.links_in(file.contents, file.path) if link.wiki]
    faulty: dict[str, list[Entry]] = {}
    for target in {link.target for link in found}:
        notes = lookup.resolve(file.workspace, target, file.mount)
        if links.is_ambiguous(notes) if notes else _is_missing(file, target):
            faulty[target] = notes
    for link in (link for link in found if link.target in faulty):
        notes = faulty[link.target]
        span, name = Span.between(file.document, *link.span), quoted(link.target)
        if notes:
            paths = ", ".join(os.path.basename(note.path) for note in notes[:5])
            message = f"{name} could mean {len(notes)} notes: {paths}."
            yield Problem(file.path, span, "ambiguous-link", message, tuple(notes))
        else:
            yield Problem(file.path, span, "broken-link", f"No note is named {name}.")


def fixes(file: File, problem: Problem) -> Iterator[Fix]:
    span = problem.span.offsets(file.document)
    link = next(link for link in file.document.wiki_links if link.span == span)
    for note in problem.entries or suggestions(file, link.target):
        if name := links.spelling_for(file.workspace, file.mount, note):
            text = Span.between(file.document, *link.target_span).replaced(file.document, name)
            yield Fix(f"Link to {quoted(name)}", {file.path: text})
    if not problem.entries:
        yield from _creation(file, link.target)


def suggestions(file: File, name: str) -> list[Entry]:
    """The notes whose names are close enough to have been meant."""
    notes = [e for m in file.workspace for e in m.contents.entries.values() if e.name is not None]
    near = lookup.closest(notes, name, by_name=True)
    alike = [note for note in near if _is_alike(bare_name(name), bare_name(note.name or ""))]
    return alike[:_MOST_SUGGESTIONS]


def _is_alike(one: str, other: str) -> bool:
    """A part of a name is a good hint, unless it is so short that any name holds it."""
    is_short = min(len(one.encode()), len(other.encode())) < 3
    return (fuzz.ratio if is_short else fuzz.WRatio)(one, other) >= 70


def _creation(file: File, name: str) -> Iterator[Fix]:
    workspace, scope = file.workspace, file.mount.place.scope
    home = file.mount if file.contents.index else workspace.notes(scope)
    draft = home.contents.draft(workspace.now)
    try:
        files.resolve(home.place.root, home.place.fence)
        draft.add(Entry(tier="note", text="", name=composed(name), created=workspace.now))
    except (Refusal, files.Unreadable):
        return
    if not isinstance(draft, Notes):
        draft.reindex(workspace.settings, lambda: lambda entry: (entry.created,))
    texts = {path: draft.document(path).text for path in draft.edits}
    yield Fix(f"Create the note {quoted(name)}", texts)


def _is_missing(file: File, target: str) -> bool:
    """A link to no note may be code, or mean the index or a file that cannot be read."""
    faulty = {bare_name(stem(path)) for m in file.workspace for path in m.contents.faults}
    is_index = fold_name(target) == fold_name(INDEX_NAME)
    is_unread = bare_name(target) in faulty or "facts" in faulty
    return not (is_index or is_unread or _CODE.fullmatch(target))
