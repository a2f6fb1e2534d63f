"""The tools for candidates and upkeep. They take dsh-layered-memory's parameters."""

from typing import Annotated

from hme_ls.api import candidates, upkeep
from hme_ls.api.citations import StaleEntry
from hme_ls.api.shapes import Params, doc
from hme_ls.errors import InvalidParams, Refusal
from hme_ls.harness import replies
from hme_ls.harness.tools.reading_tools import Everything, index_room
from hme_ls.harness.tools.toolbox import Call, tool
from hme_ls.model import EntryType
from hme_ls.text.lines import one_line

_MOST_LISTED = 10


class PendingArguments(Everything, kw_only=True):
    discard: Annotated[tuple[str, ...], doc("Names of candidates to drop.", max_length=100)] = ()


@tool(deferred=True, writes=True)
def memory_pending(call: Call, arguments: PendingArguments) -> str:
    """List or discard candidates: commands that failed and then worked."""
    namespace = arguments.namespace
    outcomes = [_discard(call, name, namespace) for name in arguments.discard]
    params = call.params(Params, namespace=namespace)
    waiting = candidates.list_candidates(call.client, params).candidates
    listed = [f"{replies.named(item.name)}\n{replies.quote(item.text)}" for item in waiting]
    return replies.lines(
        *outcomes,
        f"{replies.count(len(waiting), 'candidate')} waiting.",
        replies.DATA if listed and not outcomes else "",
        *replies.some([] if outcomes else listed, _MOST_LISTED),
    )


class AcceptArguments(Everything, kw_only=True):
    name: Annotated[str, doc("The candidate's name.")]
    topic: Annotated[str, doc("The new note's name.")]
    entry_type: EntryType = "sop"
    content: Annotated[str, doc("The lesson in your own words. Default: the raw capture.")] = ""
    evidence: str = ""
    related: list[str] | None = None


@tool(deferred=True, writes=True)
def memory_accept(call: Call, arguments: AcceptArguments) -> str:
    """Turn a candidate into a note."""
    params = call.params(
        candidates.AcceptParams,
        candidate=arguments.name,
        name=arguments.topic,
        entry_type=arguments.entry_type,
        content=arguments.content,
        evidence=arguments.evidence,
        related=arguments.related,
        namespace=arguments.namespace,
    )
    return replies.done("Accepted as", candidates.accept(call.client, params))


@tool(deferred=True, writes=True)
def memory_index(call: Call, arguments: Everything) -> str:
    """Rebuild generated indexes after files were edited by hand."""
    params = call.params(Params, namespace=arguments.namespace)
    repaired = upkeep.reindex(call.client, params).repaired
    outcome = replies.lines(*map(_rebuilt, repaired)) or "No generated index is out of date."
    return replies.lines(outcome, index_room(call, arguments.namespace))


class MaintainArguments(Everything, kw_only=True):
    confirm: Annotated[
        tuple[str, ...],
        doc("The ids or names of two entries that say the same. The older is archived."),
    ] = ()


@tool(deferred=True, writes=True)
def memory_maintain(call: Call, arguments: MaintainArguments) -> str:
    """Archive exact duplicates and list entries that look alike, or confirm one such pair."""
    if arguments.confirm:
        return _confirm(call, arguments)
    params = call.params(upkeep.MaintainParams, namespace=arguments.namespace)
    report = upkeep.maintain(call.client, params)
    sections = {
        "Archived as exact duplicates:": [_entry(pair, "older") for pair in report.archived],
        "Nearly the same. Compare each pair, and confirm only true duplicates:": list(
            map(_alike, report.near_duplicates)
        ),
        "Overlapping, and perhaps worth merging:": list(map(_alike, report.merge_candidates)),
        "These may contradict each other. If so, remove or correct the wrong one:": list(
            map(_pair, report.contradictions)
        ),
        "These cite what is gone from the code. Correct or archive them:": list(
            map(_stale, report.stale)
        ),
        "Not in any index:": list(map(replies.label, report.unlisted)),
        "Skipped:": list(map(one_line, report.skipped)),
    }
    findings = [
        replies.lines(heading, *replies.some(items, _MOST_LISTED))
        for heading, items in sections.items()
        if items
    ]
    verdict = replies.DATA if findings else "Nothing needs attention."
    return replies.lines(
        replies.totals(report.stats), *map(_rebuilt, report.repaired), verdict, *findings
    )


def _confirm(call: Call, arguments: MaintainArguments) -> str:
    if len(arguments.confirm) != 2:
        raise InvalidParams("`confirm` takes exactly two ids or names.")
    first, other = arguments.confirm
    params = call.params(
        upkeep.ConfirmParams, entry=first, other=other, namespace=arguments.namespace
    )
    pair = upkeep.confirm_duplicate(call.client, params)
    return replies.lines(
        f"Kept the {_entry(pair, 'newer')}", f"Retired the {_entry(pair, 'older')}"
    )


def _discard(call: Call, name: str, namespace: str) -> str:
    params = call.params(candidates.CandidateParams, candidate=name, namespace=namespace)
    try:
        candidates.discard(call.client, params)
    except Refusal as refusal:
        if refusal.reason != "no-match":
            raise
        return f"{replies.named(name)} is not waiting."  # As after a repeat of this call.
    return f"Discarded {replies.named(name)}."


def _alike(pair: upkeep.Pair) -> str:
    return _pair(pair, f"{pair.similarity:.0%} alike: ")


def _pair(pair: upkeep.Pair, opening: str = "") -> str:
    return replies.lines(
        f"- {opening}{_entry(pair, 'older')}",
        f"and {_entry(pair, 'newer')}",
        "The words that differ:",
        replies.brief(" / ".join(words or "(none)" for words in pair.difference)),
    )


def _entry(pair: upkeep.Pair, which: str) -> str:
    entry = getattr(pair, which)
    return f"{which} {replies.label(entry)}, id {entry.id}\n{replies.start_of(entry)}"


def _stale(stale: StaleEntry) -> str:
    gone = (f"{g.cited} (now {g.moved_to})" if g.moved_to else g.cited for g in stale.gone)
    return f"{replies.label(stale.entry)}, id {stale.entry.id}\n{replies.brief(', '.join(gone))}"


def _rebuilt(path: str) -> str:
    return f"Rebuilt {one_line(path)}."
