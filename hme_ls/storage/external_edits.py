"""History for writes that did not come through us: an editor, git, or an agent's own tools."""

import secrets
from collections.abc import Iterator

from msgspec.structs import replace
from rapidfuzz import fuzz

from hme_ls.dialects.contents import Contents
from hme_ls.model import Action, Author, Change, Entry
from hme_ls.storage.history import History, outline
from hme_ls.storage.locks import PATIENCE

OUTSIDE = Author("outside")
BURST_SECONDS = 30.0
_COMMIT_SECONDS = 2.0
_SAME_ENTRY = 60
"""From this likeness in percent, new text counts as an edit of the old and not as other text."""
_MOST_PAIRS = 10_000


class ExternalEdits:
    def __init__(self, history: History) -> None:
        self._history = history
        self._seen = history.size()
        self._bursts: dict[str, tuple[Change, float]] = {}
        """By the id that it left, each recent change and when it was last continued."""

    def reset(self) -> None:
        """Everything logged so far is reflected in the store's contents."""
        self._seen = self._history.size()
        self._bursts.clear()

    def record(self, before: Contents, after: Contents) -> None:
        """Log the entries of `before` whose text `after` no longer has."""
        now = after.now
        self._bursts = {id: b for id, b in self._bursts.items() if now - b[1] < BURST_SECONDS}
        # Another hme-ls process logs its own writes, and may have seen this one first.
        size = self._history.size()
        logged = self._history.changes(self._seen) if size != self._seen else []
        kept = {(entry.id, entry.source) for change in logged for entry in change.before}
        relisted = {entry.id for change in logged for entry in change.before if entry.pointer}
        pairs, changes = list(_pairs(before, after)), []
        purged = self._history.purged_lately() if pairs else ()
        for old, new in (pair for pair in pairs if pair[0].id not in purged):
            is_relisting = new is not None and new.source == old.source
            if (old.id, old.source) in kept or (is_relisting and old.id in relisted):
                continue
            result = (outline(new),) if new else ()
            earlier, _ = self._bursts.pop(old.id, (None, 0))
            if earlier and new and _is_edit(old, new):
                change = replace(earlier, after=result)
                changes += [change] if new.id != old.id else []
            else:
                action: Action = "replace" if new else "remove"
                changes.append(change := Change(change_id(), now, action, OUTSIDE, (old,), result))
            if new:
                self._bursts[new.id] = change, now
        if changes:
            self._history.append(changes)
        # A change is logged before it is made. Until it shows, the log must be read again.
        if not any(_is_under_way(change, after) for change in logged):
            self._seen = self._history.size() if changes else size


def change_id() -> str:
    return secrets.token_hex(6)


def _is_under_way(change: Change, contents: Contents) -> bool:
    age = contents.now - change.at
    is_unseen = age < PATIENCE and any(map(contents.has_unchanged, change.before))
    return change.author != OUTSIDE and (is_unseen or age < _COMMIT_SECONDS)


def _pairs(before: Contents, after: Contents) -> Iterator[tuple[Entry, Entry | None]]:
    """Each entry that lost text, with what it became. An edited fact comes back under a new id."""
    touched = sorted(after.touched) if before.entries else []
    fresh = (after.entries.get(id) for id in touched if id not in before.entries)
    came = [entry for entry in fresh if entry and entry.name is None]
    were = list(filter(None, map(before.entries.get, touched)))
    can_pair = len(came) * len(were) <= _MOST_PAIRS
    for old in were:
        new = after.entries.get(old.id) or after.twin_of(old)
        if new is None and old.name is None and can_pair:
            nearby = (entry for entry in came if entry.path == old.path and _is_edit(old, entry))
            if new := max(nearby, key=lambda entry: _likeness(old, entry), default=None):
                came.remove(new)
        if new is None or _has_lost_text(old, new):
            yield old, new


def _has_lost_text(old: Entry, new: Entry) -> bool:
    if old.name is None:
        return new.text != old.text
    return new.source != old.source or (old.live and old.pointer not in ("", new.pointer))


def _is_edit(old: Entry, new: Entry) -> bool:
    return new.text.startswith(old.text) or _likeness(old, new) >= _SAME_ENTRY


def _likeness(old: Entry, new: Entry) -> float:
    """Comparing takes quadratic time, so long texts are judged by their two ends."""
    a, b = (text[:2000] + text[2000:][-2000:] for text in (old.text, new.text))
    return fuzz.ratio(a, b)
