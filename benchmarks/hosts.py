"""What an agent's hook costs, and what many open projects cost an idle daemon."""

import json
import time
from functools import partial

import psutil

from benchmarks.figures import Figure, Results, race, timed
from benchmarks.rig import PYTHON_PASS, Rig, settle
from benchmarks.sidecar import warm

_RUNS = 40
_PROJECTS = 50
_IDLE_SECONDS = 20


def hook(rig: Rig) -> Results:
    """`hme-ls hook claude` with a warm daemon and 1,000 notes, against an interpreter's start."""
    project = rig.project("notes", 1000)
    settle(warm(rig, project))

    def send(name: str, **fields: object) -> float:
        event = {"hook_event_name": name, "session_id": "s", "cwd": str(project.root), **fields}
        return timed(partial(rig.command, project, "hook", "claude", given=json.dumps(event)))

    send("SessionStart")
    ran = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_response": {"stdout": "a"}}
    bare, tool, prompt = race(
        [
            lambda _: timed(rig.run, PYTHON_PASS),
            lambda _: send("PostToolUse", **ran),
            lambda query: send("UserPromptSubmit", prompt=query),
        ],
        [project.query() for _ in range(_RUNS)],
    )
    yield Figure("A hook after a tool call", tool).within(3, "`python -c pass`", bare)
    # A reminder by words has 10 ms of its own.
    yield Figure("A hook for a prompt, with its reminder", prompt).under(round(3 * bare + 10))


def many_projects(rig: Rig) -> Results:
    """The daemon's threads and idle CPU with one client that has asked about many projects."""
    client = warm(rig, rig.project("notes", 20))
    daemon = psutil.Process(rig.daemon_pid())

    def at_rest() -> tuple[int, float]:
        time.sleep(_IDLE_SECONDS / 2)
        return daemon.num_threads(), daemon.cpu_percent(_IDLE_SECONDS)

    threads_for_one, _ = at_rest()
    for number in range(1, _PROJECTS):
        project = rig.project("notes", 20, str(number))
        client.call("recall", workspace=str(project.root), query=project.query())
    threads, percent = at_rest()
    figure = Figure(f"Daemon threads with {_PROJECTS} projects", threads, "threads")
    yield figure.within(1, "one project", threads_for_one)
    yield Figure(f"Idle CPU with {_PROJECTS} projects", percent, "% of a core").under(1)
