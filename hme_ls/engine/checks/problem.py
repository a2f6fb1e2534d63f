"""What a check reports, and what can be done about it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Literal, NamedTuple

from hme_ls.dialects.contents import Contents
from hme_ls.engine.entries.spans import Span
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.model import Entry
from hme_ls.text import credentials
from hme_ls.text.document import Document

Level = Literal["error", "warning", "information"]


class ProblemKind(NamedTuple):
    """One kind of problem. Its row in docs/diagnostics.md is made from this."""

    code: str
    level: Level
    summary: str
    fixes: "Callable[[File, Problem], Iterable[Fix]] | None" = None
    is_repairable: bool = False
    """Some of its fixes are certain, so `hme-ls check --fix` tries it."""
    has_figures: bool = False
    """Its message holds a size or a line number, which any edit can change."""


class Problem(NamedTuple):
    path: str
    span: Span
    kind: ProblemKind
    message: str
    entries: tuple[Entry, ...] = ()
    """The other entries that are involved."""

    @property
    def code(self) -> str:
        return self.kind.code

    @property
    def level(self) -> Level:
        return self.kind.level

    @property
    def position(self) -> tuple[str, Span, str]:
        """The order in which problems are reported."""
        return self.path, self.span, self.code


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

    def draft(self) -> Contents:
        return self.contents.draft(self.workspace.now)


def texts_of(draft: Contents) -> dict[str, str]:
    """The new text of each file that a draft has changed."""
    return {path: draft.document(path).text for path in draft.edits}


def quoted(text: str) -> str:
    """Someone's text, short enough for a message."""
    return f'"{credentials.preview(text, 60)}"'
