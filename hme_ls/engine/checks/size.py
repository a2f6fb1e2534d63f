"""Files at or over their caps."""

import math
from collections.abc import Iterator
from itertools import islice

from hme_ls.engine.changes import caps
from hme_ls.engine.checks.check import Check, Overview
from hme_ls.engine.checks.problem import File, Fix, Level, Problem, ProblemKind, quoted, texts_of
from hme_ls.engine.entries import lookup
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.entries.spans import Span
from hme_ls.engine.stores.workspace import gauges
from hme_ls.model import Entry, Gauge
from hme_ls.text.lines import utf16_length

NEARLY_FULL = 0.8
NOUNS = {"core": "core", "archive": "archive", "note": "index"}
_MOST_AT_ONCE = 1000
_CONSEQUENCES = {
    "core": "The agent does not see the facts from here on.",
    "archive": "Nothing can be added until it shrinks.",
    "note": "Other readers do not load it from here on.",
}


def gauge_of(file: File) -> Gauge | None:
    if file.path not in file.contents.fixed_files:
        return None
    measured = gauges(file.contents, file.workspace.settings)
    return next((gauge for gauge in measured if gauge.path == file.path), None)


def _find(file: File, overview: Overview) -> Iterator[Problem]:
    gauge, document = gauge_of(file), file.document
    if gauge is None or gauge.share < NEARLY_FULL:
        return
    usage = f"The {NOUNS[gauge.tier]} holds {gauge.used:,} of {gauge.limit:,} {gauge.unit}"
    if gauge.used > gauge.limit:
        span = Span.of_lines(document, file.contents.first_line_over(gauge), len(document.lines))
        yield Problem(
            file.path, span, _OVERSIZED[gauge.tier], f"{usage}. {_CONSEQUENCES[gauge.tier]}"
        )
    else:
        message = f"{usage} ({int(gauge.share * 100)}%)."
        yield Problem(file.path, Span.of_lines(document, 0), _ALMOST_OVERSIZED, message)


def _fixes(file: File, problem: Problem) -> Iterator[Fix]:
    gauge, heat = gauge_of(file), Heat(file.mount, file.workspace.now)
    if gauge is None:
        return
    if gauge.tier == "archive":
        for fact in caps.to_spare(heat, gauge, file.entries):
            draft = file.draft()
            draft.remove(fact)
            yield Fix(f"Remove the little-used {quoted(fact.text)}", texts_of(draft))
        return
    if coldest := tuple(islice(_coldest(file, heat, gauge), _MOST_AT_ONCE)):
        what = f"{len(coldest)} coldest entries"
        what = what if coldest[1:] else f"coldest entry, {quoted(lookup.label(coldest[0]))}"
        yield Fix(f"Archive the {what}", archives=coldest)


def _coldest(file: File, heat: Heat, gauge: Gauge) -> Iterator[Entry]:
    """The coldest of the facts and notes that a file lists, until it is no longer nearly full."""
    contents, entries = file.contents, list(file.entries)
    if gauge.tier == "note":
        notes = (e for e in contents.entries.values() if e.live and e.name is not None)
        entries += [note for note in notes if note.pointer or contents.index_is_generated]
    excess = gauge.used - (math.ceil(gauge.limit * NEARLY_FULL) - 1)
    for entry in heat.coldest(entries):
        if excess <= 0:
            return
        excess -= _room_taken(entry, gauge)
        yield entry


def _room_taken(entry: Entry, gauge: Gauge) -> int:
    lines = (entry.source if entry.name is None else entry.pointer or entry.name).splitlines()
    if gauge.unit == "lines":
        return len(lines)
    measure = len if gauge.unit == "characters" else utf16_length
    return sum(measure(line) + 1 for line in lines)


def _kind(code: str, level: Level, summary: str) -> ProblemKind:
    return ProblemKind(code, level, summary, _fixes, has_figures=True)


_OVERSIZED = {
    "note": _kind("index-oversized", "warning", "Other readers cut the index short."),
    "core": _kind("core-oversized", "warning", "The agent misses some core facts."),
    "archive": _kind("archive-oversized", "warning", "The archive takes no more entries."),
}
_ALMOST_OVERSIZED = _kind("nearly-full", "information", "A file has reached 80% of its cap.")
CHECK = Check((*_OVERSIZED.values(), _ALMOST_OVERSIZED), _find)
