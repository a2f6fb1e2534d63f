"""Ranking entries for a query: postings pick a shortlist, and rank-bm25 scores it."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Plus

from hme_ls.search import sieve
from hme_ls.search.analysis import literal
from hme_ls.search.index import SearchIndex
from hme_ls.search.postings import Floats, Integers, counts_of, slots_of
from hme_ls.search.query import Terms, corrected, query_terms

K1 = 0.9
B = 0.4

_LEAST_SCORE = 0.01  # For an entry that contains the query and matches none of its terms.
_HINTED_SHARE = 0.5  # Of the best real match's score, which an entry with only hints must reach.
_COMMON_HINT = 400  # A hint with more holders is looked up for the shortlist alone.
_SPARE = 16  # Entries shortlisted beyond the limit, which those hints may yet lift.
_MOST_TERMS = 256
_GROUP = 64

Accept = Callable[[str], bool]


def search(
    indexes: Sequence[SearchIndex], query: str, limit: int, accept: Accept | None = None
) -> list[tuple[str, float]]:
    """The best `limit` (key, score) for `query`, with `indexes` ranked as one corpus.

    `accept` filters by key. It runs while the indexes are locked, so it must not wait for a
    thread that updates one.
    """
    phrase = literal(query)
    filled = [index for index in dict.fromkeys(indexes) if len(index)]
    if not phrase or not filled or limit <= 0:
        return []
    with ExitStack() as locks:
        for index in sorted(filled, key=id):  # One order, so that two searches cannot deadlock.
            locks.enter_context(index.lock)
        return _search(filled, query, phrase, limit, accept)


def _search(
    indexes: list[SearchIndex], query: str, phrase: bytes, limit: int, accept: Accept | None
) -> list[tuple[str, float]]:
    corpus = _Corpus(indexes, query_terms(query), accept)
    exact = corpus.containing(phrase, limit)
    if not exact and corpus.unknown:
        meant = corrected(query, corpus.unknown, corpus.word_holders)
        if meant != query:
            corpus = _Corpus(indexes, query_terms(meant), accept)
    scores = corpus.score(exact, limit)
    # A word that the index knows is ranked as a word: "cat" must not favour "concatenate".
    # Anything else that occurs letter for letter is what was asked for, and goes first.
    if exact:
        known_word = phrase.isalpha() and corpus.terms.telling.sum() == 1 and not corpus.unknown
        bonus = 0.0 if known_word else max(scores.values())
        for key in exact:
            scores[key] = max(scores[key], _LEAST_SCORE) + bonus
    return sorted(scores.items(), key=lambda hit: -hit[1])[:limit]


class _Passage(NamedTuple):
    """An entry's best passage."""

    position: int  # Of its index in the corpus.
    slot: int


