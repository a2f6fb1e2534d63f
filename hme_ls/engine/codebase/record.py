"""What a project's code has ever held, as far as we know. It is kept between runs.

Paths are relative to the checkout, with forward slashes. A folder's path ends with one.
"""

import hashlib
from typing import NamedTuple

import msgspec


class Removal(msgspec.Struct, array_like=True, gc=False):
    commit: bytes
    id: bytes
    """What the path held last."""
    renamed_to: str | None = None


class Move(NamedTuple):
    to: str
    is_recorded: bool
    """A commit or git's index shows the rename. Otherwise `to` only has the same name or text."""


class CodeRecord(msgspec.Struct):
    """It only grows, so a switch of branch reads no commit twice."""

    paths: set[str] = set()
    removals: dict[str, Removal] = {}
    untraced: dict[bytes, dict[str, bytes]] = {}
    """The files that each commit added, with their ids, if it also removed some. It is searched
    for renames only once an entry cites one of those."""
    commands: set[str] = set()
    unread_manifests: dict[bytes, str] = {}
    """The path of each blob whose commands are not yet in `commands`."""
    first_committed: dict[int, int] = {}
    """When each content of a file was first committed, by its `short_id`."""
    commits: set[int] = set()
    """The `short_id` of each commit that has been read."""
    is_complete: bool = False
    """Whether git has a history, back to its first commit. If not, what we see is recorded too."""
    id_length: int = 40
    head_stamp: str = ""
    """Differs when there may be new commits. Comparing it saves loading the git library."""

    def committed(self, data: bytes) -> int | None:
        """When a file with these bytes was first committed, with either kind of line end."""
        for content in (data, data.replace(b"\r\n", b"\n")):
            if (time := self.first_committed.get(short_id(self.id_of(content)))) is not None:
                return time
        return None

    def id_of(self, content: bytes) -> bytes:
        """The id that git gives a file with these bytes."""
        algorithm = "sha1" if self.id_length == 40 else "sha256"
        blob = b"blob %d\0%b" % (len(content), content)
        return hashlib.new(algorithm, blob, usedforsecurity=False).hexdigest().encode()


def short_id(id: bytes) -> int:
    return int(id[:15], 16)
