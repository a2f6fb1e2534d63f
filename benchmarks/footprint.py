"""The daemon's memory: at rest, and under many requests."""

from benchmarks.figures import Figure, Results
from benchmarks.rig import Rig, daemon_megabytes
from benchmarks.sidecar import warm

_REQUESTS = 100_000
_SETTLED = 10_000
_ROUND = 200  # Requests sent together, which saves the time of waiting for each.


def memory(rig: Rig) -> Results:
    """Memory with a usual store, and over 100,000 requests."""
    project = rig.project("hme", 900)
    client = warm(rig, project)
    names = [
        client.call("memory/write", tier="note", **note)["entry"]["name"]
        for number in range(100)
        for note in [
            {"name": f"n{number}", "content": project.prose.paragraphs(900), "evidence": "ran"}
        ]
    ]
    client.call("memory/snapshot")
    usual = daemon_megabytes(client)
    yield Figure("Daemon memory, 900 facts and 100 notes", usual, "MB").under(100)
    for number in range(_REQUESTS // _ROUND):
        if number == _SETTLED // _ROUND:
            settled = daemon_megabytes(client)
        text, name = project.prose.paragraphs(900), names[number % len(names)]
        asked = [
            client.ask("memory/write", tier="note", action="replace", name=name, content=text),
            client.ask("memory/snapshot", session=f"session-{number}"),
            *(client.ask("recall", query=project.query()) for _ in range(_ROUND // 10)),
        ]
        reads = project.prose.chance.choices(names, k=_ROUND - len(asked))
        for result in asked + [client.ask("memory/read", name=name) for name in reads]:
            result()
    figure = Figure("Daemon memory after 100,000 requests", daemon_megabytes(client), "MB")
    yield figure.within(1.1, "after 10,000", settled)
