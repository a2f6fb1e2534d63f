"""What the snapshot shows of each store, and how stores share a budget."""

import heapq
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import compress
from operator import is_not
from typing import NamedTuple
from weakref import WeakKeyDictionary

import msgspec

from hme_ls.dialects.budget import Line, Rank, ancestors, hottest, personal_first
from hme_ls.dialects.contents import Contents
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.model import Entry
from hme_ls.storage.store import Store
from hme_ls.text import credentials
from hme_ls.text.lines import one_line
from hme_ls.text.names import digest

Measure = Callable[[str], int]
"""The length of a text in the unit of a budget."""

_DEEPEST_INDENT = 8
_SHORTLIST = 250
"""More notes than an index has lines: some may prove too long, and leave their room to others."""


class Quoted(msgspec.Struct, frozen=True, array_like=True):
    """A line or a block as a snapshot showed it."""

    section: str
    text: str
    ids: tuple[str, ...] = ()
    notes: str = ""
    """A digest of the notes that it points to."""
    under: tuple[str, ...] = ()
    """The quoted headings that stand over it."""


class Section(NamedTuple):
    """What the model sees of one store."""

    tag: str
    title: str
    lines: list[Line]
    quoted: list[Quoted]
    left_out: int
    rank: Rank

    @classmethod
    def of(cls, contents: Contents, lines: list[Line], rank: Rank) -> "Section":
        title = f"{contents.place.scope.title()} {'core' if contents.holds_facts else 'notes'}"
        texts = [_quote(line.text) for line in lines]
        quoted = []
        for line, text, above in zip(lines, texts, ancestors(lines), strict=True):
            notes = "".join(digest(e.text) for e in line.entries if e.name is not None)
            ids = tuple(entry.id for entry in line.entries)
            quoted.append(Quoted(title, text, ids, notes, tuple(texts[n] for n in above)))
        shown = {entry.id for line in lines for entry in line.entries if entry.live}
        return cls(contents.tag, title, lines, quoted, contents.live_count - len(shown), rank)


class _Kept(NamedTuple):
    """A store's last section, and what it was made from."""

    contents: Contents
    conditions: tuple[object, ...]
    shortlist: list[Entry] | None
    section: Section


_kept: WeakKeyDictionary[Store, _Kept] = WeakKeyDictionary()


def sections(workspace: Workspace) -> list[Section]:
    """Global core, project core, then each index. Other tools' stores have no section."""
    own = [m for m in workspace if m.contents.documents and m.place.policy == "own"]
    cores = [mount for mount in own if mount.contents.holds_facts][::-1]
    indexes = [mount for mount in own if not mount.contents.holds_facts]
    return [_section(workspace, mount) for mount in cores + indexes]


def _section(workspace: Workspace, mount: Mount) -> Section:
    """Every turn asks for this, so it is kept until the files, the heat or the hour change."""
    contents, settings, usage = mount.contents, workspace.settings, mount.store.usage
    usage.refresh()
    conditions = settings, usage.version, workspace.now // 3600
    kept = _kept.get(mount.store)
    if kept and kept.conditions != conditions:
        kept = None
    if kept and kept.contents is contents:
        return kept.section
    notes = _contenders(contents, kept)
    rank = personal_first(Heat(mount, workspace.now).ranking(notes))
    if notes is None:
        lines = contents.view(settings, rank)
    else:
        notes = heapq.nlargest(_SHORTLIST, notes, key=rank)
        lines = contents.view_of(notes, rank)
    section = Section.of(contents, lines, rank)
    _kept[mount.store] = _Kept(contents, conditions, notes, section)
    return section


def _contenders(contents: Contents, kept: _Kept | None) -> list[Entry] | None:
    """The notes to rank. After a write, the last shortlist and what has changed are enough.

    That fails once a shortlisted note has gone, since nobody knows which would come next.
    """
    entries = contents.entries.values()
    if (
        kept
        and kept.shortlist
        and (contents.index in contents.documents) == (contents.index in kept.contents.documents)
    ):
        shortlist = list(filter(None, (contents.entries.get(note.id) for note in kept.shortlist)))
        earlier = map(kept.contents.entries.get, contents.entries)
        changed = compress(entries, map(is_not, entries, earlier))
        notes = contents.contenders({note.id: note for note in (*shortlist, *changed)}.values())
        if notes and {note.id for note in notes} >= {note.id for note in kept.shortlist}:
            return notes
    return contents.contenders(entries)


def within(
    workspace: Workspace, shown: Sequence[Section], room: int, measure: Measure
) -> list[Section]:
    """Share out `room`: each core gets all it needs, then the indexes get equal parts.

    The smallest index goes first, so that what it leaves over is of use to the others.
    """

    def size(section: Section) -> int:
        return sum(measure(line.text) + 1 for line in section.quoted)

    def is_core(section: Section) -> bool:
        return workspace.mounts[section.tag].contents.holds_facts

    waiting = sorted(shown, key=lambda section: 0 if is_core(section) else 1 + size(section))
    fitted: dict[str, Section] = {}
    for section in waiting:
        mount = workspace.mounts[section.tag]
        share = room if is_core(section) else room // (len(shown) - len(fitted))
        lines = hottest(
            section.lines,
            section.rank,
            size=max(share, 0),
            measure=lambda text: measure(_quote(text)),
        )
        fitted[section.tag] = Section.of(mount.contents, lines, section.rank)
        room -= size(fitted[section.tag])
    return [fitted[section.tag] for section in shown]


@lru_cache(maxsize=2048)
def _quote(text: str) -> str:
    """Masking takes most of a snapshot's time, and one write changes few lines: hence the cache."""
    quoted = []
    for line in filter(str.strip, credentials.mask(text).split("\n")):
        indent = min(len(line) - len(line.lstrip(" \t")), _DEEPEST_INDENT)
        quoted.append(f"> {line[:indent]}{one_line(line)}")
    return "\n".join(quoted)
