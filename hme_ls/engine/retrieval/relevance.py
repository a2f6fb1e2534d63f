"""How likely each entry is to matter for a text. Recall orders by it, and reminders cut at it."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import MAX_QUERY_CHARS, Entry
from hme_ls.text import credentials

Mode = Literal["words", "partial", "meaning"]
Cause = Literal["query", "prompt", "failure"]

_STRONG = 0.5
_VERY_STRONG = 0.8
_EVEN_SCORE = 2.0


class Match(NamedTuple):
    entry: Entry
    score: float
    likelihood: float

    @property
    def strong(self) -> bool:
        return self.likelihood >= _STRONG

    @property
    def very_strong(self) -> bool:
        return self.likelihood >= _VERY_STRONG


class Ranking(NamedTuple):
    matches: list[Match]
    mode: Mode


def rank(
    workspace: Workspace,
    text: str,
    cause: Cause,
    limit: int,
    accept: Callable[[Entry], bool] | None = None,
) -> Ranking:
    """The entries that match `text` and pass `accept`, best first."""
    from hme_ls.search.ranking import search

    def accept_id(id: str) -> bool:
        entry = workspace.get(id)
        return entry is not None and (accept is None or accept(entry))

    indexes = [mount.indexer.index() for mount in workspace if mount.contents.entries]
    found = search(indexes, text[:MAX_QUERY_CHARS], limit, accept_id)
    matches = [
        Match(entry, score, score / (score + _EVEN_SCORE))
        for id, score in found
        if (entry := workspace.get(id))
    ]
    return Ranking(matches, "words")


def best_lines(entry: Entry, text: str, size: int) -> str:
    """The part of an entry that best matches `text`, masked, in at most `size` characters."""
    from hme_ls.search.excerpt import excerpt

    return excerpt(credentials.mask(entry.text), text[:MAX_QUERY_CHARS], size - 2)[0]
