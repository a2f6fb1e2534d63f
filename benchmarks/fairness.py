"""How long one client's long job keeps another client waiting."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from benchmarks.editing import Editor
from benchmarks.figures import Figure, Results, timed
from benchmarks.rig import Rig
from benchmarks.sidecar import index, warm

_LIMIT = 50
_BETWEEN_REQUESTS = 0.01


def fairness(rig: Rig) -> Results:
    """The slowest hover and recall while another client indexes or tidies 10,000 notes."""
    small, large = rig.project("notes", 200), rig.project("notes", 10_000)
    editor, agent, worker = Editor.of(rig, small), warm(rig, small), rig.attach(large)

    def slowest(job: Callable[[], object], during: str) -> Results:
        hovers, recalls = [], []
        with ThreadPoolExecutor() as pool:
            running = pool.submit(job)
            while not (recalls and running.done()):
                hovers.append(timed(editor.hover))
                recalls.append(timed(agent.call, "recall", query=small.query()))
                time.sleep(_BETWEEN_REQUESTS)
            running.result()
        yield Figure(f"Slowest hover during {during}", max(hovers)).under(_LIMIT)
        yield Figure(f"Slowest recall during {during}", max(recalls)).under(_LIMIT)

    editor.hover()
    yield from slowest(lambda: index(worker, large), "another client's cold index")
    yield from slowest(lambda: worker.call("memory/maintain"), "another client's upkeep")
