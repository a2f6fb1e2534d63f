"""The model that reads what we say, as its host describes it."""

from typing import Literal, NamedTuple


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
