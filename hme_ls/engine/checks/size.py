"""Files at or over their caps."""

from collections.abc import Iterator
from itertools import islice

from hme_ls.engine.changes import caps
from hme_ls.engine.checks.problem import File, Fix, Problem, quoted
from hme_ls.engine.entries import lookup
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.entries.spans import Span
from hme_ls.engine.stores.workspace import gauges
from hme_ls.model import Entry, Gauge
from hme_ls.text.lines import utf16_length

NEARLY_FULL = 0.8
NOUNS = {"core": "core", "archive": "archive", "note": "index"}
_MOST_AT_ONCE = 200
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


def check(file: File) -> Iterator[Problem]:
    gauge, document = gauge_of(file), file.document
    if gauge is None or gauge.share < NEARLY_FULL:
        return
    noun = NOUNS[gauge.tier]
    usage = f"The {noun} holds {gauge.used:,} of {gauge.limit:,} {gauge.unit}"
    if gauge.used > gauge.limit:
        span = Span.of_lines(document, file.contents.first_line_over(gauge), len(document.lines))
        yield Problem(file.path, span, f"{noun}-oversized", f"{usage}. {_CONSEQUENCES[gauge.tier]}")
    else:
        message = f"{usage} ({int(gauge.share * 100)}%)."
        yield Problem(file.path, Span.of_lines(document, 0), "nearly-full", message)


def fixes(file: File, problem: Problem) -> Iterator[Fix]:
    gauge, heat = gauge_of(file), Heat(file.mount, file.workspace.now)
    if gauge is None:
        return
    if gauge.tier == "archive":
        for fact in caps.to_spare(heat, gauge, file.entries):
            text = file.document.spliced(fact.line, fact.line + 1)
            yield Fix(f"Remove the little-used {quoted(fact.text)}", {file.path: text})
        return
    goal = gauge.limit if gauge.used > gauge.limit else int(gauge.limit * NEARLY_FULL) - 1
    if coldest := tuple(islice(_coldest(file, heat, gauge, gauge.used - goal), _MOST_AT_ONCE)):
        what = f"{len(coldest)} coldest entries"
        what = what if coldest[1:] else f"coldest entry, {quoted(lookup.label(coldest[0]))}"
        yield Fix(f"Archive the {what}", archives=coldest)


def _coldest(file: File, heat: Heat, gauge: Gauge, excess: int) -> Iterator[Entry]:
    """The coldest entries, until their lines add up to `excess`."""
    entries = file.entries
    if gauge.tier == "note":
        is_generated = file.mount.place.dialect == "layered"
        notes = (e for e in file.contents.entries.values() if e.live and e.name is not None)
        # An index's own facts are left alone: a line of prose can depend on its neighbours.
        entries = [note for note in notes if note.pointer or is_generated] or entries
    for entry in heat.coldest(entries):
        if excess <= 0:
            return
        line = (entry.pointer or entry.source).rstrip("\r\n")
        length = len(line) if gauge.tier == "core" else utf16_length(line)
        excess -= 1 if gauge.unit == "lines" else length + 1
        yield entry
