"""Stores with labelled queries: from files that you supply, and from our own in `labelled/`.

Ours are model-written and model-labelled. A line there has a `text`, which is a prompt, a failed
command or a file's path, and unless nothing should come of it the `fact` that it needs. A `rewrite`
says the same as its fact, or the opposite. A `fact` alone is one that nothing should bring.
"""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]

_OURS = Path(__file__).with_name("labelled")
_LOG_LINES = [
    "GET /api/items/{} 200 in 12 ms",
    "worker {} picked up a task",
    "cache warmed with {} keys",
    "connection {} closed by peer",
    "rendered template page_{}.html",
]


class Query(NamedTuple):
    kind: str
    """`task` and `none` ask for a reminder, `rewrite` and `new fact` write, any other searches."""
    text: str
    relevant: set[str]
    """The texts of facts, or the names of notes' files."""
    cause: str = "prompt"


class Store(NamedTuple):
    facts: list[str]
    queries: list[Query]
    notes: Path | None = None


def supplied(path: Path) -> list[Store]:
    """A file with a store on each line, or with a query on each for the folder of the same name."""
    rows = _rows(path)
    if "queries" not in rows[0]:
        queries = [Query(row["kind"], row["text"], set(row["relevant"])) for row in rows]
        return [Store([], queries, path.with_suffix(""))]
    stores = []
    for row in rows:
        texts = {entry["id"]: " ".join(entry["text"].split()) for entry in row["entries"]}
        queries = [
            Query("search", q["text"], {texts[id] for id in q["relevant"]}) for q in row["queries"]
        ]
        stores.append(Store(list(texts.values()), queries))
    return stores


def ours(folders: list[Path]) -> Iterator[tuple[str, list[Store]]]:
    """Our sets by name. Short lines from the notes in `folders` fill the store of 3,000 facts."""
    rows_of = {path.stem: _rows(path) for path in _OURS.glob("*.jsonl")}
    english, failures = rows_of["english"], rows_of["failures"]
    others = [row["fact"] for row in english if "fact" in row]
    fact_sets = {
        "English facts": english,
        "Chinese facts": rows_of["chinese"],
        "later English facts": rows_of["english-later"],
        "later Chinese facts": rows_of["chinese-later"],
    }
    for name, rows in fact_sets.items():
        yield f"five {name}", _in_fives(rows, "prompt")
        yield f"all {name}", [_store(rows, "prompt"), *_in_halves(rows)]
    yield "failures, five facts", _in_fives(failures, "failure")
    yield "failures, 76 facts", [_store(failures, "failure", others)]
    pasted = [row | {"text": _in_a_log(row["text"])} for row in failures]
    yield "pasted logs, 76 facts", [_store(pasted, "prompt", others)]
    yield "paths", [_store(rows_of["paths"], "path")]
    if filler := _short_lines(folders)[: 3000 - len(others)]:
        among = f"among {len(filler):,} lines"
        for name, rows in fact_sets.items():
            yield f"{name} {among}", [_store(rows, "prompt", filler)]
        yield f"failures {among}", [_store(failures, "failure", filler + others[16:])]


def _store(rows: list[Row], cause: str, others: list[str] | None = None) -> Store:
    queries = [
        Query("task", row["text"], {row["fact"]}, cause)
        if "fact" in row
        else Query("none", row["text"], set(), cause)
        for row in rows
        if "text" in row
    ]
    return Store([row["fact"] for row in rows if "fact" in row] + (others or []), queries)


def _in_fives(rows: list[Row], cause: str) -> list[Store]:
    known, unrelated = [r for r in rows if "fact" in r], [r for r in rows if "fact" not in r]
    stores = []
    for start in range(0, len(known), 5):
        five, others = known[start : start + 5], known[:start] + known[start + 5 :]
        store = _store(five + unrelated, cause)
        stores.append(store._replace(queries=store.queries + _writes(five, others[start:][:5])))
    return stores


def _in_halves(rows: list[Row]) -> list[Store]:
    """Each half as a store, to which the other half's facts are new."""
    known = [row for row in rows if "fact" in row]
    halves = [(known[::2], known[1::2]), (known[1::2], known[::2])]
    return [Store([row["fact"] for row in kept], _writes(kept, new)) for kept, new in halves]


def _writes(kept: list[Row], new: list[Row]) -> list[Query]:
    rewrites = [Query("rewrite", row["rewrite"], {row["fact"]}) for row in kept if "rewrite" in row]
    return rewrites + [Query("new fact", row["fact"], set()) for row in new if "rewrite" in row]


def _in_a_log(failure: str) -> str:
    chance = random.Random(failure)
    lines = [
        f"10:{n // 60:02}:{n % 60:02} INFO {chance.choice(_LOG_LINES).format(n)}"
        for n in range(200)
    ]
    return "\n".join(["What is going on here?", *lines[:160], failure, *lines[160:]])


def _short_lines(folders: list[Path]) -> list[str]:
    notes = (path for folder in folders for path in sorted(folder.glob("*.md")))
    lines = (line.strip() for note in notes for line in note.read_text("utf-8").splitlines())
    bare = (line.removeprefix("- ") for line in lines if line[:1] in "-*" or line[:1].isalpha())
    items = sorted({line for line in bare if 30 < len(line) < 400})
    random.Random(1).shuffle(items)
    return items


def _rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]
