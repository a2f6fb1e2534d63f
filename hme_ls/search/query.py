"""From the words of a query to weighted terms, with typing slips put right."""

import functools
import re
import string
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hme_ls.search import tokens
from hme_ls.search.glossary import RELATED
from hme_ls.search.lexicon import STOP_WORDS
from hme_ls.search.postings import Floats, Integers
from hme_ls.search.term_hashes import LOW, code, code_of_hash

_WEIGHT_OF_KIND = {
    tokens.STEM: 1.0,
    tokens.WHOLE: 0.8,
    tokens.COMPOUND: 1.0,
    tokens.TRANSLATION: 0.8,
    tokens.SYNONYM: 0.4,
    tokens.PREFIX: 0.7,
    tokens.CHARACTER: 1.0,
    tokens.PAIR: 0.2,
}
_NEIGHBOURS = re.compile(r"\b([a-z]{2,20})[ -](?=([a-z]{2,20})\b)")

# The shorter a word, the likelier that a slip of each sort is just another word.
_SWAP_FROM, _GAP_FROM, _WRONG_LETTER_FROM = 5, 6, 8
_SHORTEST_ABBREVIATION = 6
_MOST_CORRECTED = 3
_CORRECTABLE = re.compile(rf"\b[a-z]{{{_SWAP_FROM},24}}\b")


class Terms(NamedTuple):
    """The distinct terms of a query."""

    codes: Integers
    weights: Floats
    kinds: Integers


def query_terms(query: str) -> Terms:
    """The terms to look up for `query`."""
    coded = memoryview(tokens.term_codes(query)).cast("q").tolist()
    stems = [term for term in coded if term & LOW == tokens.STEM]
    coded += [other for term in coded if term in RELATED for other in RELATED[term].values()]
    coded += map(tokens.pair, stems, stems[1:])
    neighbours = _NEIGHBOURS.findall(query.lower())
    coded += [_compound(a + b) for a, b in neighbours if a not in STOP_WORDS]
    kinds: dict[int, int] = {}
    repeats: dict[int, int] = {}
    for term in sorted(coded, key=LOW.__and__):
        kinds.setdefault(bare := term & ~LOW, term & LOW)  # Of several kinds, it takes the first.
        repeats[bare] = repeats.get(bare, 0) + 1
    weights = [_WEIGHT_OF_KIND[kind] * repeats[term] ** 0.5 for term, kind in kinds.items()]
    return Terms(np.array([*kinds], np.int64), np.array(weights), np.array([*kinds.values()]))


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
        counts = holders(code_of_hash(np.fromiter(map(hash, spellings), np.int64, len(spellings))))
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
