import random
from itertools import combinations

import pytest

from hme_ls.search.index import Searchable, SearchIndex
from hme_ls.search.similarity import MOST_PARTNERS, similar_pairs, similarity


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
    pairs = ((a, b, jaccard(sets[a], sets[b])) for a, b in combinations(texts, 2))
    return {pair for pair in pairs if pair[2] >= threshold}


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


@pytest.mark.parametrize("threshold", [0.45, 0.85])
def test_the_index_agrees_with_jaccard(threshold):
    texts, index = families(300), SearchIndex()
    index.update(Searchable(*item) for item in texts.items())
    sets = {key: words(text) for key, text in texts.items()}
    for key in list(texts)[::7]:
        scores = [(other, jaccard(sets[key], sets[other])) for other in texts]
        expected = sorted((hit for hit in scores if hit[1] >= threshold), key=lambda hit: -hit[1])
        assert index.similar(texts[key], threshold) == expected


def test_short_texts_match_only_when_equal():
    texts = {
        "a": "Use port 8080",
        "b": "use  PORT 8080 ",
        "c": "Use port 9090",
        "d": "8080 port use",
    }
    index = SearchIndex()
    index.update(Searchable(*item) for item in texts.items())
    assert list(similar_pairs(texts, 0.45)) == [("a", "b", 1.0)]
    assert index.similar("use port 8080", 0.45) == [("a", 1.0), ("b", 1.0)]
    assert SearchIndex().similar("use port 8080", 0.45) == []


def test_templated_texts_have_few_partners_and_twins_are_still_found():
    line = "service {} listens on its port and is deployed by the platform team every single week"
    texts = {str(n): line.format(n) for n in range(3000)} | {"twin": line.format(5)}
    pairs = list(similar_pairs(texts, 0.85))
    assert len(texts) <= len(pairs) <= len(texts) * MOST_PARTNERS
    assert ("5", "twin", 1.0) in pairs
    index = SearchIndex()
    index.update(Searchable(*item) for item in texts.items())
    found = index.similar(line.format(2900), 0.85)
    assert (found[0], len(found)) == (("2900", 1.0), MOST_PARTNERS)
