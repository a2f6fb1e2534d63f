import os
import random
import subprocess
import sys
import tracemalloc
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from hme_ls.search.index import Searchable, SearchIndex
from hme_ls.search.ranking import search

FACTS = {
    "deploy": "Deploys to staging run through Kubernetes every Friday",
    "retry": "Set maxRetryCount to 5 in the payment worker",
    "cpp": "The engine is written in C++ and the tools in C",
    "sharp": "The launcher is C#",
    "force": "Never push with --force",
    "hamlet": "To be or not to be",
    "frame": "Load the report into a DataFrame",
    "db": "The database listens on port 5432",
    "zh": "项目使用数据库连接池来提高性能",
    "cat": "用户养了一只猫",
    "ru": "Пользователь предпочитает короткие ответы",
    "el": "Ο διακομιστής τρέχει στην Αθήνα",
    "ar": "يُفَضِّل المستخدم الإجابات القصيرة",
    "th": "ผู้ใช้ชอบคำตอบสั้น",
    "hi": "उपयोगकर्ता को हिन्दी किताबें पसंद हैं",
    "ja": "デプロイは金曜日におこなう",
    "ko": "사용자는 데이터베이스를 선호한다",
    "fr": unicodedata.normalize("NFD", "Le café préféré de l'équipe"),
}


def index_of(texts):
    index = SearchIndex()
    index.update(Searchable(key, text) for key, text in texts.items())
    return index


def keys(index, query, limit=8, accept=None):
    return [hit.key for hit in search([index], query, limit, accept)]


def scores(hits):
    return {hit.key: hit.score for hit in hits}


def sentence(rng, size=12):
    return " ".join(
        f"{rng.choice('bcdfg')}a{rng.choice('klmnp')}o{rng.choice('rtvxz')}" for _ in range(size)
    )


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("when do we deploy?", "deploy"),
        ("kuberentes", "deploy"),
        ("kubernets cluster", "deploy"),
        ("max_retry_count", "retry"),
        ("retries", "retry"),
        ("c++", "cpp"),
        ("C#", "sharp"),
        ("--force", "force"),
        ("to be", "hamlet"),
        ("ubernet", "deploy"),
        ("data frame", "frame"),
        ("which db", "db"),
        ("连接池怎么配置", "zh"),
        ("什么时候部署", "deploy"),
        ("better performance", "zh"),
        ("猫", "cat"),
        ("我的猫", "cat"),
        ("короткий ответ", "ru"),
        ("ΑΘΗΝΑ", "el"),
        ("يفضل", "ar"),
        ("คำตอบยาว", "th"),
        ("हिन्दी किताब", "hi"),
        ("デプロイの手順", "ja"),
        ("데이터베이스가", "ko"),
        ("équipe cafe", "fr"),
    ],
)
def test_finds(query, first):
    hits = search([index_of(FACTS)], query, 3)
    assert hits[0].key == first
    assert all(hit.score > 0 for hit in hits)


@pytest.mark.parametrize(
    "query",
    [
        "",
        "  ",
        "?!",
        "xqzjvk",
        "depletion",
        "pork",
        "what is the weather",
        "天气性质",
        "\ud800",
        "दिन",
    ],
)
def test_no_match_gives_no_hits(query):
    assert keys(index_of(FACTS), query) == []


def test_a_chinese_word_is_translated_whole():
    index = index_of({"server": "Restart the server", "service": "Register the service"})
    assert keys(index, "服务器在哪里") == ["server"]
    assert keys(index, "服务在哪里")[0] == "service"


def test_every_substring_is_found():
    index = index_of(FACTS)
    for key, text in FACTS.items():
        text = unicodedata.normalize("NFC", text)
        for start in range(len(text) - 2):
            for size in (3, 11):
                query = text[start : start + size].swapcase()
                assert key in keys(index, query, limit=len(FACTS)), query


@pytest.mark.parametrize("query", ["ployment pipe", "piping", "pipe()", "%"])
def test_an_exact_substring_beats_a_crowd_of_term_matches(query):
    texts = {str(n): f"pipe pipe {n}" for n in range(3000)}
    texts["exact"] = "Our long deployment pipeline does its piping with pipe() 90% of the time"
    assert keys(index_of(texts), query)[0] == "exact"


def test_a_word_beats_the_same_letters_inside_another():
    index = index_of({"inside": "concatenate", "word": "one cat sat on the long red mat"})
    assert keys(index, "cat") == ["word", "inside"]


def test_a_word_beats_its_translation_and_a_synonym_alone_is_no_match():
    index = index_of({"zh": "删除旧的分支", "same": "delete old tags", "other": "remove old tags"})
    assert keys(index, "delete") == ["same", "zh"]
    assert keys(index_of({"a": "keep old tags", "b": "remove old tags"}), "delete tags")[0] == "b"
    assert keys(index_of({"data": "数据", "other": "remove"}), "erase the database") == []


