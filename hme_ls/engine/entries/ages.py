"""When an entry's text was last written: by its own dates, by history, or by git."""

from typing import NamedTuple

from hme_ls.dialects.contents import Contents
from hme_ls.engine.stores.workspace import Mount
from hme_ls.model import DAY, Entry
from hme_ls.storage.commit_dates import CommitDate
from hme_ls.storage.history.records import SeenHead

_COMMIT_DELAY = DAY
"""A commit this soon after a text was first seen still says when it was written."""


class Age(NamedTuple):
    """When an entry's text was last written: at `time`, or unless `is_exact`, by then."""

    time: float
    is_exact: bool

    def days(self, now: float) -> int:
        return max(int((now - self.time) // DAY), 0)


class Ages:
    """The ages of one store's entries at one moment."""

    def __init__(self, mount: Mount, now: float, contents: Contents | None = None) -> None:
        self._contents = contents or mount.contents
        self._last_seen = mount.store.history.last_seen()
        self._commit_dates = mount.store.commit_dates
        self._has_asked_git = False
        self._now = now

    def updated(self, entry: Entry) -> float:
        """A time to sort by. It may be a mere bound, so show `age` instead."""
        return self._updated(entry, self._last_seen.get(entry.id))

    def age(self, entry: Entry) -> Age | None:
        """None when nothing is known, as for a file that has only just been copied here."""
        last = self._last_seen.get(entry.id)
        how, updated = last.written.how if last else "seen", self._updated(entry, last)
        if how == "written" or (how == "seen" and self._own_date(entry)):
            return Age(updated, True)
        committed = self._committed(entry)
        if committed and committed.time <= updated + _COMMIT_DELAY:
            age = Age(min(committed.time, updated), committed.is_exact)
        else:
            age = Age(updated, how == "edited")
        return age if age.time and (age.is_exact or age.days(self._now)) else None

    def _updated(self, entry: Entry, last: SeenHead | None) -> float:
        own_date = self._own_date(entry)
        if last and (last.written.how != "seen" or not own_date):
            return max(last.written.time, own_date)
        return own_date or self._contents.document(entry.path).modified

    def _own_date(self, entry: Entry) -> float:
        """0 for a date in the future, which is a slip. A day ahead may be another time zone."""
        return entry.updated if entry.updated <= self._now + DAY else 0

    def _committed(self, entry: Entry) -> CommitDate | None:
        date = self._commit_dates.of(entry)
        if date or self._has_asked_git:
            return date
        self._has_asked_git = True
        self._commit_dates.refresh(self._contents)
        return self._commit_dates.of(entry)
