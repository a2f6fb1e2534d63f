import pytest

from hme_ls.search.excerpt import excerpt

FILLER = "The team met and talked about the keys to success. " * 200


def test_a_text_that_fits_is_whole():
    assert excerpt("short text", "other", 10) == ("short text", 0)


def test_with_no_match_it_is_the_opening():
    shown, offset = excerpt(FILLER, "zebra", 100)
    assert (shown[:8], shown[-1], offset) == ("The team", "…", 0)


@pytest.mark.parametrize(
    ("filler", "target", "query"),
    [
        (FILLER, "Signing keys are rotated monthly", "when do we rotate the keys"),
        (FILLER, "built with C++ only", "c++"),
        (FILLER, "uses\nKubernetes", "USES kuber"),
        ("Die Straße ist groß. " * 500, "push --force", "--force"),
        ("今天天气很好，大家一起去公园散步。" * 300, "连接池大小为二十", "连接池多大"),
        ("x" * 5000, "needle", "needle"),
    ],
    ids=["stems", "punctuation", "line break", "folding", "chinese", "no breaks"],
)
def test_it_shows_the_match_and_says_where_it_starts(filler, target, query):
    text = filler + target + " " + filler
    shown, offset = excerpt(text, query, 120)
    assert target in shown
    assert len(shown) <= 122
    assert shown[0] == shown[-1] == "…"
    assert text.startswith(shown[1:-1], offset)
