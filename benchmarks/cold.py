"""What the first prompt and most commands meet: no daemon is running yet."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from statistics import median

import psutil

from benchmarks.client import Failure
from benchmarks.editing import Editor
from benchmarks.features import start_mcp
from benchmarks.figures import Cell, Figure, Gap, Results, timed
from benchmarks.rig import Rig, daemon_pid, settle
from benchmarks.stores import DIALECTS, Project

_SIZES = (100, 3000)
_STARTS = 3
_MANY_NOTES = 30_000
_LARGEST_FILE = (32 << 20) - 4096


def cold(rig: Rig) -> Results:
    """The first answer through each interface, on a store that has been opened before."""
    for dialect in DIALECTS:
        for size in _SIZES:
            project = rig.project(dialect, size)
            store = f"{dialect} {size:,}"
            first_ever = timed(rig.command, project, "recall", project.query())
            yield Cell("Cold start", "`hme-ls recall`, the first ever", store, first_ever)
            settle(rig.attach(project))
            for feature, work in _first_requests(rig, project).items():
                times = [_from_cold(rig, work) for _ in range(_STARTS)]
                yield Cell("Cold start", feature, store, median(times))
            rig.stop()


def _first_requests(rig: Rig, project: Project) -> dict[str, Callable[[], object]]:
    def first_prompt() -> None:
        client, session = rig.attach(project), f"session-{time.time_ns()}"
        client.call("harness/describe")
        client.call("harness/brief", session=session, isNewTurn=True)
        client.call("memory/remind", session=session, text=project.question())

    def hook() -> None:
        event = {"hook_event_name": "SessionStart", "source": "startup", "cwd": str(project.root)}
        event["session_id"] = f"session-{time.time_ns()}"
        if not rig.command(project, "hook", "codex", given=json.dumps(event)):
            raise Failure("the hook gave no snapshot")

    return {
        "`hme-ls recall`": lambda: rig.command(project, "recall", project.query()),
        "`hme-ls add`": lambda: rig.command(
            project, "add", "--tier", "archive", project.prose.sentence()
        ),
        "a first prompt's snapshot and reminder": first_prompt,
        "`hme-ls hook`, a session's start": hook,
        "`hme-ls mcp`": lambda: start_mcp(rig, project),
        "an editor's first diagnostic": lambda: Editor.of(rig, project),
    }


def _from_cold(rig: Rig, work: Callable[[], object]) -> float:
    rig.stop()
    return timed(work)


def cold_recall(rig: Rig) -> Results:
    """The processor time of a cold `hme-ls recall` in 30,000 notes, against version 0.1."""
    work = f"Cold `hme-ls recall`, {_MANY_NOTES:,} unchanged notes, processor time"
    if rig.previous is None:
        yield Gap(work, "--previous names no earlier hme-ls")
        return
    earlier = replace(rig, home=rig.home / "earlier", program=rig.previous, clients=[])
    try:
        ours, theirs = (_cold_recall_milliseconds(each) for each in (rig, earlier))
    finally:
        earlier.stop()
    yield Figure(work, ours).faster(3, "hme-ls 0.1", theirs)


def _cold_recall_milliseconds(rig: Rig) -> float:
    project = rig.project("notes", _MANY_NOTES)
    rig.command(project, "recall", project.query())
    settle(rig.attach(project))
    times = []
    for _ in range(_STARTS):
        rig.stop()
        before = psutil.Process().cpu_times()
        rig.command(project, "recall", project.query())
        after = psutil.Process().cpu_times()
        command = sum(after[2:4]) - sum(before[2:4])  # The user and system time of children.
        daemon = psutil.Process(rig.daemon_pid()).cpu_times()
        times.append((command + daemon.user + daemon.system) * 1000)
    rig.stop()
    return median(times)


def large_note(rig: Rig) -> Results:
    """The most memory that the daemon takes to search one note of 32 MiB."""
    project = rig.project("notes", 10)
    with (project.store / "large.md").open("wb") as file:
        while file.tell() < _LARGEST_FILE - 20_000:
            file.write(project.prose.paragraphs(5000).encode() + b"\n\n")
        file.write(b"The zebrafish closes this note.\n")
    client = rig.attach(project)
    daemon, answer = psutil.Process(daemon_pid(client)), client.ask("recall", query="zebrafish")
    if not any(hit["name"] == "large" for hit in answer()["hits"]):
        raise Failure("recall does not find the large note")
    yield Figure("Most memory for recall in one note of 32 MiB", _peak(daemon), "MB").under(400)


def _peak(process: psutil.Process) -> float:
    """Megabytes, which only Linux keeps a record of."""
    with open(f"/proc/{process.pid}/status", encoding="ascii") as status:
        line = next(line for line in status if line.startswith("VmHWM"))
    return int(line.split()[1]) * 1024 / 1e6
