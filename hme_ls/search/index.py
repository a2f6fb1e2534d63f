"""The word index of one store.

Each passage of an entry takes a *slot*, and an entry's slots follow one another. A changed entry
takes new slots and leaves dead ones, which are swept out once there are enough.
"""

import threading
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hme_ls.search.analysis import Batch, Passage, Searchable, batches
from hme_ls.search.postings import Integers, Postings, counts_of, slots_of
from hme_ls.search.substring_filter import Rows, SubstringFilter

__all__ = ["SearchIndex", "Searchable"]

Arrays = Mapping[str, NDArray[Any]]


class Occurrences(NamedTuple):
    """For each time that a live passage holds a term: both, how often, and the passage's length."""

    terms: Integers
    slots: Integers
    counts: NDArray[np.float32]
    lengths: NDArray[np.float32]


class SearchIndex:
    """The entries of one store, by key.

    `update` and `arrays` lock it themselves. The rest is for `corpus`, which is used under `lock`.
    Arrays are indexed by slot and have room to grow: only the first `len(passages)` items count.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.postings = Postings()
        self.passages: list[Passage] = []
        self.slots: dict[str, range] = {}
        self.passage_count = 0
        self.total_length = 0
        self._writing = threading.Lock()
        self._filter = SubstringFilter()
        self._literals: dict[str, bytearray] = {}
        """Of the entries that a phrase has been looked for in."""
        self._live = np.zeros(0, np.bool_)
        self._lengths = np.zeros(0, np.float32)

    def __len__(self) -> int:
        return len(self.slots)

    def update(self, entries: Iterable[Searchable], removed: Iterable[str] = ()) -> None:
        """Remove the keys in `removed`, then add `entries`, each replacing any entry of its key."""
        with self._writing:
            for key in removed:
                with self.lock:
                    self._remove(key)
            for batch in batches(entries):
                self._add(batch)
            if len(self.passages) > self.passage_count * 1.25 + 64:
                self._sweep()

    def occurrences(self, codes: Integers) -> Occurrences:
        postings, terms = self.postings.find(codes)
        slots = slots_of(postings)
        if self.passage_count < len(self.passages):
            live = self._live.take(slots)
            postings, terms, slots = postings[live], terms[live], slots[live]
        counts = counts_of(postings).astype(np.float32)
        return Occurrences(terms, slots, counts, self._lengths.take(slots))

    def may_contain(self, rows: Rows) -> Integers:
        """The first slots of the entries that may contain the phrase that sets `rows`."""
        slots = self._filter.passing(rows)
        return slots[self._live[slots]] if len(slots) else slots

    def contains(self, slot: int, phrase: bytes) -> bool:
        """Whether the entry that has this slot contains a phrase made by `literal`."""
        entry = self.passages[slot].entry
        if entry.key not in self._literals:
            self._literals[entry.key] = entry.literal()
        return phrase in self._literals[entry.key]

    def arrays(self) -> Arrays:
        """What `restored` needs. It holds hashes and offsets, and no text."""
        with self._writing:
            if self.passage_count < len(self.passages):
                self._sweep()
            entries = [self.passages[slots.start].entry for slots in self.slots.values()]
            segments = self.postings.segments
            return {
                "fingerprints": np.array([entry.fingerprint() for entry in entries], np.uint64),
                "slots": np.array([(slots.start, slots.stop) for slots in self.slots.values()]),
                "spans": np.array([passage[1:] for passage in self.passages]),
                "lengths": self._lengths[: len(self.passages)],
                "filter": self._filter.bits,
                **{f"segment-{number}": segment for number, segment in enumerate(segments)},
            }

    @classmethod
    def restored(cls, arrays: Arrays, entries: Iterable[Searchable]) -> Self:
        """An index of those `entries` that are still as they were when `arrays` was taken."""
        index, spans = cls(), arrays["spans"].tolist()
        saved = dict(zip(arrays["fingerprints"].tolist(), arrays["slots"].tolist(), strict=True))
        index.passages = [_DEAD] * len(spans)
        for entry in entries:
            if bounds := saved.get(entry.fingerprint()):
                index.slots[entry.key] = slots = range(*bounds)
                for slot in slots:
                    index.passages[slot] = Passage(entry, *spans[slot])
        index.postings = Postings([arrays[name] for name in arrays if name.startswith("segment")])
        index._filter, index._lengths = SubstringFilter(arrays["filter"]), arrays["lengths"]
        index._live = np.array([passage is not _DEAD for passage in index.passages], np.bool_)
        index.passage_count = int(index._live.sum())
        index.total_length = int(index._lengths[index._live].sum(dtype=np.int64))
        return index

    def _add(self, batch: Batch) -> None:
        start, end = len(self.passages), len(self.passages) + len(batch.passages)
        # Merging is slow, like the analysis before it, so it is done while searches go on.
        postings = self.postings.plus(batch.postings, start)
        with self.lock:
            if end > len(self._live):
                self._rearrange(np.arange(start), room=end + end // 4)
            self.postings = postings
            self.passages += batch.passages
            self._live[start:end] = True
            self._lengths[start:end] = batch.lengths
            self._filter.put(start, batch.filters)
            self.passage_count += len(batch.passages)
            self.total_length += int(batch.lengths.sum())
            for slot, passage in enumerate(batch.passages, start):
                if not passage.start:
                    self._remove(passage.entry.key)
                _extend(self.slots, passage.entry.key, slot)

    def _remove(self, key: str) -> None:
        self._literals.pop(key, None)
        for slot in self.slots.pop(key, ()):
            self._live[slot], self.passages[slot] = False, _DEAD
            self.passage_count -= 1
            self.total_length -= int(self._lengths[slot])

    def _sweep(self) -> None:
        live = self._live[: len(self.passages)]
        kept = live.nonzero()[0]
        postings, substrings = self.postings.only(live), self._filter.only(kept)
        passages = [self.passages[slot] for slot in kept.tolist()]
        slots: dict[str, range] = {}
        for slot, passage in enumerate(passages):
            _extend(slots, passage.entry.key, slot)
        with self.lock:
            self.postings, self._filter = postings, substrings
            self.passages, self.slots = passages, slots
            self._rearrange(kept, room=len(kept) + len(kept) // 4)

    def _rearrange(self, kept: Integers, room: int) -> None:
        """Move the `kept` slots to the front of new arrays with `room` slots."""
        spare = (0, room - len(kept))
        self._live = np.pad(self._live[kept], spare)
        self._lengths = np.pad(self._lengths[kept], spare)


_DEAD = Passage(Searchable("", ""), 0, 0)


def _extend(slots: dict[str, range], key: str, slot: int) -> None:
    slots[key] = range(slots[key].start if key in slots else slot, slot + 1)
