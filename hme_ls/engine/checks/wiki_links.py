"""`[[links]]` that lead to no note, or to several."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from rapidfuzz import fuzz

from hme_ls.engine.changes import rename
from hme_ls.engine.checks.check import Check, Overview, on_note_names
from hme_ls.engine.checks.problem import File, Fix, Problem, ProblemKind, quoted, texts_of
from hme_ls.engine.entries import links, lookup, spans
from hme_ls.engine.entries.backlinks import Backlinks
from hme_ls.engine.entries.passages import by_passage
from hme_ls.engine.entries.spans import Span
from hme_ls.errors import Refusal
from hme_ls.model import Entry
from hme_ls.storage import files
from hme_ls.text.document import Document
from hme_ls.text.markdown import Link, wiki_links
from hme_ls.text.names import bare_name, composed

_MOST_SUGGESTIONS = 3
_MANY_ENTRIES = 100
_BRACKETED = re.compile(r"\[\[([^\[\]\n]{0,500})")


def _find(file: File, overview: Overview) -> Iterator[Problem]:
    workspace, mount, path = file.workspace, file.mount, file.path
    followed: dict[tuple[str, str], list[Entry]] = {}
    for link in _doubtful_links(file):
        if (notes := followed.get(key := (link.target, link.anchor))) is None:
            notes = followed[key] = links.follow(workspace, mount, path, link)
        if links.is_ambiguous(notes):
            paths = ", ".join(workspace.mount_of(n).contents.relative(n.path) for n in notes[:5])
            message = f"{quoted(link.target)} could mean {len(notes)} notes: {paths}."
            span = Span.between(file.document, *link.span)
            yield Problem(path, span, AMBIGUOUS, message, tuple(notes))
        elif not notes and links.is_broken(workspace, mount, path, link):
            message = f"No note is named {quoted(link.target)}."
            yield Problem(path, Span.between(file.document, *link.span), BROKEN, message)


def _doubtful_links(file: File) -> list[Link]:
    """The wiki links that need following.

    A file of thousands of entries is checked at each keystroke. There, an entry is parsed only if
    it has something in brackets that is not exactly the name of one live note of the store.
    """
    contents, document = file.contents, file.document
    if len(file.entries) >= _MANY_ENTRIES and "mem:" not in document.text:
        names = Counter(entry.name for entry in contents.entries.values() if entry.live)
        sure = {name for name, count in names.items() if count == 1}
        lines = [
            document.position(offset + start)[0]
            for offset, found in _bracketed(document)
            if not found.keys() <= sure
            for text in found.keys() - sure
            for start in found[text]
        ]
        entries = {line: spans.entry_on(contents, file.path, line) for line in lines}
        if all(entries.values()):
            parsed = {entry.line: entry for entry in entries.values() if entry}
            return [link for entry in parsed.values() for link in _links_of(document, entry)]
    return [link for link in links.links_in(contents, file.path) if link.wiki]


@by_passage
def _bracketed(text: str) -> dict[str, list[int]]:
    """Each text that follows `[[`, with the offsets at which it does."""
    found = defaultdict(list)
    for match in _BRACKETED.finditer(text):
        found[match[1]].append(match.start())
    return found


def _links_of(document: Document, entry: Entry) -> Iterator[Link]:
    offset = document.line_starts[entry.line]
    for link in wiki_links(entry.source):
        (start, end), (first, last) = link.span, link.target_span
        yield link._replace(
            span=(offset + start, offset + end), target_span=(offset + first, offset + last)
        )


def _fixes(file: File, problem: Problem) -> Iterator[Fix]:
    span = problem.span.offsets(file.document)
    link = next(link for link in _doubtful_links(file) if link.span == span)
    if not problem.entries:
        yield from unfinished_rename(file, link.target)
    for note in problem.entries or suggestions(file, link.target):
        if name := links.spelling_for(file.workspace, file.mount, note):
            text = Span.between(file.document, *link.target_span).replaced(file.document, name)
            yield Fix(f"Link to {quoted(name)}", {file.path: text})
    if not problem.entries:
        yield from _creation(file, link.target)


def unfinished_rename(file: File, name: str) -> Iterator[Fix]:
    """An editor's undo can take back the links of a rename, and leave the note renamed."""
    note = rename.renamed_from(file.workspace, name)
    if note and (texts := rename.relinked(file.workspace, Backlinks(), note, name)):
        yield Fix(f"Finish renaming {quoted(name)} to {quoted(note.name or '')}", texts)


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
    draft.reindex(workspace.settings, lambda: lambda entry: (entry.created,))
    yield Fix(f"Create the note {quoted(name)}", texts_of(draft))


BROKEN = ProblemKind("broken-link", "warning", "A link leads to no note.", _fixes)
AMBIGUOUS = ProblemKind("ambiguous-link", "warning", "A link could mean several notes.", _fixes)
CHECK = Check((BROKEN, AMBIGUOUS), _find, depends_on=(on_note_names,))
