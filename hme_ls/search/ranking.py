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

_LONE_SCORE = 1.0  # The scale of scores when entries contain the query and no term matches.
_HINTED_SHARE = 0.5  # Of the best real match's score, which an entry with only hints must reach.
_COMMON_HINT = 400  # A hint with more holders is looked up for the shortlist alone.
_SPARE = 12  # Entries shortlisted beyond the limit, which those hints may yet lift.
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
    if exact:
        # What occurs letter for letter is what was asked for, and goes first. The exception is
        # a word of its own inside an unrelated one: "cat" in "concatenate" goes last.
        known_word = phrase.isalpha() and corpus.terms.stems.any() and not corpus.unknown
        bonus = max(scores.values()) or _LONE_SCORE
        last = min(filter(None, scores.values()), default=_LONE_SCORE) / 2
        for key, score in scores.items():
            if known_word and not score:
                scores[key] = last
            elif key in exact or any(index.contains(key, phrase) for index in indexes):
                scores[key] = max(score, last) + bonus
    return sorted(scores.items(), key=lambda hit: -hit[1])[:limit]


class _Passage(NamedTuple):
    """An entry's best passage."""

    source: SearchIndex
    slot: int


class _Ranker(BM25Plus):  # type: ignore[misc]
    """rank-bm25 over a few passages, with the statistics of the corpus that they come from."""

    def __init__(
        self, counts: list[tuple[int, ...]], idf: list[float], lengths: Integers, average: float
    ) -> None:
        self.k1, self.b, self.delta = K1, B, 0.0
        self.corpus_size, self.doc_len, self.avgdl = len(lengths), lengths * 1.0, average
        self.doc_freqs = [dict(enumerate(row)) for row in zip(*counts, strict=True)]
        self.idf = dict(enumerate(idf))


class _Corpus:
    """Several indexes as one body of passages, seen from one query."""

    def __init__(self, indexes: list[SearchIndex], terms: Terms, accept: Accept | None) -> None:
        self.terms, self._indexes, self._accept = terms, indexes, accept
        holdings = [index.holders(terms.codes) for index in indexes]
        holders = functools.reduce(np.add, holdings)
        self.unknown: set[int] = set(terms.codes[terms.stems & (holders == 0)].tolist())
        held = holders.nonzero()[0]
        if len(held) > _MOST_TERMS:
            held = held[np.argsort(holders[held], kind="stable")[:_MOST_TERMS]]
        self._codes, self._telling, holders = terms.codes[held], terms.telling[held], holders[held]

        size = max(sum(index.passage_count for index in indexes), 1)
        self._average_length = max(sum(index.total_length for index in indexes), 1) / size
        # Lucene's idf, which stays above zero in a store of one or two entries.
        self._idf: Floats = terms.weights[held] * np.log((size + 1) / (holders + 0.5))
        read = self._telling | (holders <= _COMMON_HINT)
        codes, idf = self._codes[read], self._idf[read]
        self._estimates = {
            index: self._estimate(index, codes, idf)
            for index, holding in zip(indexes, holdings, strict=True)
            if np.count_nonzero(holding)
        }

    def containing(self, phrase: bytes, limit: int) -> dict[str, _Passage]:
        """Up to `limit` entries of each index that contain `phrase`."""
        signature = sieve.sign([phrase])
        found: dict[str, _Passage] = {}
        for index in self._indexes:
            found.update(islice(self._containing(index, phrase, signature), limit))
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
        if not self._estimates:
            return {}
        keys, counts, lengths = self._shortlist(wanted, limit + _SPARE)
        estimates = (self._saturation(counts, lengths[:, None]) * self._idf).sum(axis=1)
        real = counts[:, self._telling].any(axis=1)
        floor = estimates[real].max(initial=0) * _HINTED_SHARE or np.inf
        order = (-estimates).argsort(kind="stable")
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
        self, index: SearchIndex, phrase: bytes, signature: sieve.Signatures
    ) -> Iterator[tuple[str, _Passage]]:
        slots = index.may_contain(signature)
        if not len(slots):
            return
        estimates = self._estimates.setdefault(index, np.zeros(len(index.keys), np.float32))
        for place in _descending(estimates[slots] + 1, _SPARE):
            key = index.keys[slots[place]]
            if index.contains(key, phrase) and (not self._accept or self._accept(key)):
                yield key, _Passage(index, max(index.slots(key), key=estimates.__getitem__))

    def _shortlist(
        self, wanted: dict[str, _Passage], size: int
    ) -> tuple[list[str], Integers, Integers]:
        """The keys of the likeliest entries, with each one's term counts and length."""
        keys: list[str] = []
        counts, lengths = [], []
        for index in filter(self._estimates.__contains__, self._indexes):
            chosen = self._likeliest(index, size)
            chosen |= {key: found.slot for key, found in wanted.items() if found.source is index}
            slots = np.array(list(chosen.values()), np.int64)
            keys += list(chosen)
            counts.append(index.terms.counts(self._codes, slots))
            lengths.append(index.lengths[slots])
        return keys, np.concatenate(counts), np.concatenate(lengths)

    def _likeliest(self, index: SearchIndex, size: int) -> dict[str, int]:
        keys, accept = index.keys, self._accept
        chosen: dict[str, int] = {}
        for slot in _descending(self._estimates[index], size):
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
        ranker = _Ranker(list(idf), list(idf.values()), lengths, self._average_length)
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
        order = above[(-values[above]).argsort(kind="stable")]
        for start in range(done, len(order), wanted):
            yield from order[start : start + wanted].tolist()
        if not floor:
            return
        done, wanted = len(order), wanted * 8
