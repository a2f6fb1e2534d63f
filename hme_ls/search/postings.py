"""Which slots hold which terms, and how often, in a few sorted arrays.

A posting is one integer: a term's code with the slot and the count in its low bits. New postings
form a segment of their own, and segments of like size are merged, so that a write costs little
and a look-up reads a handful of arrays. NumPy lets go of the GIL while it sorts them.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hme_ls.search.term_hashes import LOW

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

_COUNT_BITS = 6
MOST_COUNT = (1 << _COUNT_BITS) - 1  # BM25 has all but stopped rising by then.
_SEGMENT_RATIO = 6
_SMALLEST_SEGMENT = 8192
_LARGEST_SEGMENT = 2_000_000  # A merge needs room for a second copy.
_NONE = np.empty(0, np.int64)


def unpack_all(packed: Sequence[bytes]) -> tuple[Integers, Integers]:
    """The codes of several texts, and for each code the position of its text."""
    sizes = [len(codes) // 8 for codes in packed]
    return np.frombuffer(b"".join(packed), np.int64), np.arange(len(packed)).repeat(sizes)


def runs(ordered: Integers) -> tuple[Integers, Integers]:
    """The distinct values of a sorted array, and how often each occurs."""
    edges = np.ones(len(ordered) + 1, np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=edges[1:-1])
    bounds = edges.nonzero()[0]
    return ordered[bounds[:-1]], bounds[1:] - bounds[:-1]


def make_segment(codes: Integers, slots: Integers) -> Integers:
    """Sorted postings for the occurrences of `codes` in `slots`."""
    postings, counts = runs(np.sort(codes & ~LOW | slots << _COUNT_BITS))
    return postings | np.minimum(counts, MOST_COUNT)


def slots_of(postings: Integers) -> Integers:
    slots = postings & LOW
    slots >>= _COUNT_BITS
    return slots


def counts_of(postings: Integers) -> Integers:
    return postings & MOST_COUNT


def _are_merged(older: int, newer: int) -> bool:
    """Whether two segments of these sizes become one."""
    is_like = older < max(newer * _SEGMENT_RATIO, _SMALLEST_SEGMENT)
    return is_like and older + newer <= _LARGEST_SEGMENT


class Postings:
    """A set of postings. It never changes, so the next one can be built while it is read."""

    def __init__(self, segments: Sequence[Integers] = ()) -> None:
        self.segments = [segment for segment in segments if len(segment)]

    def plus(self, postings: Integers, first_slot: int) -> "Postings":
        """These postings and some new ones, whose slots count from `first_slot`."""
        kept, merged = self.segments.copy(), [postings + (first_slot << _COUNT_BITS)]
        size = len(postings)
        while kept and _are_merged(len(kept[-1]), size):
            merged.append(kept.pop())
            size += len(merged[-1])
        segment = np.concatenate(merged)
        segment.sort(kind="stable")  # Merges the sorted runs in linear time.
        return Postings([*kept, segment])

    def only(self, live: Flags) -> "Postings":
        """The postings of the `live` slots, with those slots numbered from 0."""
        shifts = np.cumsum(~live) << _COUNT_BITS
        segments = [segment[live[slots_of(segment)]] for segment in self.segments]
        for segment in segments:
            segment -= shifts[slots_of(segment)]
        return Postings(segments)

    def sizes(self, terms: Integers) -> Integers:
        """How many postings each term has."""
        sizes, ceilings = np.zeros(len(terms), np.int64), terms | LOW
        for segment in self.segments:
            sizes += segment.searchsorted(ceilings)
            sizes -= segment.searchsorted(terms)
        return sizes

    def find(self, terms: Integers) -> tuple[Integers, Integers]:
        """The postings of `terms`, and for each the position of its term."""
        ceilings = terms | LOW
        parts, owners, sizes = [_NONE], [0], [0]
        for segment in self.segments:
            starts, ends = segment.searchsorted(terms), segment.searchsorted(ceilings)
            for term, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
                if start < end:
                    parts.append(segment[start:end])
                    owners.append(term)
                    sizes.append(end - start)
        return np.concatenate(parts), np.array(owners).repeat(sizes)
