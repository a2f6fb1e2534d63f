"""Narrowing a substring search, with a small Bloom filter of each text's bytes and trigrams.

The filters are stored sideways, as one row for each bit and one column for each text, so a search
reads only the rows that its phrase sets.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hme_ls.search.postings import Flags, Integers

_TRIGRAM_BITS = 10
_BYTE_ROWS = 128  # These let a phrase too short to have a trigram be filtered too.
_ROWS = (1 << _TRIGRAM_BITS) + _BYTE_ROWS
_MIXER = np.uint32(0x9E3779B1 << 8 & 0xFFFFFFFF)  # The shift drops the fourth byte of a window.
_SHIFT = np.uint32(32 - _TRIGRAM_BITS)
_LONGEST_FILTERED = 64
_NONE = np.empty(0, np.int64)

Rows = NDArray[np.uint32]


def filters_of(texts: Sequence[bytes | bytearray | None]) -> Flags:
    """The filter of each text, as a column. That of None lets every phrase through."""
    joined = b"".join(filter(None, texts))
    trigrams, singles = _trigram_rows(joined).astype(np.intp), _byte_rows(joined).astype(np.intp)
    flags = np.zeros((len(texts), _ROWS), np.bool_)
    start = 0
    for row, text in zip(flags, texts, strict=True):
        if text is None:
            row[:] = True
        elif text:
            row[singles[start : start + len(text)]] = True
            row[trigrams[start : start + max(len(text) - 2, 0)]] = True
            start += len(text)
    return flags.T


def rows_of(phrase: bytes) -> Rows:
    """Some of the rows that are set for every text that contains `phrase`."""
    return _trigram_rows(phrase[:_LONGEST_FILTERED]) if len(phrase) > 2 else _byte_rows(phrase)


def _trigram_rows(text: bytes) -> Rows:
    windows: Rows = np.ndarray(max(len(text) - 2, 0), "<u4", text + b"\0", strides=(1,))
    return windows * _MIXER >> _SHIFT


def _byte_rows(text: bytes) -> Rows:
    return np.frombuffer(text, np.uint8).astype(np.uint32) % _BYTE_ROWS + (1 << _TRIGRAM_BITS)


class SubstringFilter:
    """The filters of many texts, eight to a byte."""

    def __init__(self, bits: NDArray[np.uint8] | None = None) -> None:
        self.bits = np.zeros((_ROWS, 0), np.uint8) if bits is None else bits

    def put(self, start: int, filters: Flags) -> None:
        """Store `filters` from column `start`, which is the first that is not in use."""
        first, offset = divmod(start, 8)
        aligned = np.zeros((_ROWS, offset + filters.shape[1]), np.bool_)
        aligned[:, offset:] = filters
        packed = np.packbits(aligned, axis=1)
        end = first + packed.shape[1]
        if end > self.bits.shape[1]:
            self.bits = np.pad(self.bits, ((0, 0), (0, end + end // 4 - self.bits.shape[1])))
        self.bits[:, first:end] |= packed

    def only(self, columns: Integers) -> "SubstringFilter":
        """The filters in these columns, numbered from 0."""
        rows = [np.packbits(np.unpackbits(row)[columns]) for row in self.bits]
        return SubstringFilter(np.stack(rows))

    def passing(self, rows: Rows) -> Integers:
        """The columns that have all of `rows` set."""
        passed = np.bitwise_and.reduce(self.bits.take(rows, axis=0))
        if not np.count_nonzero(passed):
            return _NONE
        return np.unpackbits(passed).view(np.bool_).nonzero()[0]
