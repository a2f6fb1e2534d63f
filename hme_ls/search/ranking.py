"""Ranking entries for a query: postings pick a shortlist, and rank-bm25 scores it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import NamedTuple

import numpy as np
from rank_bm25 import BM25Plus

from hme_ls.search import sieve
from hme_ls.search.index import SearchIndex, literal
from hme_ls.search.postings import Floats, Integers, counts_of, slots_of
from hme_ls.search.query import Terms, corrected, query_terms

K1 = 0.9
B = 0.4

_LEAST_SCORE = 0.01  # For an entry that contains the query and matches none of its terms.
_BLOCK = 64

Accept = Callable[[str], bool]


def search(
    indexes: Sequence[SearchIndex], query: str, limit: int, accept: Accept | None = None
) -> list[tuple[str, float]]:
    """The best `limit` (key, score) for `query`, with `indexes` ranked as one corpus.

    `accept` filters by key. It runs while the indexes are locked, so it must not wait for a
    thread that updates one.
    """
    phrase = literal(query)
    if not phrase or limit <= 0:
        return []
    with ExitStack() as locks:
        for index in sorted(indexes, key=id):  # One order, so that two searches cannot deadlock.
            locks.enter_context(index.lock)
        filled = [index for index in dict.fromkeys(indexes) if len(index)]
        return _search(filled, query, phrase, limit, accept or _anything) if filled else []


def _anything(key: str) -> bool:
    return True


def _search(
    indexes: list[SearchIndex], query: str, phrase: bytes, limit: int, accept: Accept
) -> list[tuple[str, float]]:
    corpus = _Corpus(indexes, query_terms(query))
    signature = sieve.sign([phrase])
    exact = [
        passage
        for matches in corpus.matches
        for passage in islice(matches.containing(phrase, signature, accept), limit)
    ]
    if not exact and corpus.unknown:
        meant = corrected(query, corpus.unknown, corpus.word_holders)
        if meant != query:
            corpus = _Corpus(indexes, query_terms(meant))
    shortlist = {
        passage.key: passage
        for matches in corpus.matches
        for passage in islice(matches.best(accept), limit)
    } | {passage.key: passage for passage in exact}
    if not shortlist:
        return []
    scores = dict(zip(shortlist, corpus.score(list(shortlist.values())), strict=True))
    # A word that the index knows is ranked as a word: "cat" must not favour "concatenate".
    # Anything else that occurs letter for letter is what was asked for, and goes first.
    known_word = phrase.isalpha() and len(corpus.terms.codes) and not corpus.unknown
    bonus = 0.0 if known_word else max(scores.values())
    for passage in exact:
        scores[passage.key] = max(scores[passage.key], _LEAST_SCORE) + bonus
    return sorted(scores.items(), key=lambda hit: -hit[1])[:limit]


class _Passage(NamedTuple):
    """An entry's best passage."""

    key: str
    matches: "_Matches"
    slot: int


