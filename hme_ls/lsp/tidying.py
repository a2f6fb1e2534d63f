"""Doing exactly the steps of upkeep that a person was shown and has ticked."""

from collections.abc import Iterable

from hme_ls.api.shapes import Shape
from hme_ls.engine.changes.transaction import Transaction
from hme_ls.engine.upkeep import duplicates
from hme_ls.model import Entry
from hme_ls.text.names import digest


class Duplicate(Shape, kw_only=True):
    archive: str
    keep: str
    texts: str
    """A digest of both texts as they were shown. A note keeps its id when it is rewritten."""

    @classmethod
    def of(cls, archive: Entry, keep: Entry) -> "Duplicate":
        return cls(archive=archive.id, keep=keep.id, texts=digest(f"{archive.text}\0{keep.text}"))


class Step(Shape, kw_only=True):
    duplicates: tuple[Duplicate, ...] = ()
    indexes: tuple[str, ...] = ()
    """Generated indexes to bring up to date."""


def apply(transaction: Transaction, steps: Iterable[Step]) -> list[Entry]:
    """Returns what was archived. A pair is skipped if either entry has changed or gone since."""
    workspace = transaction.workspace
    archived: dict[str, Entry] = {}
    for step in steps:
        for shown in step.duplicates:
            entry, kept = workspace.get(shown.archive), workspace.get(shown.keep)
            if entry is None or kept is None or not archived.keys().isdisjoint((entry.id, kept.id)):
                continue
            if entry.live and kept.live and Duplicate.of(entry, kept) == shown:
                archived[entry.id] = duplicates.supersede(transaction, entry, kept)
        for mount in filter(None, map(workspace.owner, step.indexes)):
            transaction.reindex(mount)
    return list(archived.values())
