"""Searching all of a workspace's memory."""

from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from msgspec.structs import replace

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import Refusal
from hme_ls.model import MAX_QUERY_CHARS, Category, Entry, EntryType, Scope, Tier
from hme_ls.text import credentials

EXCERPT_LENGTH = 600
NEAR_DUPLICATE = 0.85
_MOST_TIES = 16


class Filter(NamedTuple):
    tier: Tier | None = None
    scope: Scope | None = None
    category: Category | None = None
    entry_type: EntryType | None = None
    include_archived: bool = True

    def admits(self, entry: Entry) -> bool:
        return (
            self.tier in (None, entry.tier)
            and self.scope in (None, entry.scope)
            and self.category in (None, entry.category)
            and self.entry_type in (None, entry.entry_type)
            and (self.include_archived or entry.live)
        )


_ALL = Filter()


class Hit(NamedTuple):
    entry: Entry
    """With an excerpt as its text, and the line on which that starts."""
    score: float
    updated: float


def recall(workspace: Workspace, query: str, limit: int, wanted: Filter) -> list[Hit]:
    """The best matches first. Heat only decides between equal scores."""
    from hme_ls.search.ranking import search

    if len(query) > MAX_QUERY_CHARS:
        message = f"`query` is over {MAX_QUERY_CHARS} characters. A few key words find more."
        raise Refusal("too-large", message)

    def accept(id: str) -> bool:
        entry = workspace.get(id)
        return entry is not None and wanted.admits(entry)

    indexes = [mount.indexer.index() for mount in workspace if mount.contents.entries]
    found = search(indexes, query, limit, None if wanted == _ALL else accept, ties=_MOST_TIES)
    scored = [(entry, score) for id, score in found if (entry := workspace.get(id))]
    tags = {entry.id[:TAG_LENGTH] for entry, _ in scored}
    heat = {tag: Heat(workspace.mounts[tag], workspace.now) for tag in tags}

    def precedence(pair: tuple[Entry, float]) -> tuple[bool, float]:
        return pair[0].live, heat[pair[0].id[:TAG_LENGTH]].of(pair[0])

    ordered: list[tuple[Entry, float]] = []
    for _, group in groupby(scored, key=itemgetter(1)):
        tied = list(group)
        ordered += sorted(tied, key=precedence, reverse=True) if tied[1:] else tied
    return [
        Hit(_shown(entry, query), score, heat[entry.id[:TAG_LENGTH]].updated(entry))
        for entry, score in ordered[:limit]
    ]


def _shown(entry: Entry, query: str) -> Entry:
    """The entry without its credentials, and cut to the part that matched."""
    # Masked before it is cut, because half a credential has no shape left to find it by.
    text, line = credentials.mask(entry.text), entry.line
    if len(text) > EXCERPT_LENGTH:
        from hme_ls.search.excerpt import excerpt

        whole, (text, offset) = text, excerpt(text, query, EXCERPT_LENGTH)
        line = _first_line(entry) + whole.count("\n", 0, offset) if offset else line
    if entry.name is None:
        return replace(entry, text=text, line=line)
    return replace(
        entry,
        text=text,
        line=line,
        name=credentials.mask(entry.name),
        description=credentials.mask(entry.description),
        evidence=credentials.mask(entry.evidence)[: EXCERPT_LENGTH * 4],
        related=tuple(map(credentials.mask, entry.related)),
    )


def near_duplicate(workspace: Workspace, entry: Entry) -> Entry | None:
    """Another entry of the same store that says nearly the same."""
    mount = workspace.mount_of(entry)
    if len(mount.contents.entries) < 2:
        return None
    similar = mount.indexer.similar(entry.text, NEAR_DUPLICATE)
    others = (workspace.get(id) for id, _ in similar if id != entry.id)
    return next(filter(None, others), None)


def _first_line(entry: Entry) -> int:
    """Where the entry's text starts, below any frontmatter or heading."""
    source = entry.source.replace("\r\n", "\n")
    start = source.rfind(entry.text)
    return entry.line + (source.count("\n", 0, start) if start >= 0 else 0)
