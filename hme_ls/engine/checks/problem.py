"""What a check reports, and what can be done about it."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from hme_ls.dialects.contents import Contents
from hme_ls.engine.entries.spans import Span
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.model import Entry
from hme_ls.text import credentials
from hme_ls.text.document import Document
from hme_ls.text.lines import shorten

Level = Literal["error", "warning", "information"]

LEVELS: dict[str, Level] = {
    "index-oversized": "warning",
    "core-oversized": "warning",
    "archive-oversized": "warning",
    "nearly-full": "information",
    "broken-link": "warning",
    "ambiguous-link": "warning",
    "dead-pointer": "warning",
    "unlisted-note": "information",
    "frontmatter": "warning",
    "near-duplicate": "information",
    "volatile": "information",
    "secret": "error",
    "merge-conflict": "error",
    "unreadable": "error",
    "unknown-setting": "warning",
}


class Problem(NamedTuple):
    path: str
    span: Span
    code: str
    message: str
    entries: tuple[Entry, ...] = ()
    """The other entries that are involved."""

    @property
    def level(self) -> Level:
        return LEVELS[self.code]


class Fix(NamedTuple):
    """Either new text for some files, or entries to archive."""

    title: str
    texts: Mapping[str, str] = {}
    archives: tuple[Entry, ...] = ()
    in_favour_of: Entry | None = None
    """The entry that makes the archived one a duplicate."""
    is_certain: bool = False
    """It needs no judgement, so `hme-ls check --fix` applies it."""


class File(NamedTuple):
    """A file under check, and all that it can see."""

    workspace: Workspace
    mount: Mount
    document: Document

    @property
    def path(self) -> str:
        return self.document.path

    @property
    def contents(self) -> Contents:
        return self.mount.contents

    @property
    def entries(self) -> list[Entry]:
        return self.contents.by_file.get(self.path, [])


def quoted(text: str) -> str:
    """Text for a message. Masked first, as a secret cut short no longer looks like one."""
    return f'"{shorten(credentials.mask(text), 60)}"'
