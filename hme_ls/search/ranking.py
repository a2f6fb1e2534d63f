"""Ranking entries for a query: postings and vectors pick a shortlist, and rank-bm25 scores it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from hme_ls.search import tokens
from hme_ls.search.analysis import literal
from hme_ls.search.bm25 import Shortlist
from hme_ls.search.corpus import Corpus, Held, Lookup
from hme_ls.search.index import SearchIndex
from hme_ls.search.likelihood import Signals, Surprise
from hme_ls.search.ordering import descending
from hme_ls.search.query import corrections, query_terms
from hme_ls.search.vectors import Closeness

_LONE_SCORE = 1.0  # The scale of scores when entries contain the query and no term matches.
_WORDS_WEIGHT = 0.6  # For holding all of a long query, beside closeness, which counts once.
_FEEBLE_QUERY = 10.0  # Where all of a query's words weigh only this, they count half.
_NOTE_ALLOWANCE = 0.05  # A passage says several things, so it is less close to each than a fact.
_LEAST_CLOSENESS = 0.05  # For an entry that shares no word with the query.
_EXTRA_CANDIDATES = 16
_OWN_KINDS = {tokens.STEM, tokens.WHOLE, tokens.PREFIX, tokens.CHARACTER}
"""Of the terms that a text has itself, and that do not merely stand for them."""

Accept = Callable[[str], bool]


class Found(msgspec.Struct, frozen=True, gc=False):
    key: str
    score: float
    offset: int
    """Where in the entry's text the passage with the best words starts."""
    is_exact: bool
    """It contains the query letter for letter."""
    signals: Signals


def search(
    indexes: Sequence[SearchIndex],
    query: str,
    limit: int,
    accept: Accept | None = None,
    *,
    ties: int = 0,
    closeness: Closeness | None = None,
    is_typed: bool = True,
) -> list[Found]:
    """The best `limit` entries for `query`, with `indexes` ranked as one corpus.

    Up to `ties` more follow if they score as the last one does, so that the caller can choose.
    `accept` filters by key. It runs while the indexes are locked, so it must not wait for a
    thread that updates one. A query that `is_typed` as a search is also looked for letter for
    letter, and its typing slips are put right.
    """
    if not query.strip() or not indexes or limit <= 0:
        return []
    with Corpus(indexes) as corpus:
        return _Search(corpus, query, limit, accept, ties, closeness, is_typed).ranked()


