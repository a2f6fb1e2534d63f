"""What memory costs a DSH agent, on the real runtime with a scripted model."""

import importlib.util
from functools import partial
from typing import TYPE_CHECKING

from benchmarks.client import Failure
from benchmarks.figures import Figure, Gap, Results, race, timed
from benchmarks.rig import Rig
from tests.dsh.model import Reply, call

if TYPE_CHECKING:
    from tests.dsh.rig import Rig as Host

_NOTES = 1000
_TURNS = 40


def dsh(rig: Rig) -> Results:
    """The first request, a turn and a tool call, against DSH without memory."""
    if importlib.util.find_spec("deepseek_harness") is None:
        yield Gap("DSH", "the `dsh-tests` extra is not installed")
        return
    from tests.dsh.rig import Rig as Host

    # Folder names of one length, because DSH puts them in its requests.
    with Host(rig.home / "ours") as ours, Host(rig.home / "bare") as bare:
        ours.hme_ls("install", "dsh")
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


def _step(host: "Host", reply: Reply) -> float:
    """Milliseconds between the model's call and the request that brings its result."""
    asked, answered = host.turn("look", reply).requests
    [(text, is_error)] = answered.tool_results
    if is_error:
        raise Failure(text)
    return (answered.arrived - asked.arrived) * 1000
