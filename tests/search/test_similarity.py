import random
from itertools import combinations

import pytest

from hme_ls.search import pairs
from hme_ls.search.index import Searchable, SearchIndex
from hme_ls.search.ranking import most_alike
from hme_ls.search.similarity import MOST_PARTNERS, similarity


def similar_pairs(texts, threshold):
    return [pair for step in pairs.similar_pairs(texts, threshold) for pair in step]


def words(text):
    return set(text.split(", "))


def jaccard(a, b):
    return len(a & b) / len(a | b)


def families(vocabulary):
    """Random texts, each followed by two lightly edited copies."""
    rng, texts = random.Random(vocabulary), {}
    for family in range(200):
        chosen = [f"w{n}" for n in rng.sample(range(vocabulary), rng.randrange(18, 45))]
        for copy in range(3):
            texts[f"{family}.{copy}"] = ", ".join(chosen)
            chosen = chosen[rng.randrange(3) :] + [f"w{rng.randrange(vocabulary)}"] * rng.randrange(
                2
            )
    return texts


def every_pair(texts, threshold):
    sets = {key: words(text) for key, text in texts.items()}
    scored = ((a, b, jaccard(sets[a], sets[b])) for a, b in combinations(texts, 2))
    return {pair for pair in scored if pair[2] >= threshold}


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [("do NOT", "Do", 13 / 14), ("ports", "port", 12 / 14), ("不要用", "要用", 13 / 14)],
)
def test_negations_and_endings_count(a, b, expected):
    shared = " ".join(map(str, range(12)))
    assert similarity(f"{shared} {a}", f"{shared} {b}") == expected


@pytest.mark.parametrize("vocabulary", [120, 5000])
def test_near_duplicates_are_exact(vocabulary):
    texts = families(vocabulary)
    expected = every_pair(texts, 0.85)
    assert len(expected) > 300
    assert sorted(similar_pairs(texts, 0.85)) == sorted(expected)


def test_merge_candidates_are_true_and_nearly_complete():
    texts = families(600)
    found, expected = set(similar_pairs(texts, 0.45)), every_pair(texts, 0.45)
    assert found <= expected
    assert len(found) > 0.98 * len(expected)


def test_the_index_offers_every_near_duplicate():
    texts, index = families(300), SearchIndex()
    index.update(Searchable(*item) for item in texts.items())
    for a, b, _ in every_pair(texts, 0.85):
        assert b in most_alike([index], texts[a], MOST_PARTNERS)


def test_short_texts_match_only_when_equal():
    texts = {
        "a": "Use port 8080",
        "b": "use  PORT 8080 ",
        "c": "Use port 9090",
        "d": "8080 port use",
    }
    assert similar_pairs(texts, 0.45) == [("a", "b", 1.0)]


def test_templated_texts_have_few_partners_and_twins_are_still_found():
    line = "service {} listens on its port and is deployed by the platform team every single week"
    texts = {str(n): line.format(n) for n in range(3000)} | {"twin": line.format(5)}
    found = similar_pairs(texts, 0.85)
    assert len(texts) <= len(found) <= len(texts) * MOST_PARTNERS
    assert ("5", "twin", 1.0) in found
    index = SearchIndex()
    index.update(Searchable(*item) for item in texts.items())
    assert most_alike([index], line.format(2900), MOST_PARTNERS)[0] == "2900"
