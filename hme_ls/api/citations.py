"""Memory against the code: which entries are stale, and which cite a file."""

import os
from typing import Annotated

from msgspec.structs import replace

from hme_ls.api.service import Client
from hme_ls.api.shapes import Entry, Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.engine.citations import cited_files, staleness
from hme_ls.model import Entry as StoredEntry
from hme_ls.storage.history import outline
from hme_ls.text import credentials


class Gone(Shape, kw_only=True):
    cited: Annotated[str, doc("A path or command, as the entry writes it.")]
    moved_to: Annotated[str | None, doc("Where it is now, relative to the project.")]


class StaleEntry(Shape, kw_only=True):
    entry: Entry
    gone: list[Gone]

    @classmethod
    def of(cls, stale: staleness.StaleEntry) -> "StaleEntry":
        gone = [Gone(cited=one.written, moved_to=one.moved_to) for one in stale.gone]
        return cls(entry=brief(stale.entry), gone=gone)


class StaleResult(Shape, kw_only=True):
    entries: Annotated[list[StaleEntry], doc("Those with the most that is gone come first.")]


@method("memory/stale", repeatable=True)
def stale(client: Client, params: Params) -> StaleResult:
    """The live entries that cite a file, folder or command that the project no longer has.

    It answers from what the background has found so far. Texts are cut short.
    """
    found = staleness.entries(client.workspace(params))
    return StaleResult(entries=list(map(StaleEntry.of, found)))


class CitingParams(Params, kw_only=True):
    path: Annotated[str, doc("A file or folder: absolute, or relative to the project.")]


class Citing(Shape, kw_only=True):
    entry: Entry
    by: cited_files.Way
    cited: Annotated[str, doc("As the entry writes it.")]


class CitingResult(Shape, kw_only=True):
    entries: Annotated[list[Citing], doc("By path first, then by name, then by folder.")]


@method("memory/citing", repeatable=True, path="src/app.py")
def citing(client: Client, params: CitingParams) -> CitingResult:
    """The project's live entries that cite a file, or a folder that holds it."""
    workspace = client.workspace(params)
    path = os.path.join(staleness.code_root(workspace) or "", params.path)
    found = cited_files.citing(workspace, path)
    return CitingResult(
        entries=[Citing(entry=brief(e), by=by, cited=text) for e, by, text in found]
    )


def brief(entry: StoredEntry) -> Entry:
    """An entry for a list, with its text cut short."""
    return Entry.of(outline(replace(entry, text=credentials.mask(entry.text))), line=entry.line)
