"""Recall@5 of hme-ls, through its protocol, beside plain rank-bm25 and SQLite FTS5.

    python -m benchmarks.quality FOLDER

FOLDER holds .jsonl files with one store a line:
{"entries": [{"id", "text"}], "queries": [{"text", "relevant": [ids]}]}
"""

import argparse
import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import fmean

from rank_bm25 import BM25Okapi

from benchmarks import pages, report
from benchmarks.prose import plain_words
from benchmarks.rig import scratch

TOP = 5

# From the texts of a store and some queries to each query's best texts, by position.
Ranker = Callable[[list[str], list[str]], list[list[int]]]


def hme_ls(texts: list[str], queries: list[str]) -> list[list[int]]:
    with scratch(seed="1") as rig:
        project = rig.project("hme", 0)
        facts = "".join(f"{' '.join(text.splitlines())} §\n" for text in texts)
        project.sample.write_text(f"## Facts\n{facts}", encoding="utf-8")
        (project.store / "MEMORY.md").unlink()
        client = rig.attach(project)
        replies = [client.call("recall", query=query, limit=TOP) for query in queries]
    return [[hit["line"] - 1 for hit in reply["hits"]] for reply in replies]  # 0 is the heading.


def plain_bm25(texts: list[str], queries: list[str]) -> list[list[int]]:
    ranker = BM25Okapi([plain_words(text) for text in texts])
    rankings = []
    for query in queries:
        scores = ranker.get_scores(plain_words(query))
        best = (-scores).argsort(kind="stable")[:TOP]
        rankings.append(best[scores[best] > 0].tolist())
    return rankings


def fts5(texts: list[str], queries: list[str]) -> list[list[int]]:
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE entries USING fts5(text, tokenize=porter)")
        database.executemany("INSERT INTO entries(rowid, text) VALUES (?, ?)", enumerate(texts))
        select = "SELECT rowid FROM entries WHERE entries MATCH ? ORDER BY rank LIMIT ?"
        matches = ['"' + '" OR "'.join(plain_words(query)) + '"' for query in queries]
        return [[row for (row,) in database.execute(select, (match, TOP))] for match in matches]


RANKERS: dict[str, Ranker] = {"hme-ls": hme_ls, "rank-bm25": plain_bm25, "SQLite FTS5": fts5}


def recall_at_top(ranker: Ranker, path: Path) -> float:
    """The share of a query's relevant entries that `ranker` finds, averaged over a file."""
    shares = []
    with path.open(encoding="utf-8") as lines:
        stores = [json.loads(line) for line in lines if line.strip()]
    for store in stores:
        entries, queries = store["entries"], store["queries"]
        rankings = ranker([e["text"] for e in entries], [query["text"] for query in queries])
        for query, ranking in zip(queries, rankings, strict=True):
            relevant = set(query["relevant"])
            shares.append(len(relevant & {entries[i]["id"] for i in ranking}) / len(relevant))
    return fmean(shares)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--publish", action="store_true", help="rewrite docs/recall.md")
    options = parser.parse_args()
    paths = sorted(options.folder.glob("*.jsonl"))
    if not paths:
        parser.error(f"{options.folder} holds no .jsonl file")
    rows = [
        [name, *(f"{100 * recall_at_top(ranker, path):.1f}" for path in paths)]
        for name, ranker in RANKERS.items()
    ]
    header = [f"Recall@{TOP}, %", *(path.stem for path in paths)]
    print(table := report.table(header, rows, "l" + "r" * len(paths)))
    if options.publish:
        pages.fill("recall.md", quality=table)


if __name__ == "__main__":
    main()
