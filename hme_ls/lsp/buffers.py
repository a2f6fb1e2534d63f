"""The files that an editor has open, and how it names them."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from pygls.uris import to_fs_path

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


Buffers = Mapping[str, Buffer]
"""By path. Each change makes a new mapping, so any thread can keep the one that it has."""


def is_saved(text: str, saved: Document | None) -> bool:
    """Editors drop the byte order mark and even out line ends without calling that a change."""
    return saved is not None and _evened(text.removeprefix(BOM)) == _evened(saved.text)


def _evened(text: str) -> str:
    return with_line_feeds(text).removesuffix("\n")


def path_of(uri: str) -> str | None:
    """The path that a URI names, spelled as a client's roots are. None if it names no file."""
    try:
        path = to_fs_path(uri)
    except ValueError:
        return None
    if not path or "\0" in path or not os.path.isabs(path):
        return None
    drive, rest = os.path.splitdrive(os.path.normpath(path))
    return (drive.upper() if drive.endswith(":") else drive) + rest
