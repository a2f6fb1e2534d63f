"""A frame: a core, an archive or an index as history keeps it, with a digest for each entry.

What is left is the file's titles, comments, prose and pointers, and the order of everything.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from hme_ls.dialects.contents import Contents
from hme_ls.model import Entry
from hme_ls.storage.history import records
from hme_ls.text.document import Document, per_document
from hme_ls.text.lines import split_lines

_ENTRY = re.compile(r"\0([0-9a-f]{32})\n")
_COMMENT_MARK = re.compile(r"<!--|-->")


def framed_files(contents: Contents) -> list[str]:
    """A note needs no frame, since it is its whole file."""
    return [path for path in contents.fixed_files if not contents.is_data(path)]


def fingerprint(document: Document | None) -> str:
    """Empty if there is no file."""
    return _digest(document) if document else ""


@per_document
def _digest(document: Document) -> str:
    return records.digest(document.saved)


def frame_of(document: Document, entries: Iterable[Entry]) -> str:
    parts, done = [document.bom], 0
    for entry in entries:
        start = document.line_starts[entry.line]
        parts += document.text[done:start], f"\0{records.digest(entry.source)}\n"
        done = start + len(entry.source)
    return "".join(parts) + document.text[done:]


def filled(frame: str, text_of: Callable[[str], str]) -> str:
    """The file as it was saved. An entry whose text raises KeyError has been purged."""

    def source(found: re.Match[str]) -> str:
        with suppress(KeyError):
            return text_of(found[1])
        return ""

    return _ENTRY.sub(source, frame)


def without(frame: str, is_doomed: Callable[[str], bool]) -> str:
    """The frame without some lines of its prose. A comment still opens and closes where it did."""

    def kept(line: str) -> str:
        if _ENTRY.search(line) or not is_doomed(line):
            return line
        return "".join(f"{mark}\n" for mark in _COMMENT_MARK.findall(line))

    return "".join(map(kept, split_lines(frame)))
