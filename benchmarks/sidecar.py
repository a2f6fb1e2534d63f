"""Recall, writes and growth, over JSON-RPC."""

import math
import os
from functools import partial
from pathlib import Path

from rank_bm25 import BM25Okapi

from benchmarks.client import Client, Failure
from benchmarks.figures import Figure, Results, race, timed
from benchmarks.prose import plain_words
from benchmarks.rig import HME_LS, PYTHON_PASS, Rig, daemon_megabytes
from benchmarks.stores import Project

N_LOG_N = round(10 * math.log(10_000) / math.log(1000), 1)
SIZES = (1000, 10_000)


def index(client: Client, project: Project) -> None:
    """Have the store read and indexed, and make sure that recall works in it."""
    if not client.call("recall", query=project.texts[0][:100])["hits"]:
        raise Failure("recall does not find an entry by its own text")


def warm(rig: Rig, project: Project) -> Client:
    client = rig.attach(project)
    index(client, project)
    return client


def recall(rig: Rig) -> Results:
    """Recall at 10,000 entries, against rank-bm25 scoring them in process."""
    yield from _recall(rig, 10_000, queries=300, bound=12)


def recall_large(rig: Rig) -> Results:
    """Recall at 100,000 entries, and the memory that they take."""
    yield from _recall(rig, 100_000, queries=60, bound=50)
    size = daemon_megabytes(rig.clients[0])
    yield Figure("Daemon memory, 100,000 entries", size, "MB").under(500)


def _recall(rig: Rig, count: int, queries: int, bound: float) -> Results:
    project = rig.project("hme", count)
    client = warm(rig, project)
    plain = BM25Okapi([plain_words(text) for text in project.texts])
    for _ in range(50):
        client.call("recall", query=project.query())
    for kind, ask in [("a question", project.question), ("key words", project.query)]:
        ours, theirs = race(
            [
                lambda query: timed(client.call, "recall", query=query),
                lambda query: timed(plain.get_scores, plain_words(query)),
            ],
            [ask() for _ in range(queries)],
            turn=20,
        )
        yield Figure(f"Recall by {kind}, {count:,} entries", ours).faster(
            bound, "rank-bm25", theirs
        )


def write(rig: Rig) -> Results:
    """A durable archive write, against the least that the disk asks for."""
    project = rig.project("hme", 900)
    client = warm(rig, project)
    archive, copy = project.store / "archive.md", rig.home / "bare" / "archive.md"
    copy.parent.mkdir()
    ours, bare = race(
        [
            lambda _: timed(client.call, "memory/write", **project.addition()),
            lambda _: timed(_write_durably, copy, archive.read_bytes()),
        ],
        range(60),
        turn=5,
    )
    yield Figure("Durable archive write, 900 entries", ours).within(3, "a bare write", bare)


def _write_durably(path: Path, data: bytes) -> None:
    with path.with_suffix(".new").open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    os.replace(file.name, path)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)


def growth(rig: Rig) -> Results:
    """How costs grow from 1,000 notes to 10,000."""
    projects = [rig.project("notes", count) for count in SIZES]
    pairs = [(warm(rig, project), project) for project in projects]

    def add(client: Client, project: Project) -> float:
        return timed(client.call, "memory/write", **project.addition())

    def recall_after_write(client: Client, project: Project) -> float:
        add(client, project)
        return timed(client.call, "recall", query=project.query())

    def after_write(method: str, client: Client, project: Project) -> float:
        add(client, project)  # So that no answer can be the last one again.
        return timed(client.call, method)

    for work, measure, repeats, bound in [
        ("Note write", add, 20, 3),
        ("First recall after a write", recall_after_write, 20, 3),
        ("Snapshot after a write", partial(after_write, "memory/snapshot"), 7, 3),
        ("Upkeep", partial(after_write, "memory/maintain"), 3, N_LOG_N),
        ("Check after a write", partial(after_write, "memory/check"), 3, N_LOG_N),
    ]:
        runners = [lambda _, pair=pair, measure=measure: measure(*pair) for pair in pairs]
        small, large = race(runners, range(repeats))
        yield Figure(f"{work}, 10,000 notes", large).within(bound, "1,000 notes", small)

    layered = [rig.project("layered", count) for count in SIZES]
    pairs = [(warm(rig, project), project) for project in layered]
    runners = [lambda _, pair=pair: add(*pair) for pair in pairs]
    small, large = race(runners, range(20))
    yield Figure("Note write, 10,000 layered facts", large).within(3, "1,000 facts", small)


def attach(rig: Rig) -> Results:
    """Starting a client while the daemon runs, against starting Python."""
    project = rig.project("hme", 900)
    warm(rig, project)

    def serve(_: str) -> float:
        taken = timed(rig.attach, project)
        rig.clients.pop().close()
        return taken

    served, asked, python = race(
        [
            serve,
            lambda query: timed(rig.run, [HME_LS, "recall", query], project.root, 1),
            lambda _: timed(rig.run, PYTHON_PASS),
        ],
        [project.query() for _ in range(20)],
    )
    yield Figure("Attach to a running daemon", served).within(4, "`python -c pass`", python)
    yield Figure("`hme-ls recall`, 900 entries", asked).within(4, "`python -c pass`", python)
