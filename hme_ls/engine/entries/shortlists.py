"""The notes that can get a line of their index. A write need not rank all the others again."""

import heapq
from typing import NamedTuple
from weakref import WeakKeyDictionary

from hme_ls.dialects.budget import Shortlist, personal_first
from hme_ls.dialects.contents import Contents
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.model import Entry
from hme_ls.storage.store import Store

_SPARE = 50
"""More notes than an index has lines: some may prove too long, and leave their room to others."""
_MOST_GROWTH = 3
"""Each write adds to a shortlist. At this many times its size, it is made anew."""


class _Kept(NamedTuple):
    """A store's last shortlist, and what it was made from."""

    entries: dict[str, Entry]
    conditions: tuple[object, ...]
    ids: set[str]


_kept: WeakKeyDictionary[Store, _Kept] = WeakKeyDictionary()


def heat_conditions(workspace: Workspace, mount: Mount) -> tuple[object, ...]:
    """While these stay the same, so does the order by heat of the entries that do not change."""
    mount.store.usage.refresh()
    return workspace.settings, mount.store.usage.version, workspace.now // 3600


def shortlist(workspace: Workspace, mount: Mount, contents: Contents) -> Shortlist:
    """`contents` are the mount's, or a draft of them."""
    heat = Heat(mount, workspace.now, contents)
    if contents.index is None:
        return Shortlist([], heat.ranking(()))
    size = contents.most_listed(workspace.settings) + _SPARE
    conditions = *heat_conditions(workspace, mount), size, contents.index in contents.documents
    kept = _kept.get(mount.store)
    notes = _updated(kept, contents) if kept and kept.conditions == conditions else []
    if not notes or len(notes) > size * _MOST_GROWTH:
        notes = _hottest(contents, heat, size)
    _kept[mount.store] = _Kept(contents.entries.copy(), conditions, {note.id for note in notes})
    return Shortlist(notes, heat.ranking(notes))


def reindex(workspace: Workspace, mount: Mount, draft: Contents) -> None:
    """Bring a draft's generated index up to date, if its dialect has one."""
    draft.reindex(workspace.settings, lambda: shortlist(workspace, mount, draft))


def _updated(kept: _Kept, contents: Contents) -> list[Entry]:
    """The last shortlist and what has changed. Nothing if a note has gone: which comes next?"""
    ids = kept.ids.union(contents.changed_since(kept.entries))
    notes = contents.contenders(filter(None, map(contents.entries.get, ids)))
    return notes if kept.ids <= {note.id for note in notes} else []


def _hottest(contents: Contents, heat: Heat, size: int) -> list[Entry]:
    """`size` of each type of entry, as an index may promise each a line."""
    notes = contents.contenders(contents.entries.values())
    if len(notes) <= size:
        return notes
    rank, hottest = personal_first(heat.ranking(notes)), []
    for entry_type in {note.entry_type for note in notes}:
        hottest += heapq.nlargest(size, (n for n in notes if n.entry_type == entry_type), key=rank)
    return contents.contenders(hottest)
