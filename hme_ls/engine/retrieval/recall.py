"""Searching all of a workspace's memory."""

from typing import NamedTuple

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.retrieval import browsing
from hme_ls.engine.retrieval.relevance import Match, Ranking, rank
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import Refusal
from hme_ls.model import MAX_QUERY_CHARS, Category, Entry, EntryType, Scope, Tier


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


def recall(workspace: Workspace, query: str, limit: int, wanted: Filter = _ALL) -> Ranking:
    """The best matches first. Heat only decides between equal scores."""
    if len(query) > MAX_QUERY_CHARS:
        message = f"`query` is over {MAX_QUERY_CHARS} characters. A few key words find more."
        raise Refusal("too-large", message)
    matches, mode, state = rank(
        workspace, query, "query", limit, None if wanted == _ALL else wanted.admits
    )
    if is_named := browsing.named_part(query):
        named = [e for e in workspace.entries() if is_named(e) and wanted.admits(e)]
        matches = _with_named(matches, named)
    if len({match.score for match in matches}) < len(matches):
        tags = {match.entry.id[:TAG_LENGTH] for match in matches}
        heat = {tag: Heat(workspace.mounts[tag], workspace.now) for tag in tags}

        def precedence(match: Match) -> tuple[float, bool, float]:
            return match.score, match.entry.live, heat[match.entry.id[:TAG_LENGTH]].of(match.entry)

        matches.sort(key=precedence, reverse=True)
    return Ranking(matches[:limit], mode, state)


def _with_named(matches: list[Match], named: list[Entry]) -> list[Match]:
    """The entries that the query names go before all but the best two that contain it."""
    leading = [match for match in matches[:2] if match.is_exact]
    others = matches[len(leading) :]
    floor = others[0].score if others else 0.0
    score = (floor + (leading[-1].score if leading else floor + 2)) / 2
    placed = {match.entry.id: match for match in leading}
    for match in (*(Match(entry, score, 1.0) for entry in named), *others):
        placed.setdefault(match.entry.id, match)
    return list(placed.values())
