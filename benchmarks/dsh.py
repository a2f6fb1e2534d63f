"""What memory costs a DSH agent, on the real runtime with a scripted model."""

import importlib.util
import time
from functools import partial
from typing import TYPE_CHECKING

from benchmarks.client import Failure
from benchmarks.figures import Figure, Gap, Results, race, timed
from benchmarks.rig import Rig, settle
from benchmarks.sidecar import warm
from tests.dsh.model import Reply, call

if TYPE_CHECKING:
    from tests.dsh.rig import Rig as Host

_NOTES = 1000
_FACTS = 3000
_TURNS = 40


def dsh(rig: Rig) -> Results:
    """The first request, a turn and a tool call, against DSH without memory."""
    if importlib.util.find_spec("deepseek_harness") is None:
        yield Gap("DSH", "the `dsh-tests` extra is not installed")
        return
    from tests.dsh.rig import Rig as Host

    # Folder names of one length, because DSH puts them in its requests.
    with Host(rig.home / "ours") as ours, Host(rig.home / "bare") as bare:
        ours.hme_ls("install", "dsh", "--no-model")
        first, plain = (host.turn("hello").requests[0] for host in (ours, bare))
        if "recall" not in first.tool_names:
            raise Failure("memory did not attach in time for the first request")
        added = sum(first.sizes.values()) - sum(plain.sizes.values())
        yield Figure("Added to DSH's first request, empty memory", added, "characters").under(3700)

        project = rig.project("notes", _NOTES)
        (ours.workspace / ".dsh").mkdir()
        project.store.parent.rename(ours.workspace / ".dsh" / "hme")
        turns = [
            partial(timed, host.turn, session=host.turn("hello").session) for host in (ours, bare)
        ]
        with_memory, without = race(turns, ["go on"] * _TURNS)
        gain = max(with_memory - without, 0)
        yield Figure(f"Added to a DSH turn, {_NOTES:,} notes", gain).under(20)

        recalling, idling = race(
            [
                lambda query: _step(ours, call("recall", query=query)),
                lambda _: _step(bare, call("working_directory")),
            ],
            [project.query() for _ in range(_TURNS // 2)],
        )
        figure = Figure(f"A DSH step that calls `recall`, {_NOTES:,} notes", recalling)
        yield figure.within(2, "a step that calls DSH's own `working_directory`", idling)


def reminders(rig: Rig) -> Results:
    """The requests by which the plugin asks for a reminder, by words alone."""
    project = rig.project("notes", _NOTES)
    client = warm(rig, project)
    settle(client)
    log = "".join(f"{project.prose.sentence()}\n" for _ in range(100))

    def prompt(number: int) -> float:
        text = project.prose.chance.choice(project.texts)[:150]  # So that a reminder is given.
        return timed(client.call, "harness/prompt", session=f"s{number}", text=text)

    def failure(number: int) -> float:
        result = {"tool": "bash", "command": "make", "exitCode": 2}
        output = f"{log}error: {project.question()}\n"
        return timed(client.call, "harness/observe", session=f"s{number}", output=output, **result)

    def path(number: int) -> float:
        result = {"tool": "read", "path": f"src/{'_'.join(project.prose.words(2))}.py"}
        return timed(client.call, "harness/observe", session=f"s{number}", **result)

    times = race([prompt, failure, path], range(_TURNS))
    for cause, taken in zip(["a prompt", "a failure", "a file"], times, strict=True):
        yield Figure(f"A reminder for {cause}, {_NOTES:,} notes", taken).under(10)


def own_edit(rig: Rig) -> Results:
    """From the agent's own edit of a memory file to the problem that it is told of."""
    project = rig.project("layered", _FACTS, note_bytes=300)
    client, file = warm(rig, project), project.sample
    settle(client)

    def edit(number: int) -> float:
        before = file.read_text("utf-8")
        heading = f"## {project.names[number * 50]}\n"
        file.write_bytes(before.replace(heading, f"{heading}See [[gap-{number}]].\n").encode())
        result = {"tool": "edit", "path": str(file), "before": before}
        start = time.perf_counter()
        if f"gap-{number}" not in client.call("harness/observe", session="s", **result)["text"]:
            raise Failure("the agent is not told of its broken link")
        return (time.perf_counter() - start) * 1000

    [taken] = race([edit], range(15))
    yield Figure(f"An agent's edit to its diagnostic, {_FACTS:,} layered facts", taken).under(100)


def _step(host: "Host", reply: Reply) -> float:
    """Milliseconds between the model's call and the request that brings its result."""
    asked, answered = host.turn("look", reply).requests
    [(text, is_error)] = answered.tool_results
    if is_error:
        raise Failure(text)
    return (answered.arrived - asked.arrived) * 1000
