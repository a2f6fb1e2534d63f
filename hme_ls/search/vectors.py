"""The vectors of one store, and how close in meaning each entry is to a query.

An entry has a row for its *head*, which is a fact's text or a note's name and description, and
then one for each passage. A changed entry takes new rows, as it takes new slots in the word index.
"""

import heapq
import threading
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hme_ls.search.ordering import descending

Vectors = NDArray[np.float32]

_HEAD_SHARE = 0.2
"""Of an entry's cosine. Its closest row makes up the rest."""


class VectorIndex:
    """Written by one thread and read by any. Rows are only added, so a reader needs no lock."""

    def __init__(self, width: int) -> None:
        self._lock = threading.Lock()
        """Guards the fields below, which are replaced when they are swept or must grow."""
        self._rows: Vectors = np.zeros((0, width), np.float32)
        self._bounds = np.zeros(1, np.intp)
        """Entry number `n` has the rows from `_bounds[n]` up to `_bounds[n + 1]`."""
        self._is_live = np.zeros(0, np.bool_)
        self._keys: list[str] = []
        self._numbers: dict[str, int] = {}

    def vectors(self, key: str) -> Vectors:
        """An entry's rows. There are none for an unknown key."""
        with self._lock:
            number = self._numbers.get(key)
            if number is None:
                return self._rows[:0]
            return self._rows[self._bounds[number] : self._bounds[number + 1]]

    def put(self, key: str, vectors: Sequence[Vectors]) -> None:
        """Give an entry these rows, head first. With none, the entry is removed."""
        with self._lock:
            if (former := self._numbers.pop(key, None)) is not None:
                self._is_live[former] = False
            if not vectors:
                return
            if self._bounds[len(self._keys)] + len(vectors) > len(self._rows):
                self._make_room(len(vectors))
            number = len(self._keys)
            start, end = self._bounds[number], self._bounds[number] + len(vectors)
            self._rows[start:end], self._bounds[number + 1] = vectors, end
            self._is_live[number] = True
            self._keys.append(key)
            self._numbers[key] = number

    def cosines(self, query: Vectors) -> "_Cosines":
        with self._lock:
            bounds, keys, numbers = self._bounds[: len(self._keys) + 1], self._keys, self._numbers
            rows, is_live = self._rows[: bounds[-1]], self._is_live[: len(keys)].copy()
        of_rows = of_entries = rows @ query
        if len(of_rows) >= len(bounds):
            closest, heads = np.maximum.reduceat(of_rows, bounds[:-1]), of_rows[bounds[:-1]]
            of_entries = closest + (heads - closest) * np.float32(_HEAD_SHARE)
        return _Cosines(keys, numbers, bounds, of_rows, of_entries, of_entries[is_live])

    def _make_room(self, needed: int) -> None:
        """Move the live entries to new arrays, with a quarter to spare."""
        sizes = np.diff(self._bounds[: len(self._keys) + 1])
        is_live, live = self._is_live[: len(sizes)], len(self._numbers)
        kept = is_live.repeat(sizes).nonzero()[0]
        room = len(kept) + len(kept) // 4 + needed + 64
        rows = np.zeros((room, self._rows.shape[1]), np.float32)
        np.take(self._rows, kept, axis=0, out=rows[: len(kept)], mode="clip")
        self._rows, self._bounds = rows, np.zeros(room + 1, np.intp)
        self._bounds[1 : live + 1] = sizes[is_live].cumsum()
        self._is_live = np.arange(room) < live
        self._keys = list(self._numbers)
        self._numbers = {key: number for number, key in enumerate(self._keys)}


class _Cosines(NamedTuple):
    keys: list[str]
    numbers: dict[str, int]
    bounds: NDArray[np.intp]
    of_rows: Vectors
    of_entries: Vectors
    of_live_entries: Vectors

    def descending(self, wanted: int) -> Iterator[tuple[float, str]]:
        for number in descending(self.of_entries, wanted):
            if self.numbers.get(self.keys[number]) == number:
                yield self.of_entries.item(number), self.keys[number]


class Closeness:
    """How close each entry is to one query: 0 as unrelated texts are, and 1 for equal ones.

    `unrelated` is the cosine that the model gives to texts that have nothing in common.
    """

    def __init__(self, indexes: Sequence[VectorIndex], query: Vectors, unrelated: float) -> None:
        self._stores = [index.cosines(query) for index in indexes]
        self._unrelated = unrelated
        cosines = [store.of_live_entries for store in self._stores]
        mean = sum([part.sum().item() for part in cosines]) / max(sum(map(len, cosines)), 1)
        self.usual = max(self._scaled(mean), 0.0)
        """The average over the entries, but no less than that of unrelated texts."""

    def of(self, key: str) -> float | None:
        """None for an entry that has no vector yet."""
        found = self._find(key)
        return self._scaled(found[0].of_entries.item(found[1])) if found else None

    def closest_row(self, key: str) -> int:
        """Which of an entry's rows is closest, apart from its head if it has others."""
        if (found := self._find(key)) is None:
            return 0
        store, number = found
        passages = store.of_rows[store.bounds[number] + 1 : store.bounds[number + 1]]
        return int(passages.argmax()) + 1 if len(passages) else 0

    def descending(self, wanted: int) -> Iterator[str]:
        """The keys, closest first. `wanted` is how many will probably be read."""
        streams = [store.descending(wanted) for store in self._stores]
        return (key for _, key in heapq.merge(*streams, reverse=True))

    def _scaled(self, cosine: float) -> float:
        return (cosine - self._unrelated) / (1 - self._unrelated)

    def _find(self, key: str) -> tuple[_Cosines, int] | None:
        for store in self._stores:
            number = store.numbers.get(key)
            if number is not None and number < len(store.of_entries):
                return store, number
        return None
