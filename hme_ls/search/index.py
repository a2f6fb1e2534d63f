"""The search index of one store.

Each passage of an entry takes a *slot*, and what concerns the whole entry is kept at its first.
A changed entry takes new slots and leaves dead ones, which are swept out once there are enough.
"""

import threading
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hme_ls.search import sieve
from hme_ls.search.codes import code
from hme_ls.search.postings import (
    Integers,
    Postings,
    make_segment,
    pair_codes,
    runs,
    slots_of,
    unpack,
    unpack_all,
)
from hme_ls.search.similarity import FEWEST_WORDS, MOST_PARTNERS, word_codes, wording
from hme_ls.search.text import fold, passages, squeeze, utf8
from hme_ls.search.tokens import term_codes

PASSAGE = 1200
_NAME_WEIGHT = 3
_DESCRIPTION_WEIGHT = 2
_LONGEST_LABEL = 300  # A name and a description are repeated in every passage.
_BATCH_CHARACTERS = 400_000
_BATCH_ENTRIES = 4000


class Searchable(NamedTuple):
    """What search needs to know about an entry."""

    key: str
    text: str
    name: str = ""
    description: str = ""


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
        self._first_slots: dict[str, int] = {}
        self._folded: list[bytes] = []
        self._word_counts = np.zeros(0, np.int64)
        self._signatures = np.zeros((sieve.ROWS, 0), np.uint64)

    def __len__(self) -> int:
        return len(self._first_slots)

    def update(self, items: Iterable[Searchable], removed: Iterable[str] = ()) -> None:
        """Remove the keys in `removed`, then add `items`, each replacing any entry of its key."""
        for key in removed:
            with self.lock:
                self._remove(key)
        for entries in _batches(items):
            batch = _Batch(entries)  # The slow part, done while searches go on.
            with self.lock:
                self._add(batch)
        with self.lock:
            if len(self.keys) > self.passage_count * 1.25 + 64:
                self._sweep()

    def similar(self, text: str, threshold: float) -> list[tuple[str, float]]:
        """The (key, similarity) of entries at `threshold` or above: the best `MOST_PARTNERS`."""
        codes, _ = runs(np.sort(unpack(word_codes(text))))
        short = len(codes) < FEWEST_WORDS
        if short:
            codes = np.array([_wording_code(text)])
        with self.lock:
            shared = np.bincount(slots_of(self.words.find(codes).postings))
            slots = (shared >= max(1, int(threshold * len(codes)))).nonzero()[0]
            slots = slots[self.live[slots]]
            if short:
                similarity = np.ones(len(slots))
            else:
                sizes, shared = self._word_counts[slots], shared[slots]
                similarity = shared / (len(codes) + sizes - shared)
                alike = (similarity >= threshold) & (sizes >= FEWEST_WORDS)
                slots, similarity = slots[alike], similarity[alike]
            best = np.argsort(-similarity, kind="stable")[:MOST_PARTNERS]
            return [(self.keys[slots[i]], float(similarity[i])) for i in best.tolist()]

    def may_contain(self, signature: sieve.Signatures) -> Integers:
        """The first slots of the entries that may contain the text with this signature."""
        slots = sieve.sift(self._signatures[:, : len(self.keys)], signature)
        return slots[self.live[slots]]

    def contains(self, slot: int, phrase: bytes) -> bool:
        """Whether the entry that starts at `slot` contains a phrase made by `literal`."""
        return phrase in self._folded[slot]

    def slots(self, key: str) -> range:
        """The slots of an entry's passages."""
        first = end = self._first_slots[key]
        while end < len(self.keys) and self.keys[end] == key:
            end += 1
        return range(first, end)

    def _remove(self, key: str) -> None:
        if key not in self._first_slots:
            return
        for slot in self.slots(key):
            self.live[slot] = False
            self.keys[slot], self._folded[slot] = "", b""
            self.passage_count -= 1
            self.total_length -= int(self.lengths[slot])
        del self._first_slots[key]

    def _add(self, batch: "_Batch") -> None:
        for key in batch.first_slots:
            self._remove(key)
        start, end = len(self.keys), len(self.keys) + len(batch.keys)
        if end > len(self.live):
            self._rearrange(np.arange(start), room=end + end // 4)
        self.terms.add(batch.terms, start)
        self.words.add(batch.words, start)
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
        self.terms.keep(live)
        self.words.keep(live)
        self._rearrange(kept, room=len(kept))
        self.keys = [self.keys[slot] for slot in kept.tolist()]
        self._folded = [self._folded[slot] for slot in kept.tolist()]
        self._first_slots = {self.keys[slot]: slot for slot in reversed(range(len(kept)))}

    def _rearrange(self, kept: Integers, room: int) -> None:
        """Move the `kept` slots to the front of new arrays with `room` slots."""
        spare = (0, room - len(kept))
        self.live = np.pad(self.live[kept], spare)
        self.lengths = np.pad(self.lengths[kept], spare)
        self._word_counts = np.pad(self._word_counts[kept], spare)
        self._signatures = np.pad(self._signatures.take(kept, axis=1), ((0, 0), spare))


def literal(text: str) -> bytes:
    """`text` in the form in which substrings are compared."""
    return utf8(squeeze(fold(text)))


def _wording_code(text: str) -> int:
    return code("=" + wording(text))


def _batches(items: Iterable[Searchable]) -> Iterator[Iterable[Searchable]]:
    batch: dict[str, Searchable] = {}
    size = 0
    for item in items:
        batch[item.key] = item
        size += len(item.text)
        if size >= _BATCH_CHARACTERS or len(batch) >= _BATCH_ENTRIES:
            yield batch.values()
            batch, size = {}, 0
    if batch:
        yield batch.values()


class _Batch:
    """Some entries, analysed, with their slots counted from 0."""

    def __init__(self, entries: Iterable[Searchable]) -> None:
        self.keys: list[str] = []
        self.first_slots: dict[str, int] = {}
        self.folded: list[bytes] = []
        texts, terms, words = {}, [], []
        for key, text, name, description in entries:
            self.first_slots[key] = len(self.keys)
            texts[len(self.keys)] = text
            labels = b""
            if name or description:
                labels += term_codes(name[:_LONGEST_LABEL]) * _NAME_WEIGHT
                labels += term_codes(description[:_LONGEST_LABEL]) * _DESCRIPTION_WEIGHT
            parts = [labels + term_codes(passage) for _, passage in passages(text, PASSAGE)]
            blanks = [b""] * (len(parts) - 1)
            self.keys += [key] * len(parts)
            terms += parts
            words += [word_codes(text), *blanks]
            self.folded += [b"\n".join(map(literal, (text, name, description))), *blanks]
        self.signatures = sieve.sign(self.folded)
        self._index_terms(terms)
        self._index_words(words, texts)

    def _index_terms(self, packed: list[bytes]) -> None:
        codes, slots = unpack_all(packed)
        self.lengths = np.bincount(slots, minlength=len(packed))
        pairs, places = pair_codes(codes)
        stem_slots = slots[places]
        together = stem_slots[1:] == stem_slots[:-1]
        self.terms = make_segment(
            np.concatenate([codes, pairs[together]]),
            np.concatenate([slots, stem_slots[1:][together]]),
        )

    def _index_words(self, packed: list[bytes], texts: dict[int, str]) -> None:
        words = make_segment(*unpack_all(packed))
        self.word_counts = np.bincount(slots_of(words), minlength=len(packed))
        short = [slot for slot in texts if self.word_counts[slot] < FEWEST_WORDS]
        codes = [_wording_code(texts[slot]) for slot in short]
        wordings = make_segment(np.array(codes, np.int64), np.array(short, np.int64))
        self.words = np.concatenate([words, wordings])
