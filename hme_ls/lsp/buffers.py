"""The files that an editor has open."""

from collections.abc import Mapping
from typing import NamedTuple

from hme_ls.text.document import BOM, Document
from hme_ls.text.lines import with_line_feeds


class Buffer(NamedTuple):
    uri: str
    version: int | None
    text: str
    had_file: bool
    """The file existed when we got this text."""
    was_saved: bool
    """The file held this text when we got it. If it no longer does, the editor is only behind."""
    base: str
    """The saved text that the typing started from."""


Buffers = Mapping[str, Buffer]
"""By path. Each change makes a new mapping, so any thread can keep the one that it has."""


def is_saved(text: str, saved: Document | None) -> bool:
    return saved is not None and is_same_text(text, saved.text)


def is_same_text(one: str, other: str) -> bool:
    """Editors drop the byte order mark and even out line ends without calling that a change."""
    if one == other:
        return True
    one, other = (with_line_feeds(text.removeprefix(BOM)) for text in (one, other))
    return abs(len(one) - len(other)) <= 1 and one.removesuffix("\n") == other.removesuffix("\n")
