"""index.txt of the `layered` dialect: a generated block between two stretches of people's text."""

import heapq
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from hme_ls.dialects.budget import Line, Rank, hottest
from hme_ls.dialects.contents import stem
from hme_ls.model import Entry, EntryType
from hme_ls.text.document import Document
from hme_ls.text.markdown import Link

BEGIN, END = "<!-- AUTO-BEGIN -->", "<!-- AUTO-END -->"
TITLE = "# [Memory Index - L1]"
BLANK = f"{TITLE}\n{BEGIN}\n{END}\n[RULES]\n"
_LAYERS: tuple[tuple[EntryType, str], ...] = (("fact", "[L2]"), ("sop", "[L3]"))
_MORE = " | 另有 {} 条，调用 memory_list 查看"
_JOINER = " | "
_LINE = re.compile(
    r"(?<![^\r\n])(\[L[23]\]) (?!（(?:空|暂无..)）)([^\r\n]+?)(?= \| 另有 |[ \t]*+(?:[\r\n]|\Z))"
)
"""A layer's tag and its names, unless the line only says that the layer is empty."""

IsFact = Callable[[str], bool]
"""Whether the store has a fact of this name, which may itself hold ` | `."""


def label(note: Entry) -> str:
    return f"{'[L3]' if note.entry_type == 'sop' else '[L2]'} {_listed_name(note)}"


def _listed_name(note: Entry) -> str:
    return f"sops/{stem(note.path)}.md" if note.entry_type == "sop" else note.name or ""


def block(index: Document) -> range | None:
    """The generated lines, between the markers."""
    lines = [line.strip() for line in index.lines]
    if BEGIN in lines and END in lines[(start := lines.index(BEGIN) + 1) :]:
        return range(start, lines.index(END, start))
    return None


def links(index: Document, is_fact: IsFact) -> list[Link]:
    """Each name in the generated block, as a link to its note."""
    found = []
    for line in _lines(index):
        tag, start = line[1], line.start(2)
        names = [line[2]] if is_fact(line[2]) else line[2].split(_JOINER)
        for name in names:
            span = start, start + len(name)
            whole = span if names[1:] else line.span()
            found.append(Link(False, name, tag, whole, span, by_name=tag == "[L2]"))
            start += len(name + _JOINER)
    return found


def listed(index: Document) -> set[str]:
    """The labels in the generated block."""
    lines = _lines(index)
    return {f"{line[1]} {name}" for line in lines for name in (line[2], *line[2].split(_JOINER))}


def is_joined(index: Document, is_fact: IsFact) -> bool:
    """Whether some line names several notes, as in `[L2] ports | hosts`."""
    for line in _lines(index):
        names = line[2].split(_JOINER)
        if names[1:] and not is_fact(line[2]) and (line[1] == "[L3]" or any(map(is_fact, names))):
            return True
    return False


def _lines(index: Document) -> Iterator[re.Match[str]]:
    lines, starts = block(index) or range(0), index.line_starts
    return _LINE.finditer(index.text, starts[lines.start], starts[lines.stop])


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


def render(counts: Mapping[EntryType, int], chosen: Sequence[Line]) -> list[str]:
    """The generated block: each layer's chosen lines, the last one counting the rest."""
    rendered = []
    for entry_type, tag in _LAYERS:
        lines = [line.text for line in chosen if line.entries[0].entry_type == entry_type]
        if hidden := counts[entry_type] - len(lines):
            lines[-1] += _MORE.format(hidden)
        rendered += lines or [f"{tag} （空）"]
    return rendered


def render_joined(notes: Sequence[Entry]) -> list[str]:
    """The generated block of the second generation: one line for each layer, with every name."""
    rendered = []
    for entry_type, tag in _LAYERS:
        names = [_listed_name(note) for note in notes if note.entry_type == entry_type]
        rendered.append(f"{tag} {_JOINER.join(names) or '（空）'}")
    return rendered
