"""The two ways a request can fail on purpose. Both say what to do next."""

from typing import Literal

Reason = Literal[
    "core-full",
    "archive-full",
    "no-match",
    "ambiguous",
    "name-taken",
    "evidence-required",
    "secret",
    "unreadable",
    "too-large",
    "read-only",
    "busy",
    "write-failed",
    "unsaved",
    "later-changes",
]


class Refusal(Exception):
    """A well-formed request that was not carried out. Nothing has changed."""

    code = -32803

    def __init__(self, reason: Reason, message: str, **details: object) -> None:
        super().__init__(message)
        self.reason = reason
        self.data = {"reason": reason, **details}


class InvalidParams(Exception):
    """A request whose parameters make no sense. The message names the field."""

    code = -32602


class NoProject(InvalidParams):
    """A request about a project's memory, from a client that has named no project."""

    def __init__(self) -> None:
        super().__init__("Project memory needs a `workspace`, or a `rootUri` at the start.")
