"""Choosing the part of a long text to show for a query."""

import re
from bisect import bisect_right
from collections import Counter
from itertools import accumulate

from hme_ls.search.codes import LOW
from hme_ls.search.text import fold, passages, squeeze
from hme_ls.search.tokens import PREFIX, term_codes

_ELLIPSIS = "…"
_SPACES = re.compile(r"\s+")
_STEPS = 4  # A window moves by about this fraction of its size.
_SHORTEST_STEP = 16
_HINT_WEIGHT = 0.3


def excerpt(text: str, query: str, size: int) -> tuple[str, int]:
    """`text` if it fits in `size` characters, else its best part, and where that part starts.

    An ellipsis, not counted in `size`, marks each end that was cut.
    """
    if len(text) <= size:
        return text, 0
    steps = list(passages(text, max(size // _STEPS, _SHORTEST_STEP)))
    starts = [start for start, _ in steps]
    parts = [part for _, part in steps]
    first, last = _exact_span(starts, parts, query) or _best_span(starts, parts, query, size)
    # Lead in with a little of what comes before, if the match still fits.
    before = starts[max(bisect_right(starts, first) - 2, 0)]
    own = starts[bisect_right(starts, first) - 1]
    start = next((start for start in (before, own) if last - start <= size), first)
    end = start + size
    if end < len(text) and (space := text.rfind(" ", max(last, end - size // _STEPS), end)) > 0:
        end = space
    opening, closing = _ELLIPSIS * (start > 0), _ELLIPSIS * (end < len(text))
    return opening + text[start:end].rstrip() + closing, start


def _exact_span(starts: list[int], parts: list[str], query: str) -> tuple[int, int] | None:
    """Where the query occurs letter for letter, preferably at the start of a word."""
    phrase = squeeze(fold(query))
    folded, spaced = [], True
    for part in parts:
        plain = _SPACES.sub(" ", fold(part))
        folded.append(plain.lstrip() if spaced else plain)
        spaced = plain.endswith(" ")
    whole = "".join(folded)
    found = whole.find(phrase)
    if found < 0 or not phrase:
        return None
    if found and whole[found - 1].isalnum():
        found = whole.find(" " + phrase) + 1 or found
    # Folding can change a length, so positions are carried back part by part.
    folded_starts = [0, *accumulate(map(len, folded))]
    step = bisect_right(folded_starts, found) - 1
    first = starts[step] + min(found - folded_starts[step], len(parts[step]) - 1)
    return first, first + len(phrase)


def _best_span(starts: list[int], parts: list[str], query: str, size: int) -> tuple[int, int]:
    """The stretch of at most `size` characters with most of the query's terms, rare ones first."""
    wanted = set(memoryview(term_codes(query)).cast("q"))
    held = [wanted.intersection(memoryview(term_codes(part)).cast("q")) for part in parts]
    spread = Counter(term for terms in held for term in terms)
    weights = {
        term: (1 if term & LOW < PREFIX else _HINT_WEIGHT) / count**0.5
        for term, count in spread.items()
    }
    best, span = 0.0, (0, 0)
    for first, start in enumerate(starts):
        if not held[first]:
            continue
        seen: set[int] = set()
        end = start
        for step in range(first, len(parts)):
            if step > first and starts[step] + len(parts[step]) > start + size:
                break
            if not held[step] <= seen:
                seen |= held[step]
                end = starts[step] + len(parts[step])
        if (score := sum(weights[term] for term in sorted(seen))) > best:
            best, span = score, (start, end)
    return span
