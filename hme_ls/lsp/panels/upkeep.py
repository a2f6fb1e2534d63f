"""Upkeep's preview: a report to read, and the steps that a person can tick."""

from collections.abc import Iterator

from hme_ls.api.shapes import Shape
from hme_ls.engine.citations.staleness import Staleness
from hme_ls.engine.upkeep import duplicates, maintenance
from hme_ls.engine.upkeep.duplicates import Pair
from hme_ls.lsp import tidying
from hme_ls.lsp.markup import brief
from hme_ls.lsp.panels.rows import LINE, Row, label, place
from hme_ls.lsp.server import Server, own_request
from hme_ls.lsp.targets import Target
from hme_ls.lsp.wording import counted
from hme_ls.model import Entry

_LABEL, _DIFFERENCE = 36, 80
"""Short enough for the scope to stay in sight beside the label."""


class Step(Shape, kw_only=True):
    choice: str
    """Steps with the same choice rule each other out."""
    heading: str
    row: Row
    is_routine: bool = False
    plan: tidying.Step
    """What to pass to `hme.tidy`."""


class Preview(Shape, kw_only=True):
    report: str
    steps: list[Step]


@own_request("editor/upkeep")
def preview(ls: Server, params: Target) -> Preview:
    """What upkeep finds in memory as the editor shows it, unsaved text included."""
    view = ls.view(params)
    view.refresh()
    report = maintenance.maintain(view.shown(ls.buffers), preview=True)
    steps = list(_routine(report))
    for heading, pairs in (
        ("nearly the same", report.near_duplicates),
        ("may contradict", report.contradictions),
    ):
        steps += [step for pair in pairs for step in _either(heading, pair)]
    return Preview(report=_text(report), steps=steps)


def _routine(report: maintenance.Report) -> Iterator[Step]:
    twins = tuple(tidying.Duplicate.of(pair.older, pair.newer) for pair in report.archived)
    plan = tidying.Step(duplicates=twins, indexes=tuple(report.repaired))
    if plan.duplicates or plan.indexes:
        counts = f"{counted(len(twins), 'twin')}, {counted(len(plan.indexes), 'index', 'indexes')}"
        row = Row(key="routine", label="Archive twins and repair indexes", description=counts)
        yield Step(choice=row.key, heading="", row=row, is_routine=True, plan=plan)


def _either(heading: str, pair: Pair) -> Iterator[Step]:
    """One step for each entry of a pair, which archives it and keeps the other."""
    older, newer = duplicates.difference(pair.older, pair.newer)
    for entry, own, kept, other in (
        (pair.older, older, pair.newer, newer),
        (pair.newer, newer, pair.older, older),
    ):
        reach = "Every project loses it. " if entry.scope == "global" != kept.scope else ""
        row = Row(
            key=f"{entry.id} {kept.id}",
            label=f"Archive: {label(entry, _LABEL)}",
            description=place(entry),
            detail=f"{reach}{_difference(own, other)}",
        )
        plan = tidying.Step(duplicates=(tidying.Duplicate.of(entry, kept),))
        yield Step(choice=f"{pair.older.id} {pair.newer.id}", heading=heading, row=row, plan=plan)


def _difference(own: str, other: str) -> str:
    own, other = brief(own, _DIFFERENCE), brief(other, _DIFFERENCE)
    if own and other:
        return f'It says "{own}" where the other says "{other}".'
    if own:
        return f'Only this one says "{own}".'
    return f'The other adds "{other}".' if other else "Both have the same words."


def _text(report: maintenance.Report) -> str:
    stale = [f"{_named(e)}\n  {brief(Staleness(gone).remark, LINE)}" for e, gone in report.stale]
    sections = {
        "Twins that differ only in spacing. Upkeep archives the older.": _pairs(report.archived),
        "Indexes that are out of date. Upkeep repairs them.": report.repaired,
        "Near-duplicates. Tick the one to archive.": _pairs(report.near_duplicates),
        "Entries that may contradict. Tick the one to archive.": _pairs(report.contradictions),
        "Similar entries that you might merge by hand.": _pairs(report.merge_candidates),
        "Entries that cite what the code no longer has.": stale,
        "Notes that their index does not list.": list(map(_named, report.unlisted)),
        "Stores that were skipped.": report.skipped,
    }
    texts = [
        f"## {title}\n\n" + "".join(f"- {item}\n" for item in items)
        for title, items in sections.items()
        if items
    ]
    return "\n".join(texts) or "Nothing needs tidying.\n"


def _pairs(pairs: list[Pair]) -> list[str]:
    return [f"older: {_named(pair.older)}\n  newer: {_named(pair.newer)}" for pair in pairs]


def _named(entry: Entry) -> str:
    return f"{label(entry)}  ({place(entry)})"
