"""How likely each entry is to matter for a text: the one ranking behind recall and reminders."""

import re
from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from hme_ls.embedding.entry_texts import offset_of_row
from hme_ls.embedding.models import ModelState
from hme_ls.engine.retrieval import meaning
from hme_ls.engine.retrieval.meaning import Meaning, Mode
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry
from hme_ls.search import long_text
from hme_ls.search.cutting import PASSAGE_LENGTH

if TYPE_CHECKING:
    from hme_ls.search.ranking import Found
    from hme_ls.search.vectors import Closeness

__all__ = ["Cause", "Match", "Mode", "Ranking", "rank"]

Cause = Literal["query", "prompt", "failure"]
Accept = Callable[[Entry], bool]

_STRONG = 0.5
_VERY_STRONG = 0.9
_MOST_TIES = 16
_SHORTEST_PHRASE = 4
"""Letters. That an entry contains fewer, as "hook" does "ok", makes no strong hit."""
_QUERY_TOKENS: dict[Mode, int] = {"meaning": 128, "partial": 64}
"""Fewer while vectors are being made, when the machine is busy and answers are incomplete."""
_PROMPT_TOKENS = 32
"""Fewer than for a query, since every turn waits for them."""
_TELLING_EVIDENCE = 8.0
"""With less, meaning tells better than words which passage of a note was meant."""


class Match(msgspec.Struct, frozen=True, gc=False):
    entry: Entry
    score: float
    likelihood: float
    offset: int = 0
    """Where in the entry's text its best passage starts."""
    is_exact: bool = False
    """It contains the query letter for letter."""

    @property
    def strong(self) -> bool:
        return self.likelihood >= _STRONG

    @property
    def very_strong(self) -> bool:
        return self.likelihood >= _VERY_STRONG


class Ranking(NamedTuple):
    matches: list[Match]
    mode: Mode
    model_state: ModelState


def rank(
    workspace: Workspace, text: str, cause: Cause, limit: int, accept: Accept | None = None
) -> Ranking:
    """The entries that match `text` and pass `accept`, best first. This never waits for the model.

    For a `query`, a few more than `limit` may follow, which score as the last one does. Nobody
    asked for a match with a `prompt` or a `failure`, so there it takes more to be strong.
    """
    model = meaning.start_loading(workspace)
    known = meaning.if_loaded(workspace, model)
    mode = known.mode if known else "words"  # Before the search, so that it promises no more.
    if cause == "query":
        matches = _for_query(workspace, known, text, limit, accept)
    else:
        matches = _unasked(workspace, known, text, cause, limit, accept)
    if model.state == "ready" and known is None:  # It came too late for this search.
        return Ranking(matches, "words", "loading")
    return Ranking(matches, mode if model.state == "ready" else "words", model.state)


def _for_query(
    workspace: Workspace, known: Meaning | None, query: str, limit: int, accept: Accept | None
) -> list[Match]:
    from hme_ls.search import likelihood, ranking

    indexes, by_id = meaning.word_indexes(workspace), _by_id(workspace, accept)
    closeness = known.closeness(query, _QUERY_TOKENS[known.mode]) if known else None
    hits = ranking.search(indexes, query, limit, by_id, ties=_MOST_TIES, closeness=closeness)
    is_scrap = len(query.strip()) < _SHORTEST_PHRASE and query.strip().isalpha() and query.isascii()
    matches = []
    for hit in hits:
        if entry := workspace.get(hit.key):
            chance = 1.0 if hit.is_exact and not is_scrap else likelihood.asked_for(hit.signals)
            if hit.is_exact and len(entry.text) > PASSAGE_LENGTH:
                hit = replace(hit, offset=_offset_of_phrase(entry.text, query, hit.offset))
            matches.append(_match(entry, hit, chance, closeness))
    return matches


def _offset_of_phrase(text: str, phrase: str, best_passage: int) -> int:
    """Where a passage that contains `phrase` starts. The best one by words need not."""
    pattern = re.compile(r"\s+".join(map(re.escape, phrase.split())), re.IGNORECASE)
    if pattern.search(text, best_passage, best_passage + PASSAGE_LENGTH):
        return best_passage
    found = pattern.search(text)
    return found.start() if found else best_passage


def _unasked(
    workspace: Workspace,
    known: Meaning | None,
    text: str,
    cause: Cause,
    limit: int,
    accept: Accept | None,
) -> list[Match]:
    """Each entry by the part of `text` that it matches best. There is time to encode one part."""
    from hme_ls.search import likelihood, ranking

    indexes, by_id = meaning.word_indexes(workspace), _by_id(workspace, accept)
    parts = long_text.parts(text, is_output=cause == "failure")
    best: dict[str, Match] = {}
    for part in parts:
        closeness = known.closeness(part, _PROMPT_TOKENS) if known and part is parts[0] else None
        for hit in ranking.search(indexes, part, limit, by_id, closeness=closeness, is_typed=False):
            chance = likelihood.unasked(hit.signals, len(parts), is_output=cause == "failure")
            earlier = best[hit.key].likelihood if hit.key in best else -1.0
            if chance > earlier and (entry := workspace.get(hit.key)):
                best[hit.key] = _match(entry, replace(hit, score=chance), chance, closeness)
    return sorted(best.values(), key=attrgetter("likelihood"), reverse=True)[:limit]


def _by_id(workspace: Workspace, accept: Accept | None) -> Callable[[str], bool] | None:
    if accept is None:
        return None
    return lambda id: (entry := workspace.get(id)) is not None and accept(entry)


def _match(entry: Entry, hit: "Found", likelihood: float, closeness: "Closeness | None") -> Match:
    offset = hit.offset if hit.offset < len(entry.text) else 0
    is_by_words = hit.is_exact or hit.signals.evidence >= _TELLING_EVIDENCE
    if closeness and not is_by_words and (row := closeness.closest_row(entry.id)):
        offset = offset_of_row(entry, row)
    return Match(entry, hit.score, likelihood, offset, hit.is_exact)