class _Search:
    """A shortlist maps each of its keys to the slot of that entry's best passage."""

    def __init__(
        self,
        corpus: Corpus,
        query: str,
        limit: int,
        accept: Accept | None,
        ties: int,
        closeness: Closeness | None,
        is_typed: bool,
    ) -> None:
        self._corpus, self._limit, self._ties = corpus, limit, ties
        self._accept, self._closeness = accept, closeness
        self._phrase = literal(query) if is_typed else b""
        self._lookup = lookup = Lookup(corpus, query_terms(query))
        self._exact = self._first(self._containing(), limit) if self._phrase else {}
        is_stem = lookup.terms.kinds == tokens.STEM
        unknown = set(lookup.terms.codes[is_stem & (lookup.holders == 0)].tolist())
        self._is_known_word = self._phrase.isalpha() and is_stem.any() and not unknown
        may_have_slips = is_typed and unknown and not self._exact
        if may_have_slips and (meant := corrections(query, unknown, corpus.posting_counts)):
            self._lookup = Lookup(corpus, query_terms(query, meant))
        self._best: float = self._lookup.estimates.max(initial=0).item()
        self._closest = 0.0

    def ranked(self) -> list[Found]:
        by_either = self._by_both(self._closeness) if self._closeness else self._by_words(0)
        shortlist = by_either | self._exact
        found = self._scored(shortlist) if shortlist else []
        if self._exact:
            found = self._exact_first(found, shortlist)
        return sorted(found, key=attrgetter("score"), reverse=True)[: self._limit + self._ties]

    def _by_words(self, extra: int) -> dict[str, int]:
        # Hints count only beside a real match, and one that the filter hides is none.
        if self._accept and not any(map(self._accept, map(self._key, self._lookup.real_slots))):
            return {}
        wanted = self._limit + extra
        return self._first(descending(self._lookup.estimates, wanted + 1), wanted)

    def _by_both(self, closeness: Closeness) -> dict[str, int]:
        """The best by the sum, among the best by words and the best by meaning."""
        pool, wanted = self._by_words(_EXTRA_CANDIDATES), self._limit + _EXTRA_CANDIDATES
        for key in islice(filter(self._accept, closeness.descending(wanted)), wanted):
            if (close := closeness.of(key) or 0.0) < _LEAST_CLOSENESS:
                break
            self._closest = max(self._closest, close)
            if key not in pool and (slots := self._corpus.slots(key)):
                pool[key] = self._best_slot(slots)
        estimate = self._lookup.estimates.item
        scores = {
            key: self._sum(slot, estimate(slot), closeness.of(key)) for key, slot in pool.items()
        }
        best = sorted(scores, key=scores.__getitem__, reverse=True)
        last = scores[best[self._limit - 1]] if len(best) > self._limit else -1.0
        return {key: pool[key] for key in best[: self._limit + self._ties] if scores[key] >= last}

    def _sum(self, slot: int, words: float, close: float | None) -> float:
        """An entry that waits for its vector is taken to be as close as any."""
        close = self._closest if close is None else max(close, 0)
        allowance = _NOTE_ALLOWANCE if self._corpus.passage(slot).entry.name else 0.0
        return close + allowance + words * self._worth_of_words

    @cached_property
    def _worth_of_words(self) -> float:
        """What a point of BM25 adds. Words count by the share of the query that an entry holds."""
        terms = zip(self._lookup.weights.tolist(), self._lookup.terms.kinds.tolist(), strict=True)
        whole_query: float = sum([weight for weight, kind in terms if kind in _OWN_KINDS])
        return _WORDS_WEIGHT / (whole_query + _FEEBLE_QUERY)

    def _scored(self, shortlist: dict[str, int]) -> list[Found]:
        corpus, lookup, closeness = self._corpus, self._lookup, self._closeness
        passages = lookup.held_by(list(shortlist.values()))
        counts, lengths = [held.counts for held in passages], [held.length for held in passages]
        by_words = Shortlist(counts, lengths, corpus.average_length, lookup.weights).scores()
        surprise = Surprise.of(lookup.terms, lookup.holders, corpus.passage_count)
        found = []
        for (key, slot), held, words in zip(shortlist.items(), passages, by_words, strict=True):
            signals = Signals(
                evidence=sum([surprise.by_term[term] * gain for term, gain in held.gains.items()]),
                is_telling=not surprise.telling_terms.isdisjoint(held.counts),
                asked=surprise.of_all_words,
                length=held.length,
                store_length=corpus.total_length,
                share_of_best=min(words / self._best, 1.0) if self._best else 0.0,
                closeness=closeness.of(key) if closeness else None,
                usual_closeness=closeness.usual if closeness else 0.0,
            )
            score = self._sum(slot, words, signals.closeness) if closeness else words
            found.append(Found(key, score, self._offset(slot, held), False, signals))
        return found

    def _offset(self, slot: int, held: Held) -> int:
        """Where a passage starts, or 0 if the first holds as much, as for a match by name."""
        passage = self._corpus.passage(slot)
        if not passage.start:
            return 0
        [first] = self._lookup.held_by([self._corpus.slots(passage.entry.key).start])
        return 0 if first.counts == held.counts else passage.start

    def _exact_first(self, found: list[Found], shortlist: dict[str, int]) -> list[Found]:
        """What occurs letter for letter is what was asked for, and goes first.

        The exception is a word of its own inside an unrelated one: "cat" in "concatenate".
        """
        scores = [hit.score for hit in found if hit.score]
        bonus, last = max(scores, default=_LONE_SCORE), min(scores, default=_LONE_SCORE) / 2

        def placed(hit: Found) -> Found:
            slot = shortlist[hit.key]
            is_inside_another = self._is_known_word and not self._lookup.estimates[slot]
            if is_inside_another or not self._corpus.contains(slot, self._phrase):
                return replace(hit, score=hit.score or last)
            return replace(hit, score=max(hit.score, last) + bonus, is_exact=True)

        return list(map(placed, found))

    def _containing(self) -> Iterator[int]:
        """The best slot of each entry that contains the query, likeliest first."""
        slots = self._corpus.may_contain(self._phrase)
        if len(slots):
            for position in descending(self._lookup.estimates[slots] + 1, self._limit):
                if self._corpus.contains(slot := slots.item(position), self._phrase):
                    yield self._best_slot(self._corpus.slots(self._key(slot)))

    def _first(self, slots: Iterable[int], wanted: int) -> dict[str, int]:
        """The first `wanted` entries that are accepted, and those that tie with the last."""
        estimate, accept = self._lookup.estimates.item, self._accept
        chosen: dict[str, int] = {}
        last = 0
        for slot in slots:
            if len(chosen) >= wanted and estimate(slot) != estimate(last):
                break
            if (key := self._key(slot)) not in chosen and (not accept or accept(key)):
                chosen[key] = last = slot
                if len(chosen) == wanted + self._ties:
                    break
        return chosen

    def _key(self, slot: int) -> str:
        return self._corpus.passage(slot).entry.key

    def _best_slot(self, slots: range) -> int:
        return max(slots, key=self._lookup.estimates.item)


def most_alike(indexes: Sequence[SearchIndex], text: str, most: int) -> list[str]:
    """The keys of the entries that share the most with `text`, by the postings alone."""
    if not indexes:
        return []
    keys: dict[str, None] = {}
    with Corpus(indexes) as corpus:
        for slot in descending(Lookup(corpus, query_terms(text)).estimates, most):
            keys[corpus.passage(slot).entry.key] = None
            if len(keys) == most:
                break
    return list(keys)
