"""The search index of one store.

Each passage of an entry takes a *slot*, and what concerns the whole entry is kept at its first.
A changed entry takes new slots and leaves dead ones, which are swept out once there are enough.
"""

import threading
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hme_ls.search.analysis import Batch, Searchable, batches, wording_code
from hme_ls.search.postings import (
    Floats,
    Found,
    Integers,
    Postings,
    counts_of,
    runs,
    slots_of,
    unpack,
)
from hme_ls.search.similarity import FEWEST_WORDS, MOST_PARTNERS, word_codes
from hme_ls.search.substring_filter import Rows, Sieve

__all__ = ["SearchIndex", "Searchable"]

_SET_ASIDE = 0.8
_CROWD = 512  # More likely twins than this come from one template; the likeliest stand for all.


class Occurrences(NamedTuple):
    """For each time that a live passage holds a term: both, how often, and the passage's length."""

    terms: Integers
    slots: Integers
    counts: NDArray[np.float32]
    lengths: NDArray[np.float32]


class SearchIndex:
    """The entries of one store, by key. Thread-safe.

    `update` and `similar` lock it themselves. The rest is for `corpus`, which is used under `lock`.
    Arrays are indexed by slot and have room to grow: only the first `len(keys)` items count.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.terms = Postings()
        self.keys: list[str] = []
        self.passage_count = 0
        self.total_length = 0
        self._writing = threading.Lock()
        self._words = Postings()
        self._sieve = Sieve()
        self._first_slots: dict[str, int] = {}
        self._folded: list[bytes] = []
        self._live = np.zeros(0, np.bool_)
        self._lengths = np.zeros(0, np.float32)
        self._word_counts = np.zeros(0, np.int64)

    def __len__(self) -> int:
        with self.lock:
            return len(self._first_slots)

    def update(self, items: Iterable[Searchable], removed: Iterable[str] = ()) -> None:
        """Remove the keys in `removed`, then add `items`, each replacing any entry of its key."""
        with self._writing:
            for key in removed:
                with self.lock:
                    self._remove(key)
            for entries in batches(items):
                self._add(Batch(entries))
            if len(self.keys) > self.passage_count * 1.25 + 64:
                self._sweep()

    def similar(self, text: str, threshold: float) -> list[tuple[str, float]]:
        """The (key, similarity) of entries at `threshold` or above: the best `MOST_PARTNERS`."""
        codes, _ = runs(np.sort(unpack(word_codes(text))))
        with self.lock:
            if len(codes) >= FEWEST_WORDS:
                slots, similarity = self._overlapping(codes, threshold)
            else:
                slots = slots_of(self._words.find(np.array([wording_code(text)])).postings)
                similarity = np.ones(len(slots))
            alike = (self._live[slots] & (similarity >= threshold)).nonzero()[0]
            best = alike[np.argsort(-similarity[alike], kind="stable")[:MOST_PARTNERS]]
            return [(self.keys[slots[i]], float(similarity[i])) for i in best.tolist()]

    def occurrences(self, codes: Integers) -> Occurrences:
        postings, terms = self._find(self.terms, codes)
        slots, counts = slots_of(postings), counts_of(postings).astype(np.float32)
        return Occurrences(terms, slots, counts, self._lengths.take(slots))

    def word_holders(self, codes: Integers) -> Integers:
        """How many entries hold each word."""
        holders = self._words.sizes(codes)
        if len(known := holders.nonzero()[0]):  # Few are, and these may count removed entries.
            found = self._find(self._words, codes[known])
            holders[known] = np.bincount(found.terms, minlength=len(known))
        return holders

    def may_contain(self, rows: Rows) -> Integers:
        """The first slots of the entries that may contain the phrase that sets `rows`."""
        slots = self._sieve.sift(rows)
        return slots[self._live[slots]] if len(slots) else slots

    def contains(self, key: str, phrase: bytes) -> bool:
        """Whether the entry contains a phrase made by `literal`."""
        return self._folded[self._first_slots[key]].find(phrase) >= 0

    def slots(self, key: str) -> range:
        """The slots of an entry's passages."""
        first = end = self._first_slots[key]
        while end < len(self.keys) and self.keys[end] == key and self._live[end]:
            end += 1
        return range(first, end)

    def _find(self, among: Postings, codes: Integers) -> Found:
        found = among.find(codes)
        if self.passage_count == len(self.keys):
            return found
        live = self._live.take(slots_of(found.postings))
        return Found(found.postings[live], found.terms[live])

    def _overlapping(self, codes: Integers, threshold: float) -> tuple[Integers, Floats]:
        """The entries whose words may reach `threshold` with `codes`, and their similarity."""
        # The commonest words have most of the postings. Too few to reach the threshold by
        # themselves are set aside, and looked up only for entries that hold enough of the rest.
        aside = int(len(codes) * threshold * _SET_ASIDE)
        common, rare = np.split(codes[np.argsort(-self._words.sizes(codes))], [aside])
        slots, shared = runs(np.sort(slots_of(self._words.find(rare).postings)))
        sizes = self._word_counts[slots]
        most = np.minimum(shared + aside, sizes)
        reach = most / (len(codes) + sizes - most)
        possible = ((reach >= threshold) & (sizes >= FEWEST_WORDS) & self._live[slots]).nonzero()[0]
        possible = np.sort(possible[np.argsort(-reach[possible], kind="stable")[:_CROWD]])
        slots, shared, sizes = slots[possible], shared[possible], sizes[possible]
        shared += np.count_nonzero(self._words.counts(common, slots), axis=1)
        return slots, shared / (len(codes) + sizes - shared)

    def _add(self, batch: Batch) -> None:
        start, end = len(self.keys), len(self.keys) + len(batch.keys)
        # Merging is slow, like the analysis before it, so it is done while searches go on.
        terms, words = self.terms.plus(batch.terms, start), self._words.plus(batch.words, start)
        with self.lock:
            for key in batch.first_slots:
                self._remove(key)
            if end > len(self._live):
                self._rearrange(np.arange(start), room=end + end // 4)
            self.terms, self._words = terms, words
            self.keys += batch.keys
            self._folded += batch.folded
            self._live[start:end] = True
            self._lengths[start:end] = batch.lengths
            self._word_counts[start:end] = batch.word_counts
            self._sieve.put(start, batch.filters)
            self._first_slots.update((key, start + slot) for key, slot in batch.first_slots.items())
            self.passage_count += len(batch.keys)
            self.total_length += int(batch.lengths.sum())

    def _remove(self, key: str) -> None:
        if key not in self._first_slots:
            return
        for slot in self.slots(key):
            self._live[slot] = False
            self.keys[slot], self._folded[slot] = "", b""
            self.passage_count -= 1
            self.total_length -= int(self._lengths[slot])
        del self._first_slots[key]

    def _sweep(self) -> None:
        live = self._live[: len(self.keys)]
        kept = live.nonzero()[0]
        terms, words, sieve = self.terms.only(live), self._words.only(live), self._sieve.only(kept)
        keys = [self.keys[slot] for slot in kept.tolist()]
        folded = [self._folded[slot] for slot in kept.tolist()]
        first_slots = {keys[slot]: slot for slot in reversed(range(len(kept)))}
        with self.lock:
            self.terms, self._words, self._sieve = terms, words, sieve
            self.keys, self._folded, self._first_slots = keys, folded, first_slots
            self._rearrange(kept, room=len(kept) + len(kept) // 4)

    def _rearrange(self, kept: Integers, room: int) -> None:
        """Move the `kept` slots to the front of new arrays with `room` slots."""
        spare = (0, room - len(kept))
        self._live = np.pad(self._live[kept], spare)
        self._lengths = np.pad(self._lengths[kept], spare)
        self._word_counts = np.pad(self._word_counts[kept], spare)
