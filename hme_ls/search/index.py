"""The search index of one store.

Each passage of an entry takes a *slot*, and what concerns the whole entry is kept at its first.
A changed entry takes new slots and leaves dead ones, which are swept out once there are enough.
"""

import threading
from collections.abc import Iterable, Sequence

import numpy as np

from hme_ls.search import sieve
from hme_ls.search.analysis import Batch, Passages, Searchable, batches, wording_code
from hme_ls.search.postings import Floats, Integers, Postings, runs, slots_of, unpack
from hme_ls.search.similarity import FEWEST_WORDS, MOST_PARTNERS, word_codes

__all__ = ["SearchIndex", "Searchable"]

_SET_ASIDE = 0.8
_CROWD = 512  # More likely twins than this come from one template; the likeliest stand for all.


class SearchIndex:
    """The entries of one store, by key. Thread-safe.

    The attributes are for `ranking`, which reads them while it holds `lock`. Arrays are indexed
    by slot and have room to grow: only the first `len(keys)` items count.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.terms = Postings()
        self.words = Postings()
        self.keys: list[str] = []
        self.live = np.zeros(0, np.bool_)
        self.lengths = np.zeros(0, np.int64)
        self.passage_count = 0
        self.total_length = 0
        self._writing = threading.Lock()
        self._entries: dict[str, tuple[str, ...]] = {}  # Plain tuples, which the GC lets go of.
        self._first_slots: dict[str, int] = {}
        self._dead_terms = Postings()
        self._folded: list[bytes] = []
        self._word_counts = np.zeros(0, np.int64)
        self._signatures = np.zeros((sieve.ROWS, 0), np.uint64)

    def __len__(self) -> int:
        with self.lock:
            return len(self._first_slots)

    def update(self, items: Iterable[Searchable], removed: Iterable[str] = ()) -> None:
        """Remove the keys in `removed`, then add `items`, each replacing any entry of its key."""
        with self._writing:
            for entries in batches(self._stored(removed)):
                self._replace(entries, ())
            for entries in batches(items):
                self._replace(self._stored(entry.key for entry in entries), entries)
            if len(self.keys) > self.passage_count * 1.25 + 64:
                self._sweep()

    def similar(self, text: str, threshold: float) -> list[tuple[str, float]]:
        """The (key, similarity) of entries at `threshold` or above: the best `MOST_PARTNERS`."""
        codes, _ = runs(np.sort(unpack(word_codes(text))))
        with self.lock:
            if len(codes) >= FEWEST_WORDS:
                slots, similarity = self._overlapping(codes, threshold)
            else:
                slots = slots_of(self.words.find(np.array([wording_code(text)])).postings)
                similarity = np.ones(len(slots))
            alike = (self.live[slots] & (similarity >= threshold)).nonzero()[0]
            best = alike[np.argsort(-similarity[alike], kind="stable")[:MOST_PARTNERS]]
            return [(self.keys[slots[i]], float(similarity[i])) for i in best.tolist()]

    def holders(self, terms: Integers) -> Integers:
        """How many live passages hold each term."""
        holders = self.terms.sizes(terms)
        if self.passage_count < len(self.keys):
            holders -= self._dead_terms.sizes(terms)
        return holders

    def may_contain(self, signature: sieve.Signatures) -> Integers:
        """The first slots of the entries that may contain the text with this signature."""
        slots = sieve.sift(self._signatures[:, : len(self.keys)], signature)
        return slots[self.live[slots]] if len(slots) else slots

    def contains(self, key: str, phrase: bytes) -> bool:
        """Whether this index has the entry, and it contains a phrase made by `literal`."""
        slot = self._first_slots.get(key)
        return slot is not None and self._folded[slot].find(phrase) >= 0

    def slots(self, key: str) -> range:
        """The slots of an entry's passages."""
        first = end = self._first_slots[key]
        while end < len(self.keys) and self.keys[end] == key and self.live[end]:
            end += 1
        return range(first, end)

    def _overlapping(self, codes: Integers, threshold: float) -> tuple[Integers, Floats]:
        """The entries whose words may reach `threshold` with `codes`, and their similarity."""
        # The commonest words have most of the postings. Too few to reach the threshold by
        # themselves are set aside, and looked up only for entries that hold enough of the rest.
        aside = int(len(codes) * threshold * _SET_ASIDE)
        common, rare = np.split(codes[np.argsort(-self.words.sizes(codes))], [aside])
        slots, shared = runs(np.sort(slots_of(self.words.find(rare).postings)))
        sizes = self._word_counts[slots]
        most = np.minimum(shared + aside, sizes)
        reach = most / (len(codes) + sizes - most)
        possible = ((reach >= threshold) & (sizes >= FEWEST_WORDS) & self.live[slots]).nonzero()[0]
        possible = np.sort(possible[np.argsort(-reach[possible], kind="stable")[:_CROWD]])
        slots, shared, sizes = slots[possible], shared[possible], sizes[possible]
        shared += np.count_nonzero(self.words.counts(common, slots), axis=1)
        return slots, shared / (len(codes) + sizes - shared)

    def _stored(self, keys: Iterable[str]) -> list[Searchable]:
        known = [key for key in dict.fromkeys(keys) if key in self._entries]
        return [Searchable._make(self._entries[key]) for key in known]

    def _replace(self, old: Sequence[Searchable], new: Sequence[Searchable]) -> None:
        # Analysis and merging are the slow parts, so they are done while searches go on.
        dead_terms, terms, words = self._dead_terms, self.terms, self.words
        if old:
            dead_terms = dead_terms.plus(Passages(old).terms, 0)
        if new:
            batch = Batch(new)
            terms = terms.plus(batch.terms, len(self.keys))
            words = words.plus(batch.words, len(self.keys))
        with self.lock:
            self._dead_terms, self.terms, self.words = dead_terms, terms, words
            for entry in old:
                self._remove(entry.key)
            if new:
                self._add(batch)
                self._entries.update((entry.key, tuple(entry)) for entry in new)

    def _remove(self, key: str) -> None:
        for slot in self.slots(key):
            self.live[slot] = False
            self.keys[slot], self._folded[slot] = "", b""
            self.passage_count -= 1
            self.total_length -= int(self.lengths[slot])
        del self._first_slots[key], self._entries[key]

    def _add(self, batch: Batch) -> None:
        start, end = len(self.keys), len(self.keys) + len(batch.keys)
        if end > len(self.live):
            self._rearrange(np.arange(start), room=end + end // 4)
        self.keys += batch.keys
        self._folded += batch.folded
        self.live[start:end] = True
        self.lengths[start:end] = batch.lengths
        self._word_counts[start:end] = batch.word_counts
        self._signatures[:, start:end] = batch.signatures
        self._first_slots.update((key, start + slot) for key, slot in batch.first_slots.items())
        self.passage_count += len(batch.keys)
        self.total_length += int(batch.lengths.sum())

    def _sweep(self) -> None:
        live = self.live[: len(self.keys)]
        kept = live.nonzero()[0]
        terms, words = self.terms.only(live), self.words.only(live)
        keys = [self.keys[slot] for slot in kept.tolist()]
        folded = [self._folded[slot] for slot in kept.tolist()]
        first_slots = {keys[slot]: slot for slot in reversed(range(len(kept)))}
        with self.lock:
            self.terms, self.words, self._dead_terms = terms, words, Postings()
            self.keys, self._folded, self._first_slots = keys, folded, first_slots
            self._rearrange(kept, room=len(kept) + len(kept) // 4)

    def _rearrange(self, kept: Integers, room: int) -> None:
        """Move the `kept` slots to the front of new arrays with `room` slots."""
        spare = (0, room - len(kept))
        self.live = np.pad(self.live[kept], spare)
        self.lengths = np.pad(self.lengths[kept], spare)
        self._word_counts = np.pad(self._word_counts[kept], spare)
        self._signatures = np.pad(self._signatures.take(kept, axis=1), ((0, 0), spare))
