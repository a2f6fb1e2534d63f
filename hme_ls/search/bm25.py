"""Scoring a shortlist of passages with rank-bm25, given the statistics of the whole corpus."""

from rank_bm25 import BM25Okapi

from hme_ls.search.postings import Floats

K1 = 0.9
B = 0.4

TermCounts = dict[int, float]
"""How often a passage holds each of a query's terms, which are named by their position."""


class Shortlist(BM25Okapi):  # type: ignore[misc]
    """Each passage is one document, with its true length and its true count of each query term.

    That is all that BM25 reads of a document, and the index has it: cutting the passages into
    tokens again gives the same scores, and takes 20 times as long for Chinese notes. The library's
    constructor would take the idf and the average length from these few passages alone.
    """

    def __init__(
        self, counts: list[TermCounts], lengths: list[float], average: float, idf: Floats
    ) -> None:
        self.k1, self.b = K1, B
        self.doc_freqs, self.corpus_size = counts, len(counts)
        self.doc_len, self.avgdl = lengths, average
        self.idf = dict(enumerate(idf.tolist()))

    def scores(self) -> list[float]:
        scores: list[float] = self.get_scores(sorted(set().union(*self.doc_freqs))).tolist()
        return scores
