import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
        ("Import the report. " * 500, "set maxPort to 80", "which port"),
        (FILLER, "She wrote the db layer", "who writes database code"),
        (FILLER, "部署在周五进行", "when to deploy"),
        ("e\u0301te\u0301 " * 2000, "retries are capped", "retry limit"),
    ],
    ids=lambda value: value[:12].encode("ascii", "ignore").decode(),
)
def test_it_shows_the_match_and_says_where_it_starts(filler, target, query):
    text = filler + target + " " + filler
    shown, offset = excerpt(text, query, 120)
    assert target in shown
    assert len(shown) <= 122
    assert shown[0] == shown[-1] == "…"
    assert text.startswith(shown[1:-1], offset)


@settings(deadline=None)
@given(st.text(min_size=1), st.text(), st.integers(1, 40))
def test_any_excerpt_is_a_part_of_the_text_that_fits(text, query, size):
    shown, offset = excerpt(text * 9, query + text[-3:], size)
    assert len(shown) <= size + 2
    assert (text * 9).startswith(shown[offset > 0 :].removesuffix("…"), offset)
