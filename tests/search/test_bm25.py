"""The postings only pick a shortlist: the hits are those of plain rank-bm25 over every passage."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rank_bm25 import BM25Plus

from hme_ls.search.analysis import passages_of, tokenize
from hme_ls.search.bm25 import K1, B
from hme_ls.search.index import Searchable, SearchIndex
from hme_ls.search.query import query_terms
from hme_ls.search.ranking import search

# No two start alike or stand for each other, so that none is a mere hint of another.
words = st.sampled_from(
    ["zebra", "quartz", "maples", "violin", "orbiting", "5432", "tundra", "kiwi"]
)
labels = st.lists(words, max_size=3).map(" ".join)
texts = st.lists(words, min_size=1, max_size=30).map(" ".join)
long_texts = st.tuples(texts, texts).map(lambda ends: (" ." * 700).join(ends))


def plain_scores(entries, query):
    """Each entry's best passage, by the library over all of them, with Lucene's idf."""
    passages = [passage for entry in entries for passage in passages_of(entry)]
    tokens = [tokenize([passage], [passage.codes()]) for passage in passages]
    plain = BM25Plus([found.codes.tolist() for found in tokens], k1=K1, b=B, delta=0)
    plain.doc_len = [found.lengths[0] for found in tokens]  # Pairs of stems add no length.
    plain.avgdl = sum(plain.doc_len) / len(passages)
    holders = {code: sum(code in held for held in plain.doc_freqs) for code in plain.idf}
    plain.idf = {code: math.log((len(passages) + 1) / (n + 0.5)) for code, n in holders.items()}
    codes, weights, _ = query_terms(query)
    scores = sum(w * plain.get_scores([code]) for code, w in zip(codes, weights, strict=True))
    best = {}
    for passage, score in zip(passages, scores, strict=True):
        best[passage.entry.key] = max(score, best.get(passage.entry.key, 0))
    return {key: score for key, score in best.items() if score}


@given(
    st.lists(st.tuples(texts | long_texts, labels, labels), min_size=1, max_size=40),
    st.lists(words, min_size=1, max_size=5).map(" ".join),
    st.integers(1, 10),
    st.integers(0, 40),
)
def test_the_hits_are_those_of_plain_rank_bm25(parts, query, limit, split):
    entries = [Searchable(str(number), *entry) for number, entry in enumerate(parts)]
    indexes = [SearchIndex(), SearchIndex()]
    indexes[0].update(entries[:split])
    indexes[1].update(entries[split:])
    expected = plain_scores(entries, query)
    hits = search(indexes, query, limit, is_typed=False)
    best = sorted(expected.values(), reverse=True)[:limit]
    assert [hit.score for hit in hits] == pytest.approx(best, rel=1e-5)
    assert [expected[hit.key] for hit in hits] == pytest.approx(best, rel=1e-5)
