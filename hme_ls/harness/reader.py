"""The model that reads what we say, as its host describes it."""

import time
from collections.abc import Callable
from functools import cache
from typing import Literal, NamedTuple

from hme_ls.engine.retrieval import snapshot
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry, Place
from hme_ls.text.lines import utf16_length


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

    def measure(self, text: str) -> int:
        return len(text.encode()) if self.unit == "bytes" else utf16_length(text)

    def after(self, text: str) -> "Reader":
        """This reader, with the room that is left after a paragraph."""
        if self.limit is None:
            return self
        return self._replace(limit=self.limit - self.measure(f"{text}\n\n"))

    def will_get(self, text: str) -> bool:
        """Whether the host would still pass this on, and all of it."""
        is_late = self.deadline is not None and time.time() > self.deadline
        return not is_late and (self.limit is None or self.measure(text) <= self.limit)

    def loads_itself(self, workspace: Workspace, place: Place) -> bool:
        return bool(self.host) and place.root in workspace.loaded_by(self.host)

    def view_of(self, workspace: Workspace) -> Callable[[Entry], bool]:
        """Tells whether it is shown an entry's line without asking.

        A reader with a limit may have got only a part of the snapshot. Its record says which.
        """
        visible = cache(lambda: snapshot.visible_ids(workspace))

        def is_in_view(entry: Entry) -> bool:
            if self.is_subagent and not self.fork_of:
                return False
            is_sent = self.limit is None or self.loads_itself(
                workspace, workspace.mount_of(entry).place
            )
            return is_sent and entry.id in visible()

        return is_in_view
