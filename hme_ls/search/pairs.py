"""Finding the similar pairs among many texts without comparing each with every other.

Two similar texts share one of their rarest words, so a text is compared only with the earlier
holders of those. From `_EXACT_FROM` up this misses nothing, unless a text is *crowded*: even its
rarest words are held by thousands of others. Crowded texts, and all texts at lower thresholds,
are compared with a fixed number of the likeliest partners.
"""

import time
from collections import deque
from collections.abc import Iterator, Mapping

import numpy as np

from hme_ls.search.postings import Integers, runs
from hme_ls.search.similarity import FEWEST_WORDS, MOST_PARTNERS, word_codes, wording

_EXACT_FROM = 0.8
_ENOUGH_HOLDERS = 512  # Past the words that must be read, reading more only narrows the field.
_CROWD = 2048
_NARROWING_WORDS = 3
_LIKELIEST = 2 * MOST_PARTNERS
_STEP = 32
_ROUNDING = 1e-9

Pair = tuple[str, str, float]


def similar_pairs(texts: Mapping[str, str], threshold: float) -> Iterator[list[Pair]]:
    """Each (earlier key, later key, similarity) at `threshold` or above, once, in short steps.

    Each step gives the pairs that it found, often none. A text is paired with at most
    `MOST_PARTNERS` earlier ones.
    """
    by_wording: dict[str, deque[str]] = {}
    keys, sets, found = [], [], []
    for number, (key, text) in enumerate(texts.items(), 1):
        codes = dict.fromkeys(memoryview(word_codes(text)).cast("q"))
        if len(codes) >= FEWEST_WORDS:
            keys.append(key)
            sets.append(np.fromiter(codes, np.int64, len(codes)))
        else:
            earlier = by_wording.setdefault(wording(text), deque(maxlen=MOST_PARTNERS))
            found += [(same, key, 1.0) for same in earlier]
            earlier.append(key)
        if not number % _STEP:
            yield found
            found = []
    yield found
    if sets:
        join = _Join(sets, threshold)
        for start in range(0, len(keys), _STEP):
            # Each small sort drops the GIL and retakes it at once, which restarts the timer of a
            # thread that waits for it. Only a real pause lets that thread in.
            time.sleep(0)
            yield [
                (keys[partner], keys[later], similarity)
                for later in range(start, min(start + _STEP, len(keys)))
                for partner, similarity in join.partners(later)
            ]


class _Join:
    """Word sets, numbered in order, with the holders of each word."""

    def __init__(self, sets: list[Integers], threshold: float) -> None:
        self._threshold = threshold
        self._sizes = np.array([len(codes) for codes in sets])
        bounds = np.cumsum(self._sizes)[:-1]
        codes = np.concatenate(sets)
        order = np.argsort(codes, kind="stable")
        self._holders = np.repeat(np.arange(len(sets)), self._sizes)[order]
        ordered, positions = codes[order], np.arange(len(order))
        is_first = ordered != np.roll(ordered, 1)
        # A word is named by where its holders start. They end, for one set, at that set's place.
        starts, places = np.empty_like(order), np.empty_like(order)
        starts[order] = np.maximum.accumulate(positions * is_first)
        places[order] = positions
        self._words, self._places = np.split(starts, bounds), np.split(places, bounds)
        self._marked = np.zeros(len(order), np.bool_)

    def partners(self, later: int) -> list[tuple[int, float]]:
        """The earlier sets that are similar to this one, best first."""
        candidates = self._candidates(later)
        if not len(candidates):
            return []
        own, sizes = self._words[later], self._sizes[candidates]
        self._marked[own] = True
        held = self._marked[np.concatenate([self._words[other] for other in candidates.tolist()])]
        self._marked[own] = False
        shared = np.add.reduceat(held, np.cumsum(sizes) - sizes, dtype=np.int64)
        similarity = shared / (len(own) + sizes - shared)
        best = np.lexsort((-candidates, -similarity))[:MOST_PARTNERS]
        best = best[similarity[best] >= self._threshold]
        return list(zip(candidates[best].tolist(), similarity[best].tolist(), strict=True))

    def _candidates(self, later: int) -> Integers:
        starts, ends = self._words[later], self._places[later]
        size, threshold = len(starts), self._threshold
        exact = threshold >= _EXACT_FROM
        must_read = int(size * (1 - threshold) + _ROUNDING) + 1
        rarest = np.argsort(ends - starts, kind="stable")
        lists: list[Integers] = []
        total = 0
        for start, end in zip(starts[rarest].tolist(), ends[rarest].tolist(), strict=True):
            total += end - start
            may_stop = not exact or len(lists) >= must_read + _NARROWING_WORDS
            if end - start > _CROWD or (may_stop and total > _ENOUGH_HOLDERS):
                break
            lists.append(self._holders[start:end])
        unread = size - len(lists)
        complete = len(lists) >= must_read
        if not complete:
            lists.append(self._holders[max(start, end - MOST_PARTNERS) : end])
        others, shared = runs(np.sort(np.concatenate(lists)))
        needed = (size + self._sizes[others]) * (threshold / (1 + threshold)) - _ROUNDING
        possible = shared + unread >= needed
        if not exact:
            # A true partner nearly always holds its share of the rare words too.
            possible &= shared >= sum(map(bool, map(len, lists))) * threshold / 2
        others, lead = others[possible], (shared - needed)[possible]
        if len(others) > (_ENOUGH_HOLDERS if exact and complete else _LIKELIEST):
            others = others[np.argsort(lead, kind="stable")[-_LIKELIEST:]]
        return np.asarray(others)
