"""Cited files, folders and commands that the project once had and no longer has."""

import posixpath
from bisect import bisect_right
from collections.abc import Iterator

from hme_ls.engine.checks.check import Check, Overview, Transition
from hme_ls.engine.checks.problem import File, Fix, Problem, ProblemKind, quoted
from hme_ls.engine.citations import rewriting, staleness
from hme_ls.engine.citations.cited_files import located, span_of
from hme_ls.engine.codebase import loose_lines
from hme_ls.engine.codebase.codebase import Codebase
from hme_ls.engine.codebase.resolving import Stale
from hme_ls.engine.entries import lookup
from hme_ls.engine.entries.backlinks import changed_files


def _find(file: File, overview: Overview) -> Iterator[Problem]:
    tracker = staleness.follow(file.workspace)
    if tracker is None or not staleness.is_checked(file.workspace, file.mount):
        return
    contents = file.contents
    in_doubt = tracker.in_doubt(contents, loose_lines.with_entries(contents, file.path))
    for entry in [entry for entry in in_doubt if entry.live]:
        for found in tracker.stale_in(contents, entry):
            if found.stale:
                span = span_of(found, entry, file.document)
                yield Problem(file.path, span, STALE_PATH, _message(found.stale))


def _message(stale: Stale) -> str:
    if stale.path is None:
        return f"`{stale.written}` is no longer defined in this project."
    if stale.moved_to is None:
        return f"`{stale.written}` is no longer in this project."
    moved = "has moved" if stale.is_recorded else "is gone, and may have moved"
    return f"`{stale.written}` {moved} to `{stale.moved_to}`."


def _fixes(file: File, problem: Problem) -> Iterator[Fix]:
    tracker = staleness.follow(file.workspace)
    if tracker is None or tracker.codebase is None:
        return
    citing = loose_lines.with_entries(file.contents, file.path)
    entry = citing[bisect_right(citing, problem.span.line, key=lambda entry: entry.line) - 1]
    found = dict(located(tracker.codebase, file.contents, [entry])).get(problem.span)
    stale = found.stale if found else None
    if stale and stale.path and stale.moved_to:
        codebase, document = tracker.codebase, file.document
        new = rewriting.respelled(codebase, document, problem.span, stale.path, stale.moved_to)
        texts = {file.path: problem.span.replaced(document, new)}
        yield Fix(f"Change it to `{new}`", texts, is_certain=stale.is_recorded)
        yield from _for_the_whole_store(file, codebase, stale.path, stale.moved_to, texts)
    if entry.id in file.contents.entries and not (stale and stale.is_recorded):
        yield Fix(f"Archive {quoted(lookup.label(entry))}", archives=(entry,))


def _for_the_whole_store(
    file: File, codebase: Codebase, old: str, new: str, alone: dict[str, str]
) -> Iterator[Fix]:
    """One fix for all that made the same move, if that is more than the fix `alone` does."""
    old, new = _moved_part(old.rstrip("/"), new.rstrip("/"))
    others = (stale.entry.path for stale in staleness.entries(file.workspace))
    paths = {
        file.path,
        loose_lines.file_of(file.contents) or "",
        *others,
    } & file.contents.documents.keys()
    texts = rewriting.after_moves(codebase, file.contents, paths, {old: new}, only_stale=True)
    if texts and texts != alone:
        yield Fix(f"Change `{old}` to `{new}` in this whole store", texts)


def _moved_part(old: str, new: str) -> tuple[str, str]:
    """For `app/ui/a.py` and `web/ui/a.py`, it is `app` and `web`."""
    while "/" in old and "/" in new and posixpath.basename(old) == posixpath.basename(new):
        old, new = posixpath.dirname(old), posixpath.dirname(new)
    return old, new


def _on_the_code(change: Transition) -> set[str]:
    """When files or commits have come or gone: the files whose stale citations differ."""
    workspace, overview = change.after, change.overview
    tracker = staleness.follow(workspace)
    if tracker is None or tracker.version == overview.code_version:
        return set()
    overview.code_version, old, new = tracker.version, overview.findings, tracker.findings
    overview.findings = new
    ids = [id for id in old.keys() | new.keys() if old.get(id) != new.get(id)]
    entries = list(map(workspace.get, ids))
    paths = {entry.path for entry in entries if entry}
    if not all(entries):
        paths.update(filter(None, (loose_lines.file_of(mount.contents) for mount in workspace)))
    # The tracker knows only what is saved.
    return paths.union(path for _, path in changed_files(workspace.latest(), workspace))


STALE_PATH = ProblemKind(
    staleness.CODE, "information", "A cited file or command is gone.", _fixes, is_repairable=True
)
CHECK = Check((STALE_PATH,), _find, depends_on=(_on_the_code,))
