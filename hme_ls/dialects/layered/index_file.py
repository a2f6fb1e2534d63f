"""index.txt of the `layered` dialect: a generated block between two stretches of people's text."""

import heapq
import re
from collections.abc import Sequence

from hme_ls.dialects.budget import Line, Rank, hottest
from hme_ls.dialects.contents import stem
from hme_ls.model import Entry
from hme_ls.text.document import Document
from hme_ls.text.markdown import Link

BEGIN, END = "<!-- AUTO-BEGIN -->", "<!-- AUTO-END -->"
TITLE = "# [Memory Index - L1]"
BLANK = f"{TITLE}\n{BEGIN}\n{END}\n[RULES]\n"
_LAYERS = (("fact", "[L2]"), ("sop", "[L3]"))
_MORE = " | 另有 {} 条，调用 memory_list 查看"
_LABEL = re.compile(
    r"(?<![^\r\n])(\[L[23]\]) (?!（空）)([^\r\n]+?)(?= \| 另有 |[ \t]*+(?:[\r\n]|\Z))"
)


def label(note: Entry) -> str:
    if note.entry_type == "sop":
        return f"[L3] sops/{stem(note.path)}.md"
    return f"[L2] {note.name}"


def block(index: Document) -> range | None:
    """The generated lines, between the markers."""
    lines = [line.strip() for line in index.lines]
    if BEGIN in lines and END in lines[(start := lines.index(BEGIN) + 1) :]:
        return range(start, lines.index(END, start))
    return None


def links(index: Document) -> list[Link]:
    """Each line of the generated block, as a link to its note."""
    lines, starts = block(index) or range(0), index.line_starts
    return [
        Link(False, match[2], match[1], match.span(), match.span(2), by_name=match[1] == "[L2]")
        for match in _LABEL.finditer(index.text, starts[lines.start], starts[lines.stop])
    ]


def listed(index: Document) -> set[str]:
    """The labels in the generated block."""
    more = _MORE.partition("{")[0]
    return {index.lines[number].strip().partition(more)[0] for number in block(index) or ()}


def with_block(index: Document) -> tuple[Document, range]:
    """The index with its markers, added if need be so that none of its text gets between them."""
    found = block(index)
    if found is not None:
        return index, found
    lone = (number for number, line in enumerate(index.lines) if line.strip() == BEGIN)
    at = next(lone, len(index.lines))
    marked = index.spliced(at, at, [BEGIN, END]) if index.text else BLANK
    return with_block(Document(index.path, marked))


def choose(notes: Sequence[Entry], rank: Rank, room: int) -> list[Line]:
    """The hottest notes that fit in `room` lines, and at least the hottest of each layer."""
    layers = [[note for note in notes if note.entry_type == type_] for type_, _ in _LAYERS]
    room = max(room, len(_LAYERS)) - sum(not layer for layer in layers)
    best = [heapq.nlargest(room, layer, key=rank) for layer in layers if layer]
    leaders, contenders = {notes[0].id for notes in best}, {n.id for notes in best for n in notes}
    lines = [Line(label(n), (n,)) for layer in layers for n in layer if n.id in contenders]
    return hottest(lines, lambda note: (note.id in leaders, *rank(note)), room)


def render(notes: Sequence[Entry], chosen: Sequence[Line]) -> list[str]:
    """The generated block: each layer's chosen lines, the last one counting the rest."""
    rendered = []
    for entry_type, tag in _LAYERS:
        lines = [line.text for line in chosen if line.entries[0].entry_type == entry_type]
        if hidden := sum(note.entry_type == entry_type for note in notes) - len(lines):
            lines[-1] += _MORE.format(hidden)
        rendered += lines or [f"{tag} （空）"]
    return rendered
