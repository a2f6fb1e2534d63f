"""Narrowing a substring search: a small Bloom filter of each text's bytes and trigrams."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hme_ls.search.postings import Integers

Signatures = NDArray[np.uint64]  # One column per text.

_BITS = 10
_BYTE_FLAGS = 128  # These let a phrase too short to have a trigram be sifted too.
_TRIGRAM_ROWS = (1 << _BITS) // 64
ROWS = _TRIGRAM_ROWS + _BYTE_FLAGS // 64
_MIXER = np.uint32(0x9E3779B1 << 8 & 0xFFFFFFFF)  # The shift drops the fourth byte of a window.
_FEW = 128


def sign(texts: Sequence[bytes]) -> Signatures:
    """The signature of each text."""
    joined = b"".join(texts) + b"\0\0\0"
    windows = np.ndarray(len(joined) - 3, "<u4", joined, strides=(1,))
    bits = (windows * _MIXER >> np.uint32(32 - _BITS)).astype(np.intp)
    singles = (np.frombuffer(joined, np.uint8) & _BYTE_FLAGS - 1).astype(np.intp) + (1 << _BITS)
    flags = np.zeros((len(texts), ROWS * 64), np.bool_)
    start = 0
    for row, text in zip(flags, texts, strict=True):
        if text:
            row[singles[start : start + len(text)]] = True
            row[bits[start : start + max(len(text) - 2, 0)]] = True
            start += len(text)
    return np.packbits(flags, axis=1).view(np.uint64).T


def sift(signatures: Signatures, wanted: Signatures) -> Integers:
    """The columns whose text may contain the text that `wanted` signs."""
    if signatures.shape[1] <= _FEW:
        return np.flatnonzero((signatures & wanted == wanted).all(axis=0))
    # The fullest rows of the signature rule out most, so they go first.
    masks = wanted[:, 0]
    weights = list(map(int.bit_count, masks[:_TRIGRAM_ROWS].tolist()))
    rows = sorted(range(_TRIGRAM_ROWS), key=weights.__getitem__, reverse=True)
    first, *rest = [row for row in rows if weights[row]] + list(range(_TRIGRAM_ROWS, ROWS))
    columns: Integers = (signatures[first] & masks[first] == masks[first]).nonzero()[0]
    for row in rest:
        if len(columns) <= _FEW:
            return columns[sift(signatures[:, columns], wanted)]
        columns = columns[signatures[row][columns] & masks[row] == masks[row]]
    return columns
