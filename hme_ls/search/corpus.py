"""Several indexes as one body of passages, and the BM25 scores of a query's terms in it."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Plus

from hme_ls.search import substring_filter
from hme_ls.search.index import Occurrences, SearchIndex
from hme_ls.search.postings import MOST_COUNT, Floats, Integers
from hme_ls.search.query import Terms
from hme_ls.search.tokens import PREFIX, STEM

K1 = 0.9
B = 0.4

_HINTED_SHARE = 0.5  # Of the best real match's score, which an entry with only hints must reach.
_MOST_TERMS = 256
_DOCUMENTS = {count: {"term": count} for count in range(MOST_COUNT + 1)}

Estimates = NDArray[np.float32]


class Corpus:
    """Some locked indexes, whose slots are numbered through as *places*."""

    def __init__(self, indexes: Sequence[SearchIndex]) -> None:
        self._indexes = indexes
        *self._starts, self.size = accumulate([len(index.keys) for index in indexes], initial=0)
        self.passage_count = max(sum([index.passage_count for index in indexes]), 1)
        total_length = max(sum([index.total_length for index in indexes]), 1)
        self.average_length = total_length / self.passage_count

    def key(self, place: int) -> str:
        index, start = self._owner(place)
        return index.keys[place - start]

    def passages(self, place: int) -> list[int]:
        """The places of the entry that has this one."""
        index, start = self._owner(place)
        return [start + slot for slot in index.slots(index.keys[place - start])]

    def contains(self, place: int, phrase: bytes) -> bool:
        index, start = self._owner(place)
        return index.contains(index.keys[place - start], phrase)

    def may_contain(self, phrase: bytes) -> Integers:
        """The first places of the entries that may contain `phrase`."""
        rows = substring_filter.rows_of(phrase)
        parts = zip(self._indexes, self._starts, strict=True)
        return np.concatenate([index.may_contain(rows) + start for index, start in parts])

    def occurrences(self, codes: Integers) -> Occurrences:
        first, *others = [index.occurrences(codes) for index in self._indexes]
        if not others:
            return first
        for found, start in zip(others, self._starts[1:], strict=True):
            np.add(found.slots, start, out=found.slots)
        return Occurrences(*map(np.concatenate, zip(first, *others, strict=True)))

    def word_holders(self, codes: Integers) -> Integers:
        """How many entries hold each word."""
        return sum([index.word_holders(codes) for index in self._indexes], np.zeros_like(codes))

    def rarest(self, terms: Terms) -> Terms:
        """`terms`, or for a very long query as many of the rarest as are worth reading."""
        if len(terms.codes) <= _MOST_TERMS:
            return terms
        sizes = np.sum([index.terms.sizes(terms.codes) for index in self._indexes], axis=0)
        kept = np.lexsort((sizes, sizes == 0))[:_MOST_TERMS]
        return Terms._make(column[kept] for column in terms)

    def _owner(self, place: int) -> tuple[SearchIndex, int]:
        number = bisect_right(self._starts, place) - 1
        return self._indexes[number], self._starts[number]


class Matches:
    """Every occurrence of a query's terms in a corpus."""

    def __init__(self, corpus: Corpus, terms: Terms) -> None:
        codes, weights, kinds = corpus.rarest(terms)
        self._corpus, self._found = corpus, corpus.occurrences(codes)
        self.real = self._found.slots[(kinds < PREFIX).take(self._found.terms)]
        """The places that hold more than a hint, with repeats."""
        holders = np.bincount(self._found.terms, minlength=len(codes))
        columns = zip(*(c.tolist() for c in (codes, kinds, holders)), strict=True)
        self.stems = {code: count for code, kind, count in columns if kind == STEM}
        """How many passages hold each stem."""
        # Lucene's idf, which stays above zero in a store of one or two entries.
        idf = np.log((corpus.passage_count + 1) / (holders + 0.5))
        self._weights: Floats = weights * idf

    def estimates(self) -> Estimates:
        """A rough score for every place, to pick a shortlist by. Zero where there is no match."""
        terms, places, counts, lengths = self._found
        gains = lengths * np.float32(K1 * B / self._corpus.average_length)
        gains += np.float32(K1 * (1 - B))
        gains += counts
        np.divide(counts, gains, out=gains)
        gains *= self._weights.astype(np.float32).take(terms)
        estimates = np.zeros(self._corpus.size, np.float32)
        np.add.at(estimates, places, gains)
        real = estimates.take(self.real)
        estimates *= estimates >= (real.max() * _HINTED_SHARE if len(real) else np.inf)
        estimates[self.real] = real
        return estimates

    def scores(self, shortlist: list[int]) -> list[float]:
        """The BM25 scores of some places."""
        terms, places, counts, lengths = self._found
        is_listed = np.zeros(self._corpus.size, np.bool_)
        is_listed[shortlist] = True
        listed = is_listed.take(places).nonzero()[0]
        ranker = _Ranker(counts.take(listed), lengths.take(listed), self._corpus.average_length)
        gains = ranker.get_scores(ranker.idf) * self._weights.take(terms.take(listed))
        scores = dict.fromkeys(shortlist, 0.0)
        for place, gain in zip(places.take(listed).tolist(), gains.tolist(), strict=True):
            scores[place] += gain
        return list(scores.values())


class _Ranker(BM25Plus):  # type: ignore[misc]
    """rank-bm25 over occurrences of terms in passages, given the corpus's average length.

    It makes a pass over its documents for each term, and a score is a sum over terms. So each
    occurrence is a document here, and one pass scores them all, leaving out only the idf.
    """

    def __init__(self, counts: Estimates, lengths: Estimates, average_length: float) -> None:
        self.k1, self.b, self.delta, self.idf = K1, B, 0.0, {"term": 1.0}
        self.doc_freqs = [_DOCUMENTS[count] for count in counts.tolist()]
        self.corpus_size, self.avgdl = len(lengths), average_length
        self.doc_len = lengths.astype(np.float64)
