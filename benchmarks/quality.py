"""How often recall, reminders and a write's `closest` are right, through `hme-ls serve`.

    python -m benchmarks.quality [--model FOLDER] [FOLDER ...]

docs/recall.md describes the .jsonl files that a FOLDER holds, and each figure.
"""

import argparse
import shutil
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from statistics import fmean
from typing import Any

from rank_bm25 import BM25Okapi

from benchmarks import labelled_sets, report
from benchmarks.client import Client, Failure
from benchmarks.labelled_sets import Query, Store
from benchmarks.prose import plain_words
from benchmarks.rig import HME_LS, scratch

TOP = 5

Answers = Iterator[tuple[Query, list[str]]]
"""Each query with what came of it: the texts of facts, or the names of notes' files."""


def hme_ls(stores: list[Store], model: Path | None) -> Answers:
    with scratch(seed="1") as rig:
        if model:
            rig.run([HME_LS, "install", "model", "--from", str(model.resolve())])
        for number, store in enumerate(stores):
            project = rig.project("hme", 0, str(number))
            with (rig.home / ".hme-ls" / "config.toml").open("a") as config:
                print("memoryCharLimit = 100000", file=config)
            facts = "".join(f"{text} §\n" for text in store.facts)
            project.sample.write_text(f"## Facts\n{facts}", encoding="utf-8")
            (project.store / "MEMORY.md").unlink()
            if store.notes:
                shutil.copytree(store.notes, project.store / "notes")
            client = rig.attach(project)
            if model:
                until_meaning(client)
            for query in store.queries:
                yield query, [_label(entry) for entry in _ask(client, query)]
            rig.disconnect()


def until_meaning(client: Client) -> None:
    while (reply := client.call("recall", query="anything", peek=True))["mode"] != "meaning":
        if reply["modelState"] not in ("loading", "ready"):
            raise Failure(f"the model is {reply['modelState']}")
        time.sleep(0.02)


def _ask(client: Client, query: Query) -> list[dict[str, Any]]:
    if query.kind in ("task", "none"):
        return client.call("memory/remind", text=query.text, cause=query.cause, peek=True)["hits"]
    if query.kind in ("rewrite", "new fact"):
        written = client.call("memory/write", tier="core", content=query.text)
        client.call("memory/write", action="remove", tier="core", id=written["entry"]["id"])
        return written["closest"]
    return client.call("recall", query=query.text, limit=TOP, peek=True)["hits"]


def _label(entry: dict[str, Any]) -> str:
    if entry["name"]:
        return Path(entry["path"]).name
    # A hit on a long fact holds only an excerpt.
    return Path(entry["path"]).read_text("utf-8").split("\n")[entry["line"]].removesuffix(" §")


def plain_bm25(stores: list[Store]) -> Answers:
    for store in stores:
        ranker = BM25Okapi([plain_words(text) for text in store.facts])
        for query in store.queries:
            scores = ranker.get_scores(plain_words(query.text))
            best = (-scores).argsort(kind="stable")[:TOP]
            yield query, [store.facts[row] for row in best[scores[best] > 0]]


def fts5(stores: list[Store]) -> Answers:
    select = "SELECT text FROM entries WHERE entries MATCH ? ORDER BY rank LIMIT ?"
    for store in stores:
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute("CREATE VIRTUAL TABLE entries USING fts5(text, tokenize=porter)")
            database.executemany("INSERT INTO entries VALUES (?)", zip(store.facts))
            for query in store.queries:
                match = '"' + '" OR "'.join(plain_words(query.text)) + '"'
                yield query, [text for (text,) in database.execute(select, (match, TOP))]


PEERS: list[Callable[[list[Store]], Answers]] = [plain_bm25, fts5]


def scores(answers: Iterable[tuple[Query, list[str]]]) -> dict[str, list[float]]:
    """By kind, a score for each query.

    A `search` scores the share of its entries that came. A query that should bring nothing scores
    1 if anything came, so there less is better. Any other scores 1 if one of its entries came.
    """
    by_kind = defaultdict(list)
    for query, came in answers:
        right = query.relevant.intersection(came)
        if query.kind == "search":
            by_kind[query.kind].append(len(right) / len(query.relevant))
        else:
            by_kind[query.kind].append(float(bool(right if query.relevant else came)))
    return by_kind


def _rows(name: str, stores: list[Store], model: Path | None) -> Iterator[list[str]]:
    columns = [scores(hme_ls(stores, None)), scores(hme_ls(stores, model)) if model else {}]
    is_search = stores[0].queries[0].kind == "search"
    columns += [scores(peer(stores)) if is_search else {} for peer in PEERS]
    for kind, by_words in columns[0].items():
        means = [f"{100 * fmean(column[kind]):.1f}" if column else "" for column in columns]
        yield [name, kind, str(len(by_words)), *means]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", type=Path, nargs="*", metavar="FOLDER")
    parser.add_argument("--model", type=Path, metavar="FOLDER", help="measure with this model too")
    options = parser.parse_args()
    paths = [path for folder in options.folders for path in sorted(folder.glob("*.jsonl"))]
    sets = {path.stem: labelled_sets.supplied(path) for path in paths}
    sets |= labelled_sets.ours([s.notes for stores in sets.values() for s in stores if s.notes])
    rows = [row for name, stores in sets.items() for row in _rows(name, stores, options.model)]
    header = ["Set", "Kind", "Queries", "Words, %", "Model, %", "rank-bm25, %", "SQLite FTS5, %"]
    print(report.table(header, rows, "llrrrrr"))


if __name__ == "__main__":
    main()
