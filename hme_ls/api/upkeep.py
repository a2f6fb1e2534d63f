"""Upkeep."""

from typing import Annotated

from msgspec.structs import replace

from hme_ls.api.citations import StaleEntry, brief
from hme_ls.api.service import Client
from hme_ls.api.shapes import Entry, EntryParams, Params, Shape, doc
from hme_ls.api.table import method
from hme_ls.engine.changes.transaction import Transaction, transact
from hme_ls.engine.conversations import turns
from hme_ls.engine.entries import lookup
from hme_ls.engine.upkeep import duplicates, maintenance
from hme_ls.engine.upkeep.steps import finished
from hme_ls.text import credentials
from hme_ls.text.lines import shorten

_DIFFERENCE_LENGTH = 120
_MOST_CONTRADICTIONS = 50


class Stats(Shape, kw_only=True):
    core: int
    notes: int
    procedures: Annotated[int, doc("The notes whose `entryType` is `sop`.")]
    archived: int
    candidates: int
    size_bytes: int


@method("memory/stats", repeatable=True)
def stats(client: Client, params: Params) -> Stats:
    """How much is stored."""
    return Stats(**maintenance.stats(client.workspace(params))._asdict())


class MaintainParams(Params, kw_only=True):
    preview: Annotated[bool, doc("Report what would be done, and change nothing.")] = False
    only: Annotated[
        list[str] | None, doc("Archive only the twins with these ids, such as a preview showed.")
    ] = None


class Pair(Shape, kw_only=True):
    older: Entry
    newer: Entry
    similarity: Annotated[
        float, doc("The share of words in common; for a contradiction, how likely one subject is.")
    ]
    difference: Annotated[
        list[str], doc("The words that only the older has, then those that only the newer has.")
    ]

    @classmethod
    def of(cls, pair: duplicates.Pair) -> "Pair":
        masked = (replace(entry, text=credentials.mask(entry.text)) for entry in pair[:2])
        words = duplicates.difference(*masked)
        return cls(
            older=brief(pair.older),
            newer=brief(pair.newer),
            similarity=round(pair.similarity, 3),
            difference=[shorten(part, _DIFFERENCE_LENGTH) for part in words],
        )


class Report(Shape, kw_only=True):
    archived: Annotated[
        list[Pair], doc("Twins that differ only in spacing. The older was archived.")
    ]
    repaired: Annotated[list[str], doc("Generated indexes that were out of date.")]
    near_duplicates: Annotated[list[Pair], doc("From 0.85. See `memory/confirmDuplicate`.")]
    merge_candidates: Annotated[list[Pair], doc("From 0.45; the 20 most alike.")]
    contradictions: Annotated[
        list[Pair], doc("Up to 20 further pairs that may say the same or the opposite.")
    ]
    stale: Annotated[list[StaleEntry], doc("As from `memory/stale`.")]
    unlisted: Annotated[list[Entry], doc("Live notes that no index or other note mentions.")]
    skipped: Annotated[list[str], doc("Why a store was left as it is.")]
    stats: Stats


@method("memory/maintain", repeatable=True, preview=True)
def maintain(client: Client, params: MaintainParams) -> Report:
    """Do what needs no judgement, and report the rest. Texts in the report are cut short."""
    report = maintenance.maintain(
        client.workspace(params), preview=params.preview, only=params.only
    )
    return Report(
        archived=list(map(Pair.of, report.archived)),
        repaired=report.repaired,
        near_duplicates=list(map(Pair.of, report.near_duplicates)),
        merge_candidates=list(map(Pair.of, report.merge_candidates)),
        contradictions=list(map(Pair.of, report.contradictions)),
        stale=list(map(StaleEntry.of, report.stale)),
        unlisted=list(map(brief, report.unlisted)),
        skipped=report.skipped,
        stats=Stats(**report.stats._asdict()),
    )


class PairsResult(Shape, kw_only=True):
    pairs: Annotated[list[Pair], doc("The 50 likeliest.")]


@method("memory/contradictions", repeatable=True)
def contradictions(client: Client, params: Params) -> PairsResult:
    """Pairs of live entries that may say the same or the opposite. Texts are cut short."""
    pairs = finished(duplicates.suspects(client.workspace(params)))[:_MOST_CONTRADICTIONS]
    return PairsResult(pairs=list(map(Pair.of, pairs)))


class ConfirmParams(EntryParams, kw_only=True):
    other: Annotated[str, doc("The id or name of the entry that says the same.")]
    keep: Annotated[str | None, doc("The id of the one to keep. Default: the newer.")] = None


@method("memory/confirmDuplicate", name="deploy", other="release")
def confirm_duplicate(client: Client, params: ConfirmParams) -> Pair:
    """Confirm that two entries say the same: keep one, and archive the other."""

    def plan(transaction: Transaction) -> duplicates.Pair:
        targets = params.target, lookup.Target(name=params.other)
        first, second = (lookup.find(transaction.workspace, one, lookup.LIVE) for one in targets)
        return duplicates.confirm(transaction, first, second, params.keep)

    return Pair.of(transact(client.workspace(params), plan))


class ReindexResult(Shape, kw_only=True):
    repaired: list[str]


@method("memory/reindex", repeatable=True)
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
        maintenance.schedule(workspace)
    return TurnResult(turn=turn.number, upkeep=turn.is_upkeep_due, tidy=turn.tidy_request)
