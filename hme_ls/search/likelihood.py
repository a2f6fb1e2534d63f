"""How likely a match is to matter, on one scale for any store, entry and text.

A BM25 score cannot say: it grows with all three. So a match is measured by its *evidence*, which
is how surprising the shared words would be by chance, and is set against the chances that it had:
the length of the text and the size of the store. The weights are a logistic fit; docs/recall.md
says on what.
"""

import math
from typing import NamedTuple

import msgspec

from hme_ls.search import tokens
from hme_ls.search.glossary import EVERYDAY, RELATED
from hme_ls.search.postings import Integers
from hme_ls.search.query import Terms
from hme_ls.search.term_hashes import LOW

# The share of passages that we expect to hold a term before we have seen the store, and how many
# of the store's passages that expectation is worth. In five facts every word looks rare.
_EVERYDAY_SHARE, _COMMON_SHARE, _RARE_SHARE = 0.15, 0.02, 0.004
_PRIOR_PASSAGES = 30
_EXPECTED_SHARE = {term & ~LOW: _COMMON_SHARE for term in RELATED}
_EXPECTED_SHARE |= dict.fromkeys(EVERYDAY, _EVERYDAY_SHARE)

_ASKED_KINDS = (tokens.STEM, tokens.WHOLE)
_WORTH_OF_KIND = {
    tokens.STEM: 1.0,
    tokens.WHOLE: 0.8,
    tokens.COMPOUND: 1.0,
    tokens.TRANSLATION: 0.8,
    tokens.SYNONYM: 0.4,
    tokens.PREFIX: 0.3,
    tokens.CHARACTER: 0.5,
    tokens.PAIR: 0.2,
}


class Signals(msgspec.Struct, frozen=True, gc=False):
    """What is known of one match."""

    evidence: float
    """Its BM25 score, with each term's `Surprise` for its idf."""
    is_telling: bool
    """It shares a word that is not an everyday one."""
    asked: float
    """The surprise of all the words in the text together."""
    length: float
    """The tokens in its passage."""
    store_length: int
    """The tokens in all entries."""
    share_of_best: float
    """Its BM25 score over the best one."""
    closeness: float | None
    """In meaning: 0 for unrelated texts and 1 for equal ones. None without its vector."""
    usual_closeness: float
    """That of all entries on average, which is high if only language and field are shared."""


class Surprise(NamedTuple):
    """How unlikely it is that a passage holds a query's terms for no reason."""

    by_term: list[float]
    """The -log of that chance, times the worth of the term's kind."""
    of_all_words: float
    telling_terms: set[int]
    """The positions of those that are neither hints nor everyday words."""

    @classmethod
    def of(cls, terms: Terms, holders: Integers, passage_count: int) -> "Surprise":
        by_term, of_all_words, telling = [], 0.0, set()
        passages = passage_count - 1 + _PRIOR_PASSAGES
        columns = zip(terms.codes.tolist(), terms.kinds.tolist(), holders.tolist(), strict=True)
        for position, (term, kind, count) in enumerate(columns):
            if not count and kind not in _ASKED_KINDS:  # Most are such, and count for nothing.
                by_term.append(0.0)
                continue
            is_word = kind < tokens.PREFIX or kind == tokens.SYNONYM
            expected = _EXPECTED_SHARE.get(term, _RARE_SHARE) if is_word else _COMMON_SHARE
            others = max(count - 1, 0) + expected * _PRIOR_PASSAGES
            by_term.append(_WORTH_OF_KIND[kind] * math.log(passages / others))
            if kind in _ASKED_KINDS:
                of_all_words += by_term[-1]
            if kind < tokens.PREFIX and term not in EVERYDAY:
                telling.add(position)
        return cls(by_term, of_all_words, telling)


def unasked(signals: Signals, parts: int, *, is_output: bool) -> float:
    """That an entry matters for a prompt or a command's output, of which `parts` were tried."""
    log_odds = _matters(signals) - math.log(parts)
    if is_output:  # All error messages are a little alike, and more so in meaning.
        log_odds -= 1.2 if signals.closeness is None else 2.0
    return _probability(log_odds)


def asked_for(signals: Signals) -> float:
    """That an entry is what a search was for.

    It is also enough to hold all of a few key words, or to stand out by meaning alone.
    """
    share_found = signals.evidence / signals.asked if signals.is_telling and signals.asked else 0.0
    lead = 25 * (signals.closeness or 0.0) - 12 * signals.usual_closeness
    by_meaning = lead - 0.64 * math.log(signals.store_length + 50) - 2.0
    return _probability(max(_matters(signals) + 1.5, 10 * (share_found - 0.9), by_meaning))


def same_subject(signals: Signals) -> float:
    """That an entry says the same as the text that was searched for, or the opposite."""
    share_found = min(signals.evidence / (signals.asked + 3), 1.5)
    size = math.log(signals.store_length)
    if signals.closeness is None:
        return _probability(11.1 * share_found + 2.5 * signals.is_telling - 0.77 * size - 0.6)
    # In a store of one or two entries, the usual closeness is little more than this one's.
    usual = signals.usual_closeness * signals.store_length / (signals.store_length + 200)
    return _probability(
        20.4 * signals.closeness - 13 * usual + 5.3 * share_found - 0.64 * size - 4.0
    )


def _matters(signals: Signals) -> float:
    """The log-odds that an entry matters to someone who wrote a text without asking for it."""
    evidence, asked = math.log(signals.evidence + 3), math.log(signals.asked + 1)
    length, size = math.log(signals.length + 10), math.log(signals.store_length + 300)
    if signals.closeness is None:
        return (
            6.7 * evidence
            + 4.3 * signals.is_telling
            + 3.9 * signals.share_of_best
            - 2.0 * asked
            - 0.3 * length
            - 1.0 * size
            - 9.4
        )
    return (
        4.6 * evidence
        + 3.0 * signals.is_telling
        + 2.7 * signals.share_of_best
        + 13.0 * signals.closeness
        - 7.5 * signals.usual_closeness
        - 1.2 * asked
        - 0.1 * length
        - 0.85 * size
        - 8.1
    )


def _probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
