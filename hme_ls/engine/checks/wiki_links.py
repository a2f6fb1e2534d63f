"""`[[links]]` that lead to no note, or to several."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from hme_ls.engine.changes import rename
from hme_ls.engine.checks.check import Check, Overview, on_note_names
from hme_ls.engine.checks.problem import File, Fix, Problem, ProblemKind, quoted, texts_of
from hme_ls.engine.entries import links, lookup, shortlists
from hme_ls.engine.entries.backlinks import Backlinks
from hme_ls.engine.entries.spans import Span
from hme_ls.errors import Refusal
from hme_ls.model import Entry
from hme_ls.storage import files
from hme_ls.text.markdown import Link
from hme_ls.text.names import bare_name, composed

_MOST_SUGGESTIONS = 3
_AFTER_BRACKETS = re.compile(r"\[\[([^\[\]|\n]{0,500})")
_AFTER_MEM = re.compile(r"mem:([\w./-]{0,202})")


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
    """The wiki links that need following."""
    near = links.links_near(file.contents, file.path, _doubtful_lines(file))
    return [link for link in near if link.wiki]


def _doubtful_lines(file: File) -> Iterator[int]:
    """The lines with what may be a link, and is not exactly the name of one live note here.

    A file of thousands of entries is checked at each keystroke, so only these are parsed.
    """
    sure = file.contents.sole_names()
    for offset, targets in file.document.scanned(_targets):
        if not sure.issuperset(targets):
            for target in targets.keys() - sure:
                yield from (file.document.position(offset + at)[0] for at in targets[target])


def _targets(text: str) -> dict[str, list[int]]:
    """Each text that follows `[[` or `mem:`, with the offsets at which it does."""
    found = defaultdict(list)
    for match in chain(_AFTER_BRACKETS.finditer(text), _AFTER_MEM.finditer(text)):
        found[match[1]].append(match.start())
    return found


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
    from rapidfuzz import fuzz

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
    shortlists.reindex(workspace, home, draft)
    yield Fix(f"Create the note {quoted(name)}", texts_of(draft))


BROKEN = ProblemKind("broken-link", "warning", "A link leads to no note.", _fixes)
AMBIGUOUS = ProblemKind("ambiguous-link", "warning", "A link could mean several notes.", _fixes)
CHECK = Check((BROKEN, AMBIGUOUS), _find, depends_on=(on_note_names,))