class _Matches:
    """Where the terms of a query occur in one index."""

    def __init__(self, index: SearchIndex, terms: Terms) -> None:
        self.index = index
        postings, self.sizes = index.terms.find(terms.codes)
        self.slots, self.counts = slots_of(postings), counts_of(postings)
        self.ends = self.sizes.cumsum()
        self.holders = self.sizes
        if index.passage_count < len(index.keys):
            dead = (~index.live[self.slots]).nonzero()[0]
            self.holders = self.sizes - np.bincount(self._terms(dead), minlength=len(self.sizes))
        self.estimates: Floats = np.empty(0)

    def estimate(self, terms: Terms, idf: Floats, average_length: float) -> None:
        """Work out, in bulk, in what order BM25 will put the passages."""
        size = len(self.index.keys)
        gains = self.index.lengths[self.slots] * (K1 * B / average_length)
        gains += K1 * (1 - B)
        gains += self.counts
        np.divide(self.counts, gains, out=gains)
        gains *= idf.repeat(self.sizes)
        told = np.zeros(size, np.bool_)
        told[self.slots[terms.telling.repeat(self.sizes)]] = True
        told &= self.index.live[:size]
        self.estimates = np.bincount(self.slots, gains, size) * told

    def best(self, accept: Accept) -> Iterator[_Passage]:
        """The accepted entries that match, best first."""
        seen = set()
        for slot in _descending(self.estimates):
            key = self.index.keys[slot]
            if key not in seen:
                seen.add(key)
                if accept(key):
                    yield _Passage(key, self, slot)

    def containing(
        self, phrase: bytes, signature: sieve.Signatures, accept: Accept
    ) -> Iterator[_Passage]:
        """The accepted entries that contain `phrase`, those that match its terms best first."""
        index = self.index
        slots = index.may_contain(signature)
        for position in _descending(self.estimates[slots] + 1):
            slot = int(slots[position])
            if index.contains(slot, phrase) and accept(key := index.keys[slot]):
                yield _Passage(key, self, max(index.slots(key), key=self.estimates.__getitem__))

    def frequencies(self, slots: list[int]) -> dict[int, dict[int, int]]:
        """For each slot, how often it holds each term; a term is its position in the query."""
        chosen = np.zeros(len(self.index.keys), np.bool_)
        chosen[slots] = True
        places = chosen[self.slots].nonzero()[0]
        found: dict[int, dict[int, int]] = {slot: {} for slot in slots}
        columns = self.slots[places], self._terms(places), self.counts[places]
        for slot, term, count in zip(*(column.tolist() for column in columns), strict=True):
            found[slot][term] = count
        return found

    def _terms(self, places: Integers) -> Integers:
        return self.ends.searchsorted(places, side="right")


class _Corpus:
    """Several indexes as one body of passages, seen from one query."""

    def __init__(self, indexes: list[SearchIndex], terms: Terms) -> None:
        self.terms = terms
        self.matches = [_Matches(index, terms) for index in indexes]
        size = sum(index.passage_count for index in indexes)
        holders = np.add.reduce([matches.holders for matches in self.matches])
        self.unknown: set[int] = set(terms.codes[terms.telling & (holders == 0)].tolist())
        self._idf = terms.weights * np.log((size + 1) / np.maximum(holders, 1))
        self._average_length = max(sum(index.total_length for index in indexes), 1) / size
        for matches in self.matches:
            matches.estimate(terms, self._idf, self._average_length)

    def word_holders(self, codes: Integers) -> Integers:
        """How many entries hold each word."""
        holders = np.zeros(len(codes), np.int64)
        for matches in self.matches:
            index = matches.index
            postings, sizes = index.words.find(codes)
            words = np.arange(len(codes)).repeat(sizes)[index.live[slots_of(postings)]]
            holders += np.bincount(words, minlength=len(codes))
        return holders

    def score(self, shortlist: list[_Passage]) -> list[float]:
        """Score passages with rank-bm25, as it would if it held the whole corpus."""
        frequencies = {
            matches: matches.frequencies([p.slot for p in shortlist if p.matches is matches])
            for matches in self.matches
        }
        ranker = BM25Plus([[0]], k1=K1, b=B, delta=0)  # It refuses to start from nothing.
        ranker.corpus_size = len(shortlist)
        ranker.doc_freqs = [frequencies[p.matches][p.slot] for p in shortlist]
        ranker.doc_len = [float(p.matches.index.lengths[p.slot]) for p in shortlist]
        ranker.avgdl = self._average_length
        ranker.idf = dict(enumerate(self._idf.tolist()))
        scores: list[float] = ranker.get_scores(sorted(set().union(*ranker.doc_freqs))).tolist()
        return scores


def _descending(values: Floats) -> Iterator[int]:
    """The positions of the positive values, largest first, sorting only as far as is read."""
    ceiling, wanted = np.inf, 16
    # The n-th largest of the peaks of some groups has at least n values at or above it.
    rows = len(values) // _BLOCK
    peaks = np.sort(values[: rows * _BLOCK].reshape(_BLOCK, rows).max(axis=0))
    while ceiling > 0:
        floor = peaks[-wanted] if wanted <= rows else 0.0
        above = (values >= floor if floor else values > 0).nonzero()[0]
        above = above[values[above] < ceiling]
        yield from map(int, above[np.argsort(-values[above], kind="stable")])
        ceiling, wanted = floor, wanted * 8
