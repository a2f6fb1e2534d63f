"""Ranking entries for a query: postings pick a shortlist, and rank-bm25 scores it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from operator import itemgetter

import numpy as np

from hme_ls.search.analysis import literal
from hme_ls.search.corpus import Corpus, Estimates, Matches
from hme_ls.search.index import SearchIndex
from hme_ls.search.query import corrected, query_terms

_LONE_SCORE = 1.0  # The scale of scores when entries contain the query and no term matches.
_GROUP = 32

Accept = Callable[[str], bool]


def search(
    indexes: Sequence[SearchIndex],
    query: str,
    limit: int,
    accept: Accept | None = None,
    ties: int = 0,
) -> list[tuple[str, float]]:
    """The best `limit` (key, score) for `query`, with `indexes` ranked as one corpus.

    Up to `ties` more follow if they score as the last one does, so that the caller can choose.
    `accept` filters by key. It runs while the indexes are locked, so it must not wait for a
    thread that updates one.
    """
    phrase, distinct = literal(query), list(dict.fromkeys(indexes))
    if not phrase or not distinct or limit <= 0:
        return []
    with ExitStack() as locks:
        for index in sorted(distinct, key=id):  # One order, so that two searches cannot deadlock.
            locks.enter_context(index.lock)
        scores = _search(Corpus(distinct), query, phrase, limit, accept, ties)
    return sorted(scores.items(), key=itemgetter(1), reverse=True)[: limit + ties]


def _search(
    corpus: Corpus, query: str, phrase: bytes, limit: int, accept: Accept | None, ties: int
) -> dict[str, float]:
    def first(places: Iterator[int]) -> dict[str, int]:
        chosen: dict[str, int] = {}
        last = 0
        for place in places:
            if len(chosen) >= limit and estimates.item(place) != estimates.item(last):
                break
            if (key := corpus.key(place)) not in chosen and (not accept or accept(key)):
                chosen[key] = last = place
                if len(chosen) == limit + ties:
                    break
        return chosen

    matches = Matches(corpus, query_terms(query))
    estimates = matches.estimates()
    exact = first(_containing(corpus, phrase, estimates, limit))
    unknown = {stem for stem, holders in matches.stems.items() if not holders}
    if unknown and not exact:
        meant = corrected(query, unknown, corpus.word_holders)
        if meant != query:
            matches = Matches(corpus, query_terms(meant))
            estimates = matches.estimates()
    # Hints count only beside a real match, and one that the filter hides is none.
    is_matched = not accept or any(accept(corpus.key(place)) for place in matches.real.tolist())
    shortlist = first(_descending(estimates, limit + 1)) | exact if is_matched else exact
    scores = dict(zip(shortlist, matches.scores(list(shortlist.values())), strict=True))
    if exact:
        # What occurs letter for letter is what was asked for, and goes first. The exception is
        # a word of its own inside an unrelated one: "cat" in "concatenate" goes last.
        known_word = phrase.isalpha() and matches.stems and not unknown
        bonus = max(scores.values()) or _LONE_SCORE
        last = min(filter(None, scores.values()), default=_LONE_SCORE) / 2
        for key, score in scores.items():
            if known_word and not score:
                scores[key] = last
            elif key in exact or corpus.contains(shortlist[key], phrase):
                scores[key] = max(score, last) + bonus
    return scores


def _containing(corpus: Corpus, phrase: bytes, estimates: Estimates, wanted: int) -> Iterator[int]:
    """The best passage of each entry that contains `phrase`, likeliest first."""
    places = corpus.may_contain(phrase)
    for position in _descending(estimates[places] + 1, wanted) if len(places) else ():
        if corpus.contains(place := places.item(position), phrase):
            yield max(corpus.passages(place), key=estimates.item)


def _descending(values: Estimates, wanted: int) -> Iterator[int]:
    """The positions of the positive values, largest first, sorting only as far as is read."""
    # The n-th largest of the peaks of some groups has at least n values at or above it.
    groups = len(values) // _GROUP
    if wanted <= groups:
        peaks = np.maximum.reduce(values[: groups * _GROUP].reshape(_GROUP, groups))
        peaks.sort()
    done = 0
    while True:
        floor = peaks[-wanted] if wanted <= groups else 0.0
        above = (values >= floor if floor else values > 0).nonzero()[0]
        order = above[(-values[above]).argsort(kind="stable")]
        for start in range(done, len(order), wanted):
            yield from order[start : start + wanted].tolist()
        if not floor:
            return
        done, wanted = len(order), wanted * 8
