"""What the embedding model costs. $HME_LS_MODEL names a folder that holds it."""

import os
import sys
import time
from collections.abc import Callable
from functools import wraps

from benchmarks.client import Client
from benchmarks.figures import Figure, Gap, Results, race, timed
from benchmarks.quality import until_meaning
from benchmarks.rig import HME_LS, Rig, daemon_megabytes
from benchmarks.stores import Project

Benchmark = Callable[[Rig], Results]

_SHORT_NOTE = 250
"""Bytes. Generated words take twice the tokens of real ones, and all must be encoded first."""
_ENCODING = """
import os, statistics, sys, timeit
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As in the daemon.
from hme_ls.embedding.encoder import Encoder
encode, queries = Encoder(sys.argv[1]).encode, sys.stdin.buffer.read().decode().split("\\n")
print(1000 * statistics.median(timeit.timeit(lambda: encode([q], 128), number=1) for q in queries))
"""


def with_model(benchmark: Benchmark) -> Benchmark:
    @wraps(benchmark)
    def run(rig: Rig) -> Results:
        if folder := os.environ.get("HME_LS_MODEL"):
            rig.run([HME_LS, "install", "model", "--from", folder])
            yield from benchmark(rig)
        else:
            yield Gap(benchmark.__doc__ or "", "HME_LS_MODEL names no model")

    return run


def _ready(rig: Rig, project: Project) -> Client:
    client = rig.attach(project)
    until_meaning(client)
    return client


@with_model
def recall_by_meaning(rig: Rig) -> Results:
    """Recall by meaning at 10,000 entries, against encoding its query alone."""
    project = rig.project("hme", 10_000)
    client = _ready(rig, project)
    queries = [f"how is the {project.query()}" for _ in range(200)]
    [ours] = race([lambda query: timed(client.call, "recall", query=query)], queries)
    command = [sys.executable, "-c", _ENCODING, os.environ["HME_LS_MODEL"]]
    encoding = float(rig.run(command, given="\n".join(queries)))
    yield Figure("Recall by meaning, 10,000 entries", ours).within(1.5, "encoding alone", encoding)


@with_model
def cold_meaning(rig: Rig) -> Results:
    """From a cold start to the first recall by meaning, with the vectors of 3,000 notes cached."""
    project = rig.project("notes", 3000, note_bytes=_SHORT_NOTE)
    _ready(rig, project)

    def start(_: int) -> float:
        rig.stop()
        return timed(_ready, rig, project)

    [taken] = race([start], range(3))
    yield Figure("First recall by meaning after a cold start, 3,000 notes", taken).under(1500)


@with_model
def beside_the_model(rig: Rig) -> Results:
    """Answers while vectors are being made, then memory and reminders, with 1,000 notes."""
    project = rig.project("notes", 1000, note_bytes=2 * _SHORT_NOTE)
    client, editor = rig.attach(project), rig.spawn([HME_LS, "serve"], project.root)
    editor.call("initialize", processId=None, rootUri=project.root.as_uri(), capabilities={})
    text = project.sample.read_text("utf-8")
    line = text.count("\n", 0, text.index("See [["))
    where = {"textDocument": {"uri": project.sample.as_uri()}}
    hover = where | {"position": {"line": line, "character": 7}}
    editor.call("textDocument/hover", **hover)  # An editor's first one is slow in any case.
    while client.call("recall", query=project.query())["mode"] == "words":
        time.sleep(0.05)
    times = []
    while client.call("recall", query="anything")["mode"] == "partial":
        times.append(timed(client.call, "recall", query=f"how is the {project.query()}"))
        times.append(timed(editor.call, "textDocument/hover", **hover))
        time.sleep(0.2)
    yield Figure("Slowest hover or recall while vectors are made", max(times)).under(50)
    yield Figure("Daemon with the model, 1,000 notes", daemon_megabytes(client), "MB").under(220)
    [taken] = race(
        [lambda prompt: timed(client.call, "memory/remind", session="s", text=prompt)],
        [f"Please {project.question()} {project.question()}" for _ in range(40)],
    )
    yield Figure("Reminder with the model, 1,000 notes", taken).under(30)