def test_a_very_long_query_is_answered_by_its_rarest_terms():
    index = index_of({str(n): f"{n % 400} {n % 7} common" for n in range(900)} | {"rare": "zebra"})
    assert "rare" in keys(index, " ".join(map(str, range(1000))) + " zebra", 900)


def test_results_are_the_same_in_every_process():
    program = """
import random
from hme_ls.search.index import Searchable, SearchIndex
from hme_ls.search.ranking import search
from hme_ls.search.pairs import similar_pairs
rng, index = random.Random(5), SearchIndex()
texts = {str(n): " ".join(map(str, rng.sample(range(45), 16))) for n in range(900)}
index.update(map(Searchable, texts, texts.values()))
print(search([index], "1 2 3 4 5 6", 50), list(similar_pairs(texts, 0.45)))
"""
    first, second = (
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | seed)
        for seed in [{"PYTHONHASHSEED": "1"}, {"PYTHONHASHSEED": "2"}]
    )
    assert first == second
    assert first.count(b"(") > 100


def test_name_beats_description_beats_text():
    index = SearchIndex()
    index.update(
        [
            Searchable("text", "redis setup", "alpha", "gamma"),
            Searchable("description", "gamma setup", "alpha", "redis"),
            Searchable("name", "alpha setup", "redis", "gamma"),
        ]
    )
    assert keys(index, "redis") == ["name", "description", "text"]


def test_a_long_note_is_one_hit_scored_by_its_best_passage():
    filler = sentence(random.Random(1), 40_000)
    index = index_of(
        {"apart": f"rotate {filler} keys", "together": f"{filler} keys: rotate them {filler}"}
    )
    assert keys(index, "rotate keys") == ["together", "apart"]


def test_several_indexes_score_as_one():
    items = list(FACTS.items())
    parts = [index_of(dict(part)) for part in (items[:1], [], items[1:7], items[7:])]
    query = "deploy the database engine worker"
    together = scores(search([index_of(FACTS)], query, 8))
    assert together.keys() == {"deploy", "db", "zh", "cpp", "retry"}
    assert scores(search(parts, query, 8)) == pytest.approx(together)
    assert search([SearchIndex()], query, 8) == search([], query, 8) == []


@pytest.mark.parametrize("query", ["cache", "ach", "size cache"])
def test_a_filter_does_not_starve_the_results(query):
    texts = {f"no{n}": "cache size" for n in range(5000)}
    texts |= {f"yes{n}": "a far longer line that mentions a cache once" for n in range(3)}
    found = keys(index_of(texts), query, accept=lambda key: key.startswith("yes"))
    assert found == ["yes0", "yes1", "yes2"]


def test_a_match_that_the_filter_hides_brings_no_hints_along():
    index = index_of({"real": "天气", "hint": "报气天预"})
    assert set(keys(index, "天气预报")) == {"real", "hint"}
    assert keys(index, "天气预报", accept="hint".__eq__) == []


def test_an_updated_index_answers_like_a_fresh_one():
    rng = random.Random(3)
    index, texts = SearchIndex(), {}
    for step in range(900):
        key = str(rng.randrange(120))
        if rng.random() < 0.3:
            texts.pop(key, None)
            index.update([], [key])
        else:
            texts[key] = sentence(rng, rng.choice([3, 20, 20, 500]))
            index.update([Searchable(key, texts[key])])
        if step % 60 == 59:
            fresh, query = index_of(texts), sentence(rng, 3)
            assert len(index) == len(texts)
            assert scores(search([index], query, 200)) == pytest.approx(
                scores(search([fresh], query, 200))
            )


def test_memory_stays_flat_under_replacement():
    rng, index = random.Random(4), SearchIndex()

    def churn():
        for _ in range(20):
            index.update(Searchable(str(n), sentence(rng)) for n in range(100))
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early, _, late = churn(), churn(), churn()
    finally:
        tracemalloc.stop()
    assert late - early < 200_000


def test_searches_see_whole_updates_from_other_threads():
    index = index_of({"steady": "anchor 0"})

    def write():
        for n in range(400):
            index.update([Searchable("steady", f"anchor {n}")])

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write) for _ in range(2)]
        while not all(writer.done() for writer in writers):
            assert keys(index, "anchor") == ["steady"]
    assert [writer.exception() for writer in writers] == [None, None]


def test_tokens_and_similarity_load_without_numpy():
    program = (
        "import sys, hme_ls.search.tokens, hme_ls.search.similarity, hme_ls.search.excerpt;"
        "sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
