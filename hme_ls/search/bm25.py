"""Scoring a shortlist with rank-bm25, on its own tokens and with the whole store's statistics."""

from collections.abc import Sequence

from rank_bm25 import BM25Plus

from hme_ls.search.analysis import Passage, tokenize
from hme_ls.search.postings import Floats, Integers

K1 = 0.9
B = 0.4


class Shortlist(BM25Plus):  # type: ignore[misc]
    """rank-bm25 over some passages, for the terms `codes`. A term is named by its position there.

    The library's constructor would take the idf and the average length from these few passages.
    """

    def __init__(self, passages: Sequence[Passage], codes: Integers, average_length: float) -> None:
        tokens = tokenize(passages)
        self.k1, self.b, self.delta = K1, B, 0
        self.corpus_size, self.doc_len, self.avgdl = len(passages), tokens.lengths, average_length
        self.doc_freqs: list[dict[int, int]] = [{} for _ in passages]
        terms, at = (codes[:, None] == tokens.codes).nonzero()
        for term, owner in zip(terms.tolist(), tokens.owners[at].tolist(), strict=True):
            counts = self.doc_freqs[owner]
            counts[term] = counts.get(term, 0) + 1
        self.held_terms: list[int] = sorted(set().union(*self.doc_freqs))

    def scores(self, idf: Floats) -> list[float]:
        """Each passage's score, given each term's idf."""
        self.idf = dict(enumerate(idf.tolist()))
        scores: list[float] = self.get_scores(self.held_terms).tolist()
        return scores
