"""The pairs of entries that may contradict, worked out in the background for whoever shows them."""

from collections.abc import Iterator, Mapping

from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.engine.upkeep import duplicates
from hme_ls.engine.upkeep.duplicates import Pair

_MOST = 20
_PAUSE_SECONDS = 0.5


class Suspects:
    def __init__(self) -> None:
        self.pairs: list[Pair] = []
        self._compared: Mapping[str, Mount] = {}

    def current(self, workspace: Workspace) -> list[Pair]:
        """The last result, without pairs that have changed since. It asks for a new one."""
        if workspace.mounts != self._compared:
            self._compared = workspace.mounts
            workspace.background.submit(self, self._compare(workspace), delay=_PAUSE_SECONDS)
        return [pair for pair in self.pairs if _still_holds(workspace, pair)]

    def _compare(self, workspace: Workspace) -> Iterator[None]:
        self.pairs = (yield from duplicates.suspects(workspace))[:_MOST]


def _still_holds(workspace: Workspace, pair: Pair) -> bool:
    both = ((then, workspace.get(then.id)) for then in (pair.older, pair.newer))
    return all(now and (now.text, now.tier) == (then.text, then.tier) for then, now in both)
