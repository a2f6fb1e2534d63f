"""Several word indexes as one body of passages, and where a query's terms occur in it."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from hme_ls.search import substring_filter
from hme_ls.search.analysis import Passage
from hme_ls.search.bm25 import K1, B, TermCounts
from hme_ls.search.index import Occurrences, SearchIndex
from hme_ls.search.postings import Floats, Integers
from hme_ls.search.query import Terms
from hme_ls.search.tokens import PREFIX

_HINTED_SHARE = 0.5  # Of the best real match's score, which an entry with only hints must reach.
_MOST_TERMS = 256

Estimates = NDArray[np.float32]


class Corpus:
    """Some indexes, locked in a `with` block. Their slots are numbered through, index by index."""

    def __init__(self, indexes: Sequence[SearchIndex]) -> None:
        self._indexes = list(dict.fromkeys(indexes))

    def __enter__(self) -> Self:
        indexes = self._indexes
        for index in sorted(indexes, key=id):  # One order, so that two searches cannot deadlock.
            index.lock.acquire()
        *self._starts, self.size = accumulate([len(i.passages) for i in indexes], initial=0)
        self.passage_count = max(sum([index.passage_count for index in indexes]), 1)
        self.total_length = max(sum([index.total_length for index in indexes]), 1)
        self.average_length = self.total_length / self.passage_count
        return self

    def __exit__(self, *_: object) -> None:
        for index in self._indexes:
            index.lock.release()

    def passage(self, slot: int) -> Passage:
        number = bisect_right(self._starts, slot) - 1
        return self._indexes[number].passages[slot - self._starts[number]]

    def slots(self, key: str) -> range:
        """The slots of an entry's passages. There are none for a key that no index has."""
        for index, start in zip(self._indexes, self._starts, strict=True):
            if slots := index.slots.get(key):
                return range(start + slots.start, start + slots.stop)
        return range(0)

    def contains(self, slot: int, phrase: bytes) -> bool:
        number = bisect_right(self._starts, slot) - 1
        return self._indexes[number].contains(slot - self._starts[number], phrase)

    def may_contain(self, phrase: bytes) -> Integers:
        """The first slots of the entries that may contain `phrase`."""
        rows = substring_filter.rows_of(phrase)
        first, *others = [index.may_contain(rows) for index in self._indexes]
        return np.concatenate([first, *map(np.add, others, self._starts[1:])]) if others else first

    def occurrences(self, codes: Integers) -> Occurrences:
        first, *others = [index.occurrences(codes) for index in self._indexes]
        if not others:
            return first
        for found, start in zip(others, self._starts[1:], strict=True):
            np.add(found.slots, start, out=found.slots)
        return Occurrences(*map(np.concatenate, zip(first, *others, strict=True)))

    def posting_counts(self, codes: Integers) -> Integers:
        """About how many passages hold each term: some that were removed may still count."""
        counts: Integers = np.sum([index.postings.sizes(codes) for index in self._indexes], axis=0)
        return counts

    def rarest(self, terms: Terms) -> Terms:
        """`terms`, or for a very long query as many of the rarest as are worth reading."""
        if len(terms.codes) <= _MOST_TERMS:
            return terms
        counts = self.posting_counts(terms.codes)
        kept = np.lexsort((counts, counts == 0))[:_MOST_TERMS]
        return Terms._make(column[kept] for column in terms)


class Held(msgspec.Struct, gc=False):
    """What one passage holds of a query."""

    counts: TermCounts
    length: float
    gains: dict[int, float]
    """What each term would add to its BM25 score, if the term's idf were 1."""


class Lookup:
    """What the postings say about a query's terms: enough to pick a shortlist."""

    def __init__(self, corpus: Corpus, terms: Terms) -> None:
        self.terms = terms = corpus.rarest(terms)
        self._corpus = corpus
        self._found = found = corpus.occurrences(terms.codes)
        self.real_slots = found.slots[(terms.kinds < PREFIX).take(found.terms)]
        """Those that hold more than a hint, with repeats."""
        self.holders = np.bincount(found.terms, minlength=len(terms.codes))
        """How many passages hold each term."""
        # Lucene's idf, which stays above zero in a store of one or two entries.
        idf = np.log((corpus.passage_count + 1) / (self.holders + 0.5))
        self.weights: Floats = terms.weights * idf
        gains = found.lengths * np.float32(K1 * B / corpus.average_length / (K1 + 1))
        gains += (found.counts + np.float32(K1 * (1 - B))) / np.float32(K1 + 1)
        self._gains = np.divide(found.counts, gains, out=gains)
        self.estimates = self._estimates()
        """The BM25 score of every slot, roughly. Zero where there is no match."""

    def held_by(self, slots: list[int]) -> list[Held]:
        is_listed = np.zeros(self._corpus.size, np.bool_)
        is_listed[slots] = True
        listed = is_listed.take(self._found.slots).nonzero()[0]
        columns = [column.take(listed).tolist() for column in (*self._found, self._gains)]
        held = {slot: Held({}, self._corpus.average_length, {}) for slot in slots}
        for term, slot, count, length, gain in zip(*columns, strict=True):
            one = held[slot]
            one.counts[term], one.length, one.gains[term] = count, length, gain
        return [held[slot] for slot in slots]

    def _estimates(self) -> Estimates:
        scores = self._gains * self.weights.astype(np.float32).take(self._found.terms)
        estimates = np.zeros(self._corpus.size, np.float32)
        np.add.at(estimates, self._found.slots, scores)
        real = estimates.take(self.real_slots)
        least = real.item(real.argmax()) * _HINTED_SHARE if len(real) else np.inf
        estimates *= estimates >= least
        estimates[self.real_slots] = real
        return estimates
