"""Recall@5 of hme-ls, through its protocol, beside plain rank-bm25 and SQLite FTS5.

    python -m benchmarks.quality FOLDER

FOLDER holds .jsonl files with one store a line:
{"entries": [{"id", "text"}], "queries": [{"text", "relevant": [ids]}]}
"""

import argparse
import asyncio
import json
import os
import re
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import fmean

from rank_bm25 import BM25Okapi

from tests.support import HME_LS, RpcClient

TOP = 5

# From the texts of a store and some queries to each query's best texts, by position.
Ranker = Callable[[list[str], list[str]], list[list[int]]]


def hme_ls(texts: list[str], queries: list[str]) -> list[list[int]]:
    with tempfile.TemporaryDirectory() as scratch:
        home, workspace = Path(scratch).resolve() / "home", Path(scratch).resolve() / "workspace"
        archive = workspace / ".dsh" / "hme" / "archive.md"
        home.mkdir()
        archive.parent.mkdir(parents=True)
        facts = "".join(f"{' '.join(text.splitlines())} §\n" for text in texts)
        archive.write_text(f"## Facts\n{facts}", encoding="utf-8")
        return asyncio.run(_recall(home, workspace, queries))


async def _recall(home: Path, workspace: Path, queries: list[str]) -> list[list[int]]:
    environment = {key: value for key, value in os.environ.items() if not key.startswith("DSH_")}
    environment |= {"HOME": str(home), "USERPROFILE": str(home)}
    client = await RpcClient.spawn([*HME_LS, "serve", "--no-daemon"], env=environment)
    try:
        await client.request(
            "initialize", processId=None, rootUri=workspace.as_uri(), capabilities={}
        )
        replies = [await client.request("recall", query=query, limit=TOP) for query in queries]
    finally:
        await client.close()
    return [[hit["line"] - 1 for hit in reply["hits"]] for reply in replies]  # 0 is the heading.


def plain_bm25(texts: list[str], queries: list[str]) -> list[list[int]]:
    ranker = BM25Okapi([_words(text) for text in texts])
    rankings = []
    for query in queries:
        scores = ranker.get_scores(_words(query))
        best = (-scores).argsort(kind="stable")[:TOP]
        rankings.append(best[scores[best] > 0].tolist())
    return rankings


def fts5(texts: list[str], queries: list[str]) -> list[list[int]]:
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE entries USING fts5(text, tokenize=porter)")
        database.executemany("INSERT INTO entries(rowid, text) VALUES (?, ?)", enumerate(texts))
        select = "SELECT rowid FROM entries WHERE entries MATCH ? ORDER BY rank LIMIT ?"
        matches = [" OR ".join(f'"{word}"' for word in _words(query) or [""]) for query in queries]
        return [[row for (row,) in database.execute(select, (match, TOP))] for match in matches]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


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
    folder = parser.parse_args().folder
    paths = sorted(folder.glob("*.jsonl"))
    if not paths:
        parser.error(f"{folder} holds no .jsonl file")
    print(f"| Recall@{TOP}, % |", " | ".join(path.stem for path in paths), "|")
    print("|---|" + "--:|" * len(paths))
    for name, ranker in RANKERS.items():
        cells = [f"{100 * recall_at_top(ranker, path):.1f}" for path in paths]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
