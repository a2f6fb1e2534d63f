"""What the snapshot shows of each store, and how stores share a budget."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import msgspec

from hme_ls.dialects.budget import Line, Rank, ancestors, hottest, personal_first
from hme_ls.dialects.contents import Contents
from hme_ls.engine.entries.shortlists import heat_conditions, shortlist
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.storage.store import Store
from hme_ls.text import credentials
from hme_ls.text.lines import one_line
from hme_ls.text.names import digest

Measure = Callable[[str], int]
"""The length of a text in the unit of a budget."""

_DEEPEST_INDENT = 8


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
    contents, conditions = mount.contents, heat_conditions(workspace, mount)
    kept = _kept.get(mount.store)
    if kept and kept.contents is contents and kept.conditions == conditions:
        return kept.section
    hot = shortlist(workspace, mount, contents)
    section = Section.of(contents, contents.view(workspace.settings, hot), personal_first(hot.rank))
    _kept[mount.store] = _Kept(contents, conditions, section)
    return section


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
