"""Heat: which entries deserve the model's attention, and which can best be spared."""

import heapq
from collections.abc import Iterable
from itertools import groupby

from msgspec.structs import replace

from hme_ls.dialects.budget import Rank
from hme_ls.dialects.contents import TAG_LENGTH, Contents
from hme_ls.engine.entries.ages import Ages
from hme_ls.engine.entries.corrections import corrections_last
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.model import DAY, Author, Entry

HALF_LIFE = 14 * DAY
YOUTH = 7 * DAY
YOUTH_BONUS = 0.5
"""Less than one fresh read, so that an entry in use beats one that is merely new."""
_JUST_WRITTEN = 3


class Heat(Ages):
    """The heat of one store's entries at one moment, which depends on their ages and reads."""

    def __init__(self, mount: Mount, now: float, contents: Contents | None = None) -> None:
        super().__init__(mount, now, contents)
        mount.store.usage.refresh()
        self.use = mount.store.usage.of
        self._shared_files = self._contents.fixed_files
        self._origins = mount.store.history.origins()

    def of(self, entry: Entry) -> float:
        use = self.use(entry)
        idle = max(self._now - use.last, 0) if use.last else 0
        bonus = YOUTH_BONUS if self._now - self.created(entry) < YOUTH else 0
        return float((use.score or use.count) * 0.5 ** (idle / HALF_LIFE) + bonus)

    def created(self, entry: Entry) -> float:
        """When the entry was first written, or 0 if nobody knows."""
        origin = None if entry.created else self._origins.get(entry.id)
        return origin.created if origin else entry.created

    def with_provenance(self, entry: Entry) -> Entry:
        """The entry with what history knows about it, where its own file has no room to say."""
        origin = None if entry.session else self._origins.get(entry.id)
        author = origin.author if origin else Author("", entry.session, entry.events)
        age = self.age(entry)
        times = {"created": self.created(entry), "updated": age.time if age and age.is_exact else 0}
        return replace(entry, session=author.session, events=author.events, **times)

    def ranking(self, among: Iterable[Entry] | None = None) -> Rank:
        """Hottest first, except that the notes written last, of all or `among` these, lead."""
        entries = self._contents.entries.values() if among is None else among
        notes = (e for e in entries if e.name is not None and e.live)
        latest = heapq.nlargest(_JUST_WRITTEN, notes, key=self._written)
        pinned = {note.id: self._written(note) for note in latest}
        pinned = {id: at for id, at in pinned.items() if self._now - at < YOUTH}
        return lambda entry: (pinned.get(entry.id, 0), self.of(entry), self.created(entry))

    def coldest(self, entries: Iterable[Entry]) -> list[Entry]:
        """Coldest first, except that a fact never comes before one that it may correct."""
        coldest = sorted(entries, key=lambda entry: (self.of(entry), self.created(entry)))
        facts = (entry for entry in coldest if entry.name is None)
        oldest = sorted(facts, key=lambda fact: (self.updated(fact), fact.line))
        return corrections_last(coldest, oldest)

    def least_used(self, entries: Iterable[Entry], count: int) -> list[Entry]:
        def key(entry: Entry) -> tuple[float, float]:
            use = self.use(entry)
            return use.count, use.last or self.created(entry)

        return heapq.nsmallest(count, entries, key=key)

    def _written(self, note: Entry) -> float:
        shares_file = note.path in self._shared_files
        return note.updated if note.updated or shares_file else self.updated(note)


def count_reads(workspace: Workspace, entries: Iterable[Entry]) -> None:
    if not workspace.settings.read_only:
        for tag, read in groupby(entries, key=lambda entry: entry.id[:TAG_LENGTH]):
            workspace.mounts[tag].store.usage.count(read, workspace.now)
