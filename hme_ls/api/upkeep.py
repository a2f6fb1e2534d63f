"""Upkeep."""

from typing import Annotated

from msgspec.structs import replace

from hme_ls.api.service import Client
from hme_ls.api.shapes import Entry, EntryParams, Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.engine.changes.transaction import Transaction, transact
from hme_ls.engine.conversations import turns
from hme_ls.engine.entries import lookup
from hme_ls.engine.upkeep import duplicates, maintenance
from hme_ls.model import Entry as StoredEntry
from hme_ls.storage.history import outline
from hme_ls.text import credentials


class Stats(Shape, kw_only=True):
    core: int
    notes: int
    procedures: Annotated[int, doc("The notes whose `entryType` is `sop`.")]
    archived: int
    candidates: int
    size_bytes: int


@method("memory/stats")
def stats(client: Client, params: Params) -> Stats:
    """How much is stored."""
    return Stats(**maintenance.stats(client.workspace(params))._asdict())


class MaintainParams(Params, kw_only=True):
    preview: Annotated[bool, doc("Report what would be done, and change nothing.")] = False


class Pair(Shape, kw_only=True):
    older: Entry
    newer: Entry
    similarity: float

    @classmethod
    def of(cls, pair: duplicates.Pair) -> "Pair":
        older, newer = map(_brief, pair[:2])
        return cls(older=older, newer=newer, similarity=round(pair.similarity, 3))


class Report(Shape, kw_only=True):
    archived: Annotated[
        list[Pair], doc("Twins that differ only in spacing. The older was archived.")
    ]
    repaired: Annotated[list[str], doc("Generated indexes that were out of date.")]
    near_duplicates: Annotated[list[Pair], doc("From 0.85. See `memory/confirmDuplicate`.")]
    merge_candidates: Annotated[list[Pair], doc("From 0.45; the 20 most alike.")]
    unlisted: Annotated[list[Entry], doc("Live notes without a line in their index.")]
    skipped: Annotated[list[str], doc("Why a store was left as it is.")]
    stats: Stats


@method("memory/maintain", preview=True)
def maintain(client: Client, params: MaintainParams) -> Report:
    """Do what needs no judgement, and report the rest. Texts in the report are cut short."""
    report = maintenance.maintain(client.workspace(params), preview=params.preview)
    return Report(
        archived=list(map(Pair.of, report.archived)),
        repaired=report.repaired,
        near_duplicates=list(map(Pair.of, report.near_duplicates)),
        merge_candidates=list(map(Pair.of, report.merge_candidates)),
        unlisted=list(map(_brief, report.unlisted)),
        skipped=report.skipped,
        stats=Stats(**report.stats._asdict()),
    )


class ConfirmParams(EntryParams, kw_only=True):
    other: Annotated[str, doc("The id or name of the entry that says the same.")]


@method("memory/confirmDuplicate", name="deploy", other="release")
def confirm_duplicate(client: Client, params: ConfirmParams) -> Pair:
    """Confirm that two entries say the same: keep the newer, and archive the older."""

    def plan(transaction: Transaction) -> duplicates.Pair:
        workspace = transaction.workspace
        other = (
            lookup.Target(id=params.other)
            if workspace.get(params.other)
            else lookup.Target(name=params.other)
        )
        first, second = (lookup.find(workspace, one, lookup.LIVE) for one in (params.target, other))
        return duplicates.confirm(transaction, first, second)

    return Pair.of(transact(client.workspace(params), plan))


class ReindexResult(Shape, kw_only=True):
    repaired: list[str]


@method("memory/reindex")
def reindex(client: Client, params: Params) -> ReindexResult:
    """Bring the generated block of each layered index up to date."""
    return ReindexResult(repaired=maintenance.reindex(client.workspace(params)))


class TurnResult(Shape, kw_only=True):
    turn: Annotated[int, doc("Counted across conversations and restarts.")]
    upkeep: Annotated[bool, doc("Upkeep was due, and now runs in the background.")]
    tidy: Annotated[str | None, doc("A request to pass on to the model, at most once in 10 turns.")]


@method("memory/endTurn")
def end_turn(client: Client, params: Params) -> TurnResult:
    """Count one turn of an agent."""
    workspace = client.workspace(params)
    turn = turns.end_turn(workspace)
    if turn.is_upkeep_due:
        client.service.in_background(lambda: maintenance.maintain(workspace.by(turns.UPKEEP)))
    return TurnResult(turn=turn.number, upkeep=turn.is_upkeep_due, tidy=turn.tidy_request)


def _brief(entry: StoredEntry) -> Entry:
    return Entry.of(outline(replace(entry, text=credentials.mask(entry.text))), line=entry.line)
