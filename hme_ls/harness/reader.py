"""The model that reads what we say, as its host describes it."""

from collections.abc import Callable
from functools import cache
from typing import Literal, NamedTuple

from hme_ls.engine.retrieval import snapshot
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry


class Reader(NamedTuple):
    limit: int | None = None
    """The most text that the host passes on at once, in `unit`."""
    unit: Literal["utf-16", "bytes"] = "utf-16"
    host: str = ""
    """The host's name, if it loads the index of its own memory by itself."""
    is_subagent: bool = False
    """A subagent gets reminders, but no snapshot and no digest."""
    fork_of: str | None = None
    """The conversation whose history it began with."""
    deadline: float | None = None
    """When the host stops waiting, in seconds since the epoch."""

    def view_of(self, workspace: Workspace) -> Callable[[Entry], bool]:
        """Tells whether it is shown an entry's line without asking.

        A reader with a limit may have got a part of the snapshot only. Its record says which.
        """
        visible = cache(lambda: snapshot.visible_ids(workspace))
        sees_snapshot = self.limit is None and (self.fork_of or not self.is_subagent)
        return lambda entry: bool(sees_snapshot) and entry.id in visible()
