"""From the words of a query to weighted terms, with typing slips put right."""

import re
import string
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from hme_ls.search import tokens
from hme_ls.search.glossary import EVERYDAY, RELATED, related
from hme_ls.search.lexicon import BASE_FORMS, STOP_WORDS
from hme_ls.search.postings import Floats, Integers
from hme_ls.search.term_hashes import LOW, code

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
_WORD = re.compile(r"\b[^\W\d_]{2,}\b|[^\W\0-\x7f]")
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


def query_terms(query: str, other_stems: Iterable[str] = ()) -> Terms:
    """The terms to look up for `query`."""
    coded = memoryview(tokens.term_codes(query)).cast("q").tolist()
    stems = [term for term in coded if term & LOW == tokens.STEM]
    coded += [code(stem) | tokens.STEM for stem in other_stems]
    coded += related(coded)
    coded += map(tokens.pair, stems, stems[1:])
    neighbours = _NEIGHBOURS.findall(query.lower())
    coded += [_compound(a + b) for a, b in neighbours if a not in STOP_WORDS]
    kinds: dict[int, int] = {}
    repeats: dict[int, int] = {}
    for term in sorted(coded, key=LOW.__and__):
        kinds.setdefault(bare := term & ~LOW, term & LOW)  # Of several kinds, it takes the first.
        repeats[bare] = repeats.get(bare, 0) + 1
    weights = [_WEIGHT_OF_KIND[kind] * repeats[term] ** 0.5 for term, kind in kinds.items()]
    return Terms(
        np.array([*kinds], np.int64), np.array(weights), np.array([*kinds.values()], np.int64)
    )


def _compound(joined: str) -> int:
    """Two words may be written as one: `dataframe` for "data frame", `login` for "log in"."""
    return code(tokens.stem(joined)) | tokens.COMPOUND


def is_nonsense(text: str, is_known: Callable[[str], bool]) -> bool:
    """Whether no word of `text` is in our own lists, `is_known`, or in another script."""
    return not any(
        not word.isascii() or word in STOP_WORDS or _is_listed(word) or is_known(word)
        for word in _WORD.findall(text.lower())
    )


def _is_listed(word: str) -> bool:
    term = code(tokens.stem(BASE_FORMS.get(word, word)))
    return term in RELATED or term in EVERYDAY


def corrections(
    query: str, unknown: set[int], holders: Callable[[Integers], Integers]
) -> list[str]:
    """For each word whose stem is `unknown`, the stem that was likely meant, if there is one.

    `holders` tells, for the codes of some stems, how many passages hold each.
    """
    words = dict.fromkeys(_CORRECTABLE.findall(query.lower()))
    suspects = [word for word in words if code(tokens.stem(word)) in unknown]
    meant = []
    for word in suspects[:_MOST_CORRECTED]:
        stems = [*_slips(tokens.stem(word)), *map(tokens.stem, _swaps(word))]
        counts = holders(np.fromiter(map(code, stems), np.int64, len(stems)))
        if counts.any():
            meant.append(stems[counts.argmax()])
    return meant


def _swaps(word: str) -> Iterator[str]:
    """`word` with two neighbouring letters swapped, but never the first."""
    for i in range(1, len(word) - 1):
        yield word[:i] + word[i + 1] + word[i] + word[i + 2 :]


def _slips(stem: str) -> Iterator[str]:
    """`stem` with a letter less, more or changed, but never the first, and cut short."""
    if len(stem) < _GAP_FROM:
        return
    for i in range(1, len(stem) + 1):
        head, tail = stem[:i], stem[i:]
        yield from [head + letter + tail for letter in string.ascii_lowercase]
        if tail:
            yield head + tail[1:]
        if tail and len(stem) >= _WRONG_LETTER_FROM:
            yield from [head + letter + tail[1:] for letter in string.ascii_lowercase]
        if tail and i >= _SHORTEST_ABBREVIATION:
            yield head
