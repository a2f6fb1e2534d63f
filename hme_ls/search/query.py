"""From the words of a query to weighted terms, with typing slips put right."""

import functools
import re
import string
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hme_ls.search import tokens
from hme_ls.search.codes import LOW, code
from hme_ls.search.lexicon import STOP_WORDS
from hme_ls.search.postings import Flags, Floats, Integers, pair_codes, runs, unpack

_WEIGHT_OF_KIND = {
    tokens.STEM: 1.0,
    tokens.WHOLE: 0.8,
    tokens.COMPOUND: 1.0,
    tokens.PREFIX: 0.7,
    tokens.CHARACTER: 1.0,
    tokens.PAIR: 0.2,
}
_WEIGHTS = np.array([weight for _, weight in sorted(_WEIGHT_OF_KIND.items())])
_NEIGHBOURS = re.compile(r"\b([a-z]{2,20})[ -](?=([a-z]{2,20})\b)")

# The shorter a word, the likelier that a slip of each sort is just another word.
_SWAP_FROM, _GAP_FROM, _WRONG_LETTER_FROM = 5, 6, 8
_SHORTEST_ABBREVIATION = 6
_MOST_CORRECTED = 3
_CORRECTABLE = re.compile(rf"\b[a-z]{{{_SWAP_FROM},24}}\b")


class Terms(NamedTuple):
    """The distinct terms of a query. Those that are not `telling` are hints."""

    codes: Integers
    weights: Floats
    telling: Flags
    stems: Flags


def query_terms(query: str) -> Terms:
    """The terms to look up for `query`."""
    coded = unpack(tokens.term_codes(query))
    neighbours = _NEIGHBOURS.findall(query.lower())
    compounds = np.array([_compound(a + b) for a, b in neighbours if a not in STOP_WORDS], np.int64)
    found = np.concatenate([coded, pair_codes(coded)[0], compounds])
    found.sort()
    codes, repeats = runs(found & ~LOW)
    kinds = found[found.searchsorted(codes)] & LOW  # A term of several kinds takes the first.
    weights = _WEIGHTS[kinds] * np.sqrt(repeats)
    return Terms(codes, weights, kinds < tokens.PREFIX, kinds == tokens.STEM)


@functools.lru_cache(maxsize=4096)
def _compound(joined: str) -> int:
    """Two words may be written as one: `dataframe` for "data frame", `login` for "log in"."""
    return code(tokens.stem(joined)) | tokens.COMPOUND


def corrected(query: str, unknown: set[int], holders: Callable[[Integers], Integers]) -> str:
    """`query` with each word whose stem is `unknown` followed by the word it was likely meant as.

    `holders` tells, for the codes of some words, how many entries hold each.
    """
    suspects = [
        word
        for word in dict.fromkeys(_CORRECTABLE.findall(query.lower()))
        if not unknown.isdisjoint(memoryview(tokens.term_codes(word)).cast("q")[:1])
    ]
    for word in suspects[:_MOST_CORRECTED]:
        spellings = list(_spellings(word))
        counts = holders(np.array([code(spelling) for spelling in spellings]))
        if counts.any():
            query = re.sub(rf"(?i)\b{word}\b", rf"\g<0> {spellings[counts.argmax()]}", query)
    return query


def _spellings(word: str) -> Iterator[str]:
    """The words one slip away, keeping the first letter, and those that `word` starts with."""
    for i in range(1, len(word) + 1):
        head, tail = word[:i], word[i:]
        if len(tail) > 1:
            yield head + tail[1] + tail[0] + tail[2:]
        if tail and len(word) >= _GAP_FROM:
            yield head + tail[1:]
        if len(word) >= _GAP_FROM:
            yield from [head + letter + tail for letter in string.ascii_lowercase]
        if tail and len(word) >= _WRONG_LETTER_FROM:
            yield from [head + letter + tail[1:] for letter in string.ascii_lowercase]
        if tail and i >= _SHORTEST_ABBREVIATION:
            yield head
