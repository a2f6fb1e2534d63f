"""History for writes that did not come through us: an editor, git, or an agent's own tools.

History knows how each entry was last seen. Where the files now differ from that, another program
has been at work, whether a moment ago or while no process of ours ran.
"""

import time
from collections.abc import Collection, Iterable, Iterator, Mapping

from msgspec.structs import replace

from hme_ls.dialects.contents import Contents
from hme_ls.model import Action, Author, Change, Entry
from hme_ls.storage.history.history import History, change_id
from hme_ls.text.lines import changed_span

OUTSIDE = Author("outside")
BURST_SECONDS = 30.0
_TYPING = 20
"""An edit that drops no more characters than this continues the edit before it."""
_LONGEST_COMPARED = 4000
_SAME_ENTRY = 60
"""From this likeness in percent, a new fact counts as an edit of an old one."""
_MOST_PAIRS = 10_000

Loss = tuple[Entry, Entry | None]
"""A version that the files no longer hold, and what it has become."""


class ExternalEdits:
    """Words losses as changes. Small edits of one entry in quick succession are one change."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._bursts: dict[str, tuple[Change, float]] = {}
        """By the id that it left, each recent change and when it was last continued."""

    def end_bursts(self) -> None:
        self._bursts = {}

    def changes(self, losses: Iterable[Loss]) -> list[Change]:
        now, moment = time.time(), time.monotonic()
        bursts = {id: b for id, b in self._bursts.items() if moment - b[1] < BURST_SECONDS}
        changes: list[Change] = []
        first = self._history.next_sequence(now)
        for old, new in losses:
            earlier, _ = bursts.pop(old.id, (None, 0))
            if earlier and new and self._continues(earlier, old, new):
                change = replace(earlier, after=(new,))
            else:
                change = change_of((old, new), now, OUTSIDE, first + len(changes))
            changes.append(change)
            if new:
                bursts[new.id] = change, moment
        self._bursts = bursts
        return changes

    def _continues(self, earlier: Change, old: Entry, new: Entry) -> bool:
        origin = self._history.origins().get(old.id)
        is_latest = origin is not None and origin.author == OUTSIDE
        is_undoing = new.source == earlier.before[0].source
        is_same_kind = action_of((old, new)) == earlier.action
        return is_latest and is_same_kind and not is_undoing and _is_typing(old.source, new.source)


def change_of(loss: Loss, now: float, author: Author, sequence: int = 0) -> Change:
    old, new = loss
    after = (new,) if new else ()
    return Change(change_id(), now, action_of(loss), author, (old,), after, sequence=sequence)


def action_of(loss: Loss) -> Action:
    old, new = loss
    if new is None:
        return "remove"
    is_moved = old.name is not None and old.identity != new.identity
    return "rename" if is_moved and _unnamed_text(old) == _unnamed_text(new) else "replace"


def is_removal(old: Entry, new: Entry | None = None) -> bool:
    """Whether an entry has gone, or what another file held for it: its pointer or its record."""
    if new is None:
        return True
    has_lost_pointer = bool(old.pointer) and new.live and not new.pointer
    return old.id == new.id and (has_lost_pointer or (bool(old.meta) and not new.meta))


def find_losses(
    were: Mapping[str, Entry], contents: Contents, new_ids: Collection[str]
) -> Iterator[Loss]:
    """Each of the versions `were` that has lost text in `contents`, with what it became.

    An edited fact and a renamed note come back under one of the `new_ids`.
    """
    if not were:
        return
    came = [contents.entries[id] for id in sorted(new_ids)]
    notes = {_unnamed_text(note): note for note in came if note.name is not None and note.text}
    facts = [entry for entry in came if entry.name is None]
    can_pair = len(facts) * len(were) <= _MOST_PAIRS
    for old in sorted(were.values(), key=lambda entry: (entry.path, entry.line)):
        new = contents.entries.get(old.id) or contents.twin_of(old)
        if new is None and old.name is not None:
            new = notes.pop(_unnamed_text(old), None)
        elif new is None and _is_still_written(old, contents):
            continue
        elif new is None and can_pair:
            nearby = (fact for fact in facts if fact.path == old.path and _is_edit(old, fact))
            if new := max(nearby, key=lambda fact: _likeness(old, fact), default=None):
                facts.remove(new)
        if new is None or _has_lost_text(old, new):
            yield old, new


def _unnamed_text(note: Entry) -> str:
    """What stays the same in a rename, which rewrites any link from the note to itself."""
    return note.text.replace(f"[[{note.name}", "[[")


def _is_still_written(fact: Entry, contents: Contents) -> bool:
    """A dead pointer stops being a fact when its note returns, and yet nothing is lost."""
    is_pointer = contents.pointer_on(fact.source) is not None
    return is_pointer and fact.source in contents.document(fact.path).text


def _has_lost_text(old: Entry, new: Entry) -> bool:
    if old.name is None:
        return new.text != old.text
    has_other_pointer = old.live and old.pointer not in ("", new.pointer)
    is_rewritten = new.source != old.source or new.id != old.id or has_other_pointer
    return is_rewritten or is_removal(old, new)


def _is_typing(old: str, new: str) -> bool:
    """Whether next to nothing of `old` is missing from `new`."""
    from rapidfuzz.distance import LCSseq

    start, old_stop, new_stop = changed_span(old, new)
    removed, inserted = old[start:old_stop], new[start:new_stop]
    if len(removed) > _LONGEST_COMPARED:
        return False
    return len(removed) - LCSseq.similarity(removed, inserted[:_LONGEST_COMPARED]) <= _TYPING


def _is_edit(old: Entry, new: Entry) -> bool:
    return new.text.startswith(old.text) or _likeness(old, new) >= _SAME_ENTRY


def _likeness(old: Entry, new: Entry) -> float:
    """Comparing takes quadratic time, so long texts are judged by their two ends."""
    from rapidfuzz import fuzz

    half = _LONGEST_COMPARED // 2
    a, b = (text[:half] + text[half:][-half:] for text in (old.text, new.text))
    return fuzz.ratio(a, b)
