"""Choosing the part of a long text to show for a query.

Coding a text costs far more than looking through it, so terms are found here by their letters.
"""

import functools
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from string import ascii_lowercase

from hme_ls.search import tokens
from hme_ls.search.cutting import BREAKS, PASSAGE_LENGTH, pieces
from hme_ls.search.glossary import RELATED
from hme_ls.search.lexicon import BASE_FORMS
from hme_ls.search.term_hashes import code
from hme_ls.search.text import fold, squeeze

_ELLIPSIS = "…"
_LEAD_IN = 3  # Up to a third of an excerpt comes before the match.
_HINT_WEIGHT = 0.3
_MOST_NEEDLES = 48
_MOST_OCCURRENCES = 200  # A term with more says little about where to look.

_OTHER_FORMS = defaultdict(list)
for _form, _base in BASE_FORMS.items():
    _OTHER_FORMS[tokens.stem(_base)].append(_form)

Span = tuple[int, int]


def excerpt(text: str, query: str, size: int, near: int | None = None) -> tuple[str, int]:
    """`text` if it fits in `size` characters, else its best part, and where that part starts.

    If the best passage is known to start at `near`, only that is looked through. An ellipsis, not
    counted in `size`, marks each end that was cut.
    """
    if len(text) <= size:
        return text, 0
    part = text if near is None else text[near : near + PASSAGE_LENGTH]
    folded = fold(part).replace("\n", " ")
    first, last = _exact_span(folded, query) or _best_span(part, folded, query, size)
    if len(folded) != len(part):
        first, last = _unfolded(part, first), _unfolded(part, last)
    if near and first == last:  # It matches by meaning, so all of it is as good.
        last = size
    first, last = first + (near or 0), last + (near or 0)
    start = min(max(first - size // _LEAD_IN, last - size), first, len(text) - size)
    if last <= size or start <= 0:
        start = 0
    else:
        breaks = ((text.find(mark, start, first), len(mark)) for mark in BREAKS)
        start = next((found + width for found, width in breaks if found >= 0), start)
    end = start + size
    if end < len(text) and (space := text.rfind(" ", max(last, end - size // 4), end)) > 0:
        end = space
    opening, closing = _ELLIPSIS * (start > 0), _ELLIPSIS * (end < len(text))
    return opening + text[start:end].rstrip() + closing, start


def _exact_span(folded: str, query: str) -> Span | None:
    """Where the query occurs letter for letter, preferably at the start of a word."""
    phrase = squeeze(fold(query))
    found = folded.find(phrase)
    if found < 0 or not phrase:
        return None
    if found and folded[found - 1].isalnum():
        found = folded.find(" " + phrase) + 1 or found
    return found, found + len(phrase)


def _best_span(text: str, folded: str, query: str, size: int) -> Span:
    """The stretch of at most `size` characters with most of the query's terms, rare ones first."""
    marks, weights = [], {}
    for needle, weight in _needles(query):
        if needle in folded and (
            starts := list(islice(_word_starts(text, folded, needle), _MOST_OCCURRENCES))
        ):
            marks += [(start, needle) for start in starts]
            weights[needle] = round(weight / len(starts) ** 0.5 * 1e6)  # Integers sum exactly.
    marks.sort()
    held = dict.fromkeys(weights, 0)
    best, span, score, behind = (0, 0), (0, 0), 0, 0
    for start, needle in marks:
        end = start + len(needle)
        score += 0 if held[needle] else weights[needle]
        held[needle] += 1
        # The first mark goes when it is out of reach, or when a later one says the same.
        while held[(first := marks[behind])[1]] > 1 or first[0] < min(end - size, start):
            held[first[1]] -= 1
            score -= 0 if held[first[1]] else weights[first[1]]
            behind += 1
        if (score, first[0] - end) > best:
            best, span = (score, first[0] - end), (first[0], end)
    return span


@functools.lru_cache(maxsize=16)
def _needles(query: str) -> list[tuple[str, float]]:
    """How the query's terms start when they are written out, with their weights."""
    needles: dict[str, float] = {}
    for term, kind in sorted({found for piece in pieces(query) for found in tokens.terms(piece)}):
        for other in [*RELATED.get(code(term) | kind, ()), term]:
            weight = 1 if other == term and kind < tokens.PREFIX else _HINT_WEIGHT
            # A stem may end in a letter that its words lack: `retri`, `write`.
            start = other[:-1] if other[3:].endswith(("i", "e")) else other.rstrip("*")
            for needle in [start, *_OTHER_FORMS.get(other, ())]:
                needles[needle] = max(weight, needles.get(needle, 0))
    return sorted(needles.items(), key=lambda pair: (-pair[1], -len(pair[0])))[:_MOST_NEEDLES]


def _word_starts(text: str, folded: str, needle: str) -> Iterator[int]:
    is_spaced, found = needle[0] in ascii_lowercase, -1
    while (found := folded.find(needle, found + 1)) >= 0:
        is_inside = is_spaced and found and folded[found - 1] in ascii_lowercase
        if not is_inside or text[found : found + 1].isupper():
            yield found


def _unfolded(text: str, position: int) -> int:
    """Where in `text` a position of its folded form is."""
    start = 0
    for piece in pieces(text):
        if position < (length := len(fold(piece))):
            break
        start, position = start + len(piece), position - length
    else:
        return start
    return start + bisect_left(range(len(piece)), position, key=lambda n: len(fold(piece[:n])))
