"""A credential that was found."""

from typing import NamedTuple


class Secret(NamedTuple):
    kind: str
    """For a message, such as "a GitHub token"."""
    start: int
    end: int
