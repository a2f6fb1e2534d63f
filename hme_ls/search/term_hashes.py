"""Terms as integers, so that an index is a few arrays and holds no vocabulary.

A code is a signed 64-bit integer with a term's hash in the upper 36 bits. The lower bits are
free: a coder keeps the term's kind there, and a posting its slot and count.
"""

import string
from array import array
from collections.abc import Callable, Iterable

from xxhash import xxh3_64_intdigest

from hme_ls.search.cutting import pieces, utf8

LOW_BITS = 28
LOW = (1 << LOW_BITS) - 1

_HASH_MIDDLE = 1 << 63 - LOW_BITS
_SEPARATORS = string.punctuation.replace("_", "").encode()
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_CACHED_WORDS = 100_000
_LONGEST_CACHED = 40


def code(term: str) -> int:
    """The code of `term`, which is the same in every process."""
    return (xxh3_64_intdigest(utf8(term)) >> LOW_BITS) - _HASH_MIDDLE << LOW_BITS


class Coder(dict[bytes, bytes]):
    """Turns text into packed codes, remembering the answer for each word between separators.

    Most of them have been seen before, so nearly all of a text is coded without running Python.
    """

    def __init__(self, analyse: Callable[[str], Iterable[int]]) -> None:
        self._analyse = analyse

    def __call__(self, text: str) -> bytes:
        return b"".join(
            [
                b"".join(map(self.__getitem__, utf8(piece).translate(_TO_SPACES).split()))
                for piece in pieces(text)
            ]
        )

    def __missing__(self, word: bytes) -> bytes:
        packed = array("q", self._analyse(word.decode("utf-8", "surrogatepass"))).tobytes()
        if len(word) <= _LONGEST_CACHED:
            if len(self) >= _CACHED_WORDS:
                self.clear()
            self[word] = packed
        return packed
