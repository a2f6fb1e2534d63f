"""How a check declares itself: what it reports, and what beyond its file can change the outcome."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from hme_ls.engine.checks.problem import File, Problem, ProblemKind
from hme_ls.engine.entries.backlinks import Backlinks, mentions
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.engine.upkeep.duplicates import Pair
from hme_ls.model import Entry


@dataclass
class Overview:
    """What is known from a look at every file. It may be from a moment ago."""

    backlinks: Backlinks = field(default_factory=Backlinks)
    may_read_all: bool = False
    """Whether `backlinks` may be asked. Its first answer takes long unless it has been prepared."""
    pairs: dict[str, Pair] = field(default_factory=dict)
    """By the older entry's id, its closest near-duplicate."""
    code_version: int = 0
    findings: Mapping[str, object] = field(default_factory=dict)
    """What was stale at `code_version`, by the id of the entry."""


class Transition(NamedTuple):
    before: Workspace
    after: Workspace
    files: list[tuple[str, str]]
    """The store's tag and the path of each file that differs."""
    overview: Overview


Dependency = Callable[[Transition], Iterable[str]]
"""Names the files, other than the changed ones, whose problems a change may have altered."""


class Check(NamedTuple):
    kinds: tuple[ProblemKind, ...]
    find: Callable[[File, Overview], Iterable[Problem]]
    depends_on: tuple[Dependency, ...] = ()
    """Empty for a check that looks at nothing but its file and the settings."""


def on_note_names(change: Transition) -> set[str]:
    """When a note comes, goes or is renamed: the files that mention it, and its namesakes."""
    keys: set[str] = set()
    for tag, path in change.files:
        old, new = _notes(change.before, tag, path), _notes(change.after, tag, path)
        for state, notes, others in ((change.before, old, new), (change.after, new, old)):
            for naming in notes.keys() - others.keys():
                keys |= state.mounts[tag].contents.link_keys(notes[naming])
    if not keys:
        return set()
    return change.overview.backlinks.sources(change.after, keys) | _files_named(change.after, keys)


def on_mentions(change: Transition) -> set[str]:
    """When a file starts or stops mentioning a note: that note's file."""
    keys: set[str] = set()
    for tag, path in change.files:
        keys |= {*mentions(change.before, tag, path)} ^ {*mentions(change.after, tag, path)}
    return _files_named(change.after, keys)


def _files_named(workspace: Workspace, keys: set[str]) -> set[str]:
    matches = (
        match for key in keys for mount in workspace for match in mount.contents.matches(key)
    )
    return {note.path for _, note in matches}


def _notes(workspace: Workspace, tag: str, path: str) -> dict[object, Entry]:
    """The notes in a file, each by all about it that decides where a link leads."""
    mount = workspace.mounts.get(tag)
    entries = mount.contents.by_file.get(path, []) if mount else []
    return {(e.id, e.name, e.aliases, e.tier): e for e in entries if e.name is not None}
