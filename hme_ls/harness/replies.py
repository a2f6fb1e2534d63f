"""The wording that replies share, and the boundary that all text for a model passes.

Stored text only ever appears on lines that start with `>`, or as a name in double quotes.
`for_model` masks whatever leaves. Cutting or quoting can break up a credential's shape before
then, so the functions here that do either mask first, and no tool needs to.
"""

import json
from collections.abc import Iterable, Sequence

from hme_ls.api.shapes import Entry, EntryResult, Fault
from hme_ls.api.upkeep import Stats
from hme_ls.engine.checks import Problem
from hme_ls.engine.retrieval.snapshot import DATA_NOTICE
from hme_ls.model import Action, Gauge
from hme_ls.model import Entry as StoredEntry
from hme_ls.text import credentials
from hme_ls.text.lines import changed_span, one_line

BUDGET = 16_000
_LEAD_IN = 100
DATA = DATA_NOTICE
VERBS: dict[Action, str] = {
    "add": "Saved",
    "replace": "Replaced",
    "remove": "Removed",
    "archive": "It is now the",
    "restore": "Restored",
    "promote": "Promoted to",
    "rollback": "Rolled back",
    "rename": "Renamed",
}


def for_model(text: str, budget: int | None = BUDGET) -> str:
    text = credentials.mask(text)
    if budget is None or len(text) <= budget:
        return text
    return f"{text[:budget]}\n[{len(text) - budget} more characters are not shown.]"


def lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def quote(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in credentials.mask(text).splitlines())


def brief(text: str, size: int = 300) -> str:
    return f"> {credentials.preview(text, size)}"


def part(text: str, start: int, size: int) -> str:
    """`size` characters of a long text, and how to get the next ones."""
    text, end = credentials.mask(text), start + size
    rest = f"This is a part of its {len(text)} characters; offset {end} gives the next."
    return lines(rest if len(text) > end else "", "Text:", quote(text[start:end]))


def differing_parts(old: str, new: str) -> tuple[str, str]:
    """The lines that differ between two texts, starting shortly before the first difference."""
    from rapidfuzz.distance import Prefix

    old, new = credentials.mask(old), credentials.mask(new)
    start, old_end, new_end = changed_span(old, new)
    was, now = old[start:old_end], new[start:new_end]
    skipped = Prefix.similarity(was, now) - _LEAD_IN
    return (f"…{was[skipped:]}", f"…{now[skipped:]}") if skipped > 0 else (was, now)


def start_of(entry: Entry, size: int = 300) -> str:
    """The start of a note, or a fact under the headings that it owes its meaning to."""
    context = entry.context if entry.name is None else ()
    return brief(" > ".join((*context, entry.text)), size)


def gist(entry: Entry, size: int) -> str:
    return brief(entry.description, size) if entry.description else start_of(entry, size)


def named(name: str) -> str:
    return json.dumps(credentials.preview(name, 200), ensure_ascii=False)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(items: Sequence[str], most: int) -> list[str]:
    """The first few items, and a line that counts the rest."""
    return [*items[:most], f"And {len(items) - most} more."] if items[most:] else list(items)


def label(entry: Entry | StoredEntry) -> str:
    """Such as `project core fact` or `global archived note "deploy"`."""
    if entry.name is not None:
        kind = "archived note" if entry.tier == "archive" else "note"
        return f"{entry.scope} {kind} {named(entry.name)}"
    if entry.tier == "archive":
        return f"{entry.scope} archive fact [{entry.category or 'facts'}]"
    return f"{entry.scope} {'core' if entry.tier == 'core' else 'index'} fact"


def room(gauge: Gauge) -> str:
    what, spare = "index" if gauge.tier == "note" else gauge.tier, gauge.limit - gauge.used
    if spare < 0:
        return f"The {what} is {-spare} over its {gauge.limit} {gauge.unit}."
    return f"The {what} has {spare} of {gauge.limit} {gauge.unit} left."


def done(verb: str, result: EntryResult) -> str:
    """What happened to which entry, in which file, and the room left in its tier."""
    entry = result.entry
    tier = "note" if entry.name is not None else entry.tier
    gauges = [gauge for gauge in result.gauges if gauge.tier == tier]
    fullest = max(gauges, key=lambda gauge: gauge.share, default=None)
    sentence = f"{verb} {label(entry)} in {one_line(entry.path)}."
    return f"{sentence} {room(fullest)}" if fullest else sentence


def moved(action: Action, result: EntryResult) -> str:
    """A fact was found by a part of its text, so the reply shows which one that was."""
    entry = result.entry
    return lines(done(VERBS[action], result), start_of(entry) if entry.name is None else "")


def unreadable(faults: Iterable[Fault]) -> list[str]:
    return some([one_line(f"Not loaded: {fault.path}, as {fault.cause}.") for fault in faults], 5)


def totals(stats: Stats) -> str:
    return (
        f"{count(stats.core, 'core fact')}, {count(stats.notes, 'note')} "
        f"({count(stats.procedures, 'procedure')}), {stats.archived} archived, "
        f"{count(stats.candidates, 'candidate')}; {count(stats.size_bytes, 'byte')}."
    )


def problems(found: Sequence[Problem], most: int) -> list[str]:
    described = [
        one_line(f"- {p.path}:{p.span.line + 1}: {p.level} {p.code}: {p.message}") for p in found
    ]
    return some(described, most)


def refused(error: Exception) -> str:
    """A refusal lists entries below its first line, and those are stored text."""
    first, *listed = str(error).splitlines()
    return lines(first, *(f"> {line.removeprefix('- ')}" for line in listed))
