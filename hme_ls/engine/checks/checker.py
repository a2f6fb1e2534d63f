"""Running every check on a file, and knowing which files a change can affect."""

from collections.abc import Callable, Collection, Iterable, Iterator
from weakref import WeakKeyDictionary

from hme_ls.dialects.contents import stem
from hme_ls.dialects.layered.contents import Layered
from hme_ls.engine.checks import (
    faults,
    hazards,
    listing,
    near_duplicates,
    note_frontmatter,
    size,
    volatile,
    wiki_links,
)
from hme_ls.engine.checks.problem import File, Fix, Problem
from hme_ls.engine.entries import links, spans
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.engine.upkeep.duplicates import Pair
from hme_ls.text import credentials
from hme_ls.text.document import Document
from hme_ls.text.names import bare_name

_FIXES: dict[str, Callable[[File, Problem], Iterator[Fix]]] = {
    "index-oversized": size.fixes,
    "core-oversized": size.fixes,
    "archive-oversized": size.fixes,
    "nearly-full": size.fixes,
    "broken-link": wiki_links.fixes,
    "ambiguous-link": wiki_links.fixes,
    "dead-pointer": listing.pointer_fixes,
    "unlisted-note": listing.listing_fixes,
    "frontmatter": note_frontmatter.fixes,
    "near-duplicate": near_duplicates.fixes,
    "secret": hazards.secret_fixes,
    "merge-conflict": hazards.conflict_fixes,
}

_in_text: WeakKeyDictionary[Document, tuple[Problem, ...]] = WeakKeyDictionary()
"""The problems that depend on nothing but a file's text."""


class Checker:
    """Checks one workspace as it changes, and keeps what takes a look at every file."""

    def __init__(self) -> None:
        self.backlinks = links.Backlinks()
        self._pairs: dict[str, Pair] = {}
        self._last: tuple[object, list[Problem]] | None = None

    def check(self, workspace: Workspace, path: str) -> list[Problem]:
        """One file's problems. Near-duplicates are those that `compare` last found."""
        # An editor asks for fixes with every move of the cursor, in the file just checked.
        asked, last = (path, workspace.mounts, workspace.settings, self._pairs), self._last
        if last is None or last[0] != asked:
            file = file_at(workspace, path)
            last = self._last = asked, _reported(workspace, self._problems(file)) if file else []
        return list(last[1])

    def compare(self, workspace: Workspace, paths: Collection[str] | None = None) -> set[str]:
        """Look for near-duplicates anew, and name the files that had or have one."""
        old, self._pairs = self._pairs, near_duplicates.find_pairs(workspace, paths)
        return {pair.older.path for pair in (*old.values(), *self._pairs.values())}

    def affected(self, before: Workspace | None, after: Workspace) -> set[str]:
        """The files whose problems may differ between two states of the workspace."""
        changed = list(links.changed_files(before, after))
        paths = {path for _, path in changed}
        if before is None or before.settings != after.settings or _faulty(before) != _faulty(after):
            return paths | {path for mount in after for path in mount.contents.documents}
        renamed: set[str] = set()
        mentioned: set[str] = set()
        for tag, path in changed:
            renamed.update(key for key, *_ in _names(before, tag, path) ^ _names(after, tag, path))
            old, new = (links.document_in(state, tag, path) for state in (before, after))
            mentioned |= {*links.mentions(old or _EMPTY)} ^ {*links.mentions(new or _EMPTY)}
        cited = {pair.older.path for pair in self._pairs.values() if pair.newer.path in paths}
        keys = renamed | mentioned
        named = {note.path for key in keys for m in after for note in m.contents.namesakes(key)}
        return paths | cited | named | self.backlinks.sources(after, renamed)

    def _problems(self, file: File) -> Iterator[Problem]:
        document, contents = file.document, file.contents
        is_note = file.mount.place.dialect == "notes" and file.path != contents.index
        if (found := _in_text.get(document)) is None:
            syntax = note_frontmatter.check_syntax(document) if is_note else ()
            is_data = isinstance(contents, Layered) and file.path == contents.meta
            passing = () if is_data else volatile.check(document)
            found = _in_text[document] = (*hazards.check(document), *syntax, *passing)
        for problem in found:
            entry = spans.entry_on(contents, file.path, problem.span.line)
            if problem.code != "volatile" or (entry and entry.live):
                yield problem
        yield from size.check(file)
        yield from wiki_links.check(file)
        yield from listing.check_pointers(file)
        yield from listing.check_listed(file, self.backlinks)
        yield from note_frontmatter.check_name(file) if is_note else ()
        yield from near_duplicates.check(file, self._pairs)


_EMPTY = Document("")


def file_at(workspace: Workspace, path: str) -> File | None:
    mount = workspace.owner(path)
    document = mount.contents.documents.get(path) if mount else None
    return File(workspace, mount, document) if mount and document else None


def check_setup(workspace: Workspace) -> list[Problem]:
    """The files that cannot be read, and what is wrong with the settings."""
    return _reported(workspace, faults.check(workspace))


def fixes(workspace: Workspace, problem: Problem) -> list[Fix]:
    """What can be done about a problem that was found in this very state of the workspace."""
    file, offer = file_at(workspace, problem.path), _FIXES.get(problem.code)
    return list(offer(file, problem)) if file and offer else []


def _reported(workspace: Workspace, problems: Iterable[Problem]) -> list[Problem]:
    disabled = workspace.settings.disabled_diagnostics
    kept = (problem for problem in problems if problem.code not in disabled)
    masked = (problem._replace(message=credentials.mask(problem.message)) for problem in kept)
    return sorted(masked, key=lambda problem: problem[:3])


def _faulty(workspace: Workspace) -> set[str]:
    return {path for mount in workspace for path in mount.contents.faults}


def _names(workspace: Workspace, tag: str, path: str) -> set[tuple[str, str, str | None, bool]]:
    """All about a file's notes that decides where a link leads, each time with a key first."""
    mount = workspace.mounts.get(tag)
    notes = mount.contents.by_file.get(path, ()) if mount else ()
    own = [stem(path)] if len(notes) == 1 else []
    return {
        (bare_name(name), note.id, note.name, note.live)
        for note in notes
        if note.name is not None
        for name in (note.name, *own)
    }