class _Corpus:
    """Several indexes as one body of passages, seen from one query."""

    def __init__(self, indexes: list[SearchIndex], terms: Terms, accept: Accept | None) -> None:
        self.terms, self._indexes, self._accept = terms, indexes, accept
        holders = functools.reduce(np.add, [index.holders(terms.codes) for index in indexes])
        self.unknown: set[int] = set(terms.codes[terms.telling & (holders == 0)].tolist())
        held = holders.nonzero()[0]
        if len(held) > _MOST_TERMS:
            held = held[np.argsort(holders[held], kind="stable")[:_MOST_TERMS]]
        self._codes, self._telling, holders = terms.codes[held], terms.telling[held], holders[held]

        size = max(sum(index.passage_count for index in indexes), 1)
        self._average_length = max(sum(index.total_length for index in indexes), 1) / size
        # Lucene's idf, which stays above zero in a store of one or two entries.
        self._idf: Floats = terms.weights[held] * np.log((size + 1) / (holders + 0.5))
        read = self._telling | (holders <= _COMMON_HINT)
        self._estimates = [self._estimate(i, self._codes[read], self._idf[read]) for i in indexes]

    def containing(self, phrase: bytes, limit: int) -> dict[str, _Passage]:
        """Up to `limit` entries of each index that contain `phrase`."""
        signature = sieve.sign([phrase])
        found: dict[str, _Passage] = {}
        for position in range(len(self._indexes)):
            found.update(islice(self._containing(position, phrase, signature), limit))
        return found

    def word_holders(self, codes: Integers) -> Integers:
        """How many entries hold each word."""
        holders = np.zeros(len(codes), np.int64)
        for index in self._indexes:
            postings, sizes = index.words.find(codes)
            words = np.arange(len(codes)).repeat(sizes)[index.live[slots_of(postings)]]
            holders += np.bincount(words, minlength=len(codes))
        return holders

    def score(self, wanted: dict[str, _Passage], limit: int) -> dict[str, float]:
        """The scores of the best `limit` entries, and of the `wanted` ones."""
        keys, counts, lengths = self._shortlist(wanted, limit + _SPARE)
        if not keys:
            return {}
        estimates = (self._saturation(counts, lengths[:, None]) * self._idf).sum(axis=1)
        real = counts[:, self._telling].any(axis=1)
        floor = estimates[real].max() * _HINTED_SHARE if real.any() else np.inf
        order = np.argsort(-estimates, kind="stable")
        rows = order[(real | (estimates >= floor))[order]][:limit].tolist()
        if wanted:
            rows += {row for row, key in enumerate(keys) if key in wanted}.difference(rows)
        scores = self._bm25(counts[rows], lengths[rows])
        return {keys[row]: score for row, score in zip(rows, scores, strict=True)}

    def _saturation(self, counts: Integers, lengths: Integers) -> Floats:
        """What BM25 makes of a count, up to a constant factor, for many passages at once."""
        return counts / (lengths * (K1 * B / self._average_length) + K1 * (1 - B) + counts)

    def _estimate(self, index: SearchIndex, codes: Integers, idf: Floats) -> NDArray[np.float32]:
        postings, sizes = index.terms.find(codes)
        slots = slots_of(postings)
        gains = self._saturation(counts_of(postings), index.lengths[slots])
        gains *= idf.repeat(sizes)
        estimates = np.zeros(len(index.keys), np.float32)
        np.add.at(estimates, slots, gains.astype(np.float32))
        if index.passage_count < len(estimates):
            estimates *= index.live[: len(estimates)]
        return estimates

    def _containing(
        self, position: int, phrase: bytes, signature: sieve.Signatures
    ) -> Iterator[tuple[str, _Passage]]:
        index, estimates = self._indexes[position], self._estimates[position]
        slots = index.may_contain(signature)
        if not len(slots):
            return
        for place in _descending(estimates[slots] + 1, _SPARE):
            slot = int(slots[place])
            key = index.keys[slot]
            if index.contains(slot, phrase) and (not self._accept or self._accept(key)):
                yield key, _Passage(position, max(index.slots(key), key=estimates.__getitem__))

    def _shortlist(
        self, wanted: dict[str, _Passage], size: int
    ) -> tuple[list[str], Integers, Integers]:
        """The keys of the likeliest entries, with each one's term counts and length."""
        keys: list[str] = []
        counts, lengths = [], []
        for position, index in enumerate(self._indexes):
            chosen = self._likeliest(position, size)
            chosen |= {
                key: found.slot for key, found in wanted.items() if found.position == position
            }
            slots = np.array(list(chosen.values()), np.int64)
            keys += list(chosen)
            counts.append(index.terms.counts(self._codes, slots))
            lengths.append(index.lengths[slots])
        return keys, np.concatenate(counts), np.concatenate(lengths)

    def _likeliest(self, position: int, size: int) -> dict[str, int]:
        keys, accept = self._indexes[position].keys, self._accept
        chosen: dict[str, int] = {}
        for slot in _descending(self._estimates[position], size):
            key = keys[slot]
            if key not in chosen and (not accept or accept(key)):
                chosen[key] = slot
                if len(chosen) == size:
                    break
        return chosen

    def _bm25(self, counts: Integers, lengths: Integers) -> list[float]:
        """Score passages with rank-bm25, as it would if it held the whole corpus."""
        # It pays by the term, and terms with the same counts score as one with their summed idf.
        idf: dict[tuple[int, ...], float] = {}
        for column, weight in zip(map(tuple, counts.T.tolist()), self._idf.tolist(), strict=True):
            if any(column):
                idf[column] = idf.get(column, 0.0) + weight
        ranker = BM25Plus([[0]], k1=K1, b=B, delta=0)  # It refuses to start from nothing.
        ranker.corpus_size, ranker.avgdl = len(lengths), self._average_length
        ranker.doc_len = lengths.astype(np.float64)
        ranker.doc_freqs = [dict(enumerate(row)) for row in zip(*idf, strict=True)]
        ranker.idf = dict(enumerate(idf.values()))
        scores: list[float] = ranker.get_scores(ranker.idf).tolist()
        return scores


def _descending(values: NDArray[np.float32], wanted: int) -> Iterator[int]:
    """The positions of the positive values, largest first, sorting only as far as is read."""
    # The n-th largest of the peaks of some groups has at least n values at or above it.
    groups = len(values) // _GROUP
    if wanted <= groups:
        peaks = np.sort(values[: groups * _GROUP].reshape(_GROUP, groups).max(axis=0))
    done = 0
    while True:
        floor = peaks[-wanted] if wanted <= groups else 0.0
        above = (values >= floor if floor else values > 0).nonzero()[0]
        order = above[np.argsort(-values[above], kind="stable")]
        for start in range(done, len(order), wanted):
            yield from order[start : start + wanted].tolist()
        if not floor:
            return
        done, wanted = len(order), wanted * 8
