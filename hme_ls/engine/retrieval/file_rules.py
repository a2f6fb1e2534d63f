"""The short entries that mean a file without citing it: by a pattern, or by what it is named after.

They are no citations, since nobody could check or follow them, but people write their rules so.
"""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry

SHORT_ENTRY = 700
"""Characters. Whatever an entry of this length names, it is about."""

_STARRED_WORD = re.compile(r"(?<![\w./*-])(?!\*\*\w)[\w./-]*+\*[\w./*-]*+", re.ASCII)
_FILE_PATTERN = re.compile(r"[\w.].*/\*+|.*\.[A-Za-z]\w*")
"""It ends in a folder's contents or in an extension, which emphasis and arithmetic do not."""
_TELLING_NAME = re.compile(r"[A-Za-z][a-z0-9]+[A-Z]\w+|[A-Z][a-z]{2,}file", re.ASCII)
"""`InvoiceMailer`, `useCart` or `Dockerfile`, but no plain word."""


def about(workspace: Workspace, path: str) -> Iterator[Entry]:
    """The entries in force that mean a file, whose `path` is written from the workspace."""
    stem = path.rpartition("/")[2].partition(".")[0]
    is_telling = bool(_TELLING_NAME.fullmatch(stem))
    for entry in workspace.entries():
        text = entry.text
        if len(text) > SHORT_ENTRY or (entry.name is not None and not entry.live):
            continue
        if (is_telling and _names(text, stem)) or ("*" in text and _matches(text, path)):
            yield entry


def _names(text: str, stem: str) -> bool:
    """Behind a slash, the name is that of a file in some other folder."""
    return stem in text and bool(re.search(rf"(?<![\w/]){stem}\b", text, re.ASCII))


def _matches(text: str, path: str) -> bool:
    if "/*" not in text and "*." not in text:
        return False
    words = (word.rstrip(".").removeprefix("./") for word in _STARRED_WORD.findall(text))
    patterns = filter(_FILE_PATTERN.fullmatch, words)
    return any(fnmatchcase(f"/{path}", f"*/{one.replace('**/', '*')}") for one in patterns)
