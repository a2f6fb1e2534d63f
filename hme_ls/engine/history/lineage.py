"""Which changes concern one entry, through its edits, renames and promotions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hme_ls.engine.entries import lookup, timeline
from hme_ls.engine.entries.lookup import Target
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.errors import Refusal
from hme_ls.model import Change, Entry
from hme_ls.storage.history.external_edits import OUTSIDE
from hme_ls.text.names import fold_name


class Lineage(NamedTuple):
    """An entry, with all that it was made from and all that was made from it."""

    entries: list[Entry]
    """Those that exist now."""
    changes: list[Change]
    """Newest first."""

    @property
    def versions(self) -> list[Entry]:
        return self.entries + [e for change in self.changes for e in change.after + change.before]


class _Life(NamedTuple):
    """One use of an id. A fact that is reworded, and later typed anew, has had two."""

    id: str
    name: str | None
    number: int


class Tracer:
    """Follows entries through `changes`, which are newest first."""

    def __init__(self, workspace: Workspace, changes: Sequence[Change]) -> None:
        self._workspace, self._changes = workspace, changes
        self._reuses: Counter[str] = Counter()
        self._lives: dict[str, set[_Life]] = {}
        """By the id of each change, the lives that it concerns."""
        self._concerning: dict[_Life, list[Change]] = defaultdict(list)
        vacated: set[str] = set()  # The ids that a reworded fact or a renamed note has left.
        for change in reversed(changes):
            sources, results = ({e.id for e in side} for side in (change.before, change.after))
            reused = vacated & (sources if change.action == "rollback" else sources | results)
            self._reuses.update(reused)
            vacated -= sources | results
            if results:
                vacated |= sources - results
            self._lives[change.id] = set(map(self._latest_life, change.before + change.after))
            for life in self._lives[change.id]:
                self._concerning[life].append(change)
        # An id that is back without a change that says so was typed anew.
        self._reuses.update(filter(workspace.get, vacated))

    def trace(self, versions: Iterable[Entry]) -> Lineage:
        """The lineage of the entries that these are versions of.

        That another program turned one fact into another is only a guess from their likeness. It
        joins their changes, but does not make a fact that exists now one of the `entries`.
        """
        lives = set(map(self._life, versions))
        reached, certain = self._reach(lives, guessing=True), self._reach(lives, guessing=False)
        existing = filter(None, map(self._workspace.get, sorted({life.id for life in certain})))
        return Lineage(
            [entry for entry in existing if self._latest_life(entry) in certain],
            [change for change in self._changes if self._lives[change.id] & reached],
        )

    def _latest_life(self, entry: Entry) -> _Life:
        return _Life(entry.id, entry.name, self._reuses[entry.id])

    def _life(self, version: Entry) -> _Life:
        latest = self._latest_life(version)
        if present(self._workspace, version):
            return latest
        earlier = (latest._replace(number=number) for number in range(latest.number, -1, -1))
        return next((life for life in earlier if life in self._concerning), latest)

    def _reach(self, lives: set[_Life], *, guessing: bool) -> set[_Life]:
        reached, waiting = set(lives), list(lives)
        while waiting:
            for change in self._concerning.get(waiting.pop(), ()):
                if guessing or not _is_guess(change):
                    waiting += self._lives[change.id] - reached
                    reached |= self._lives[change.id]
        return reached


def trace(workspace: Workspace, target: Target, *, strictly: bool = False) -> Lineage:
    """The lineage of the entry that `target` means, which need not exist any more."""
    changes = timeline.log(workspace)
    return Tracer(workspace, changes).trace(
        [identify(workspace, target, changes, strictly=strictly)]
    )


def identify(
    workspace: Workspace, target: Target, changes: Sequence[Change], *, strictly: bool = False
) -> Entry:
    """The entry that `target` means, as it is now or else as it last was.

    An exact match beats a looser one even if it is gone, and the project's beats a global one.
    `strictly`, a part of a text must not fit two entries, whether or not they still exist.
    """
    target = lookup.interpret(workspace, target)
    versions = [e for c in changes for e in c.before] + [e for c in changes for e in c.after]
    past = list(filter(target.admits, versions))
    exact = [version for version in past if _is_exactly(workspace, target, version)]
    loose = exact or _loose_matches(target, past)
    try:
        entry = lookup.find(workspace, target)
    except Refusal as refusal:
        if not (exact or (loose and refusal.reason == "no-match")):
            raise
        entry = loose[0]
    is_exact = _is_exactly(workspace, target, entry)
    if exact and (not is_exact or (entry.scope, exact[0].scope) == ("global", "project")):
        return exact[0]
    if not is_exact and target.name and loose and not _is_called(workspace, entry, target.name):
        return loose[0]
    if not is_exact and target.old_text and (strictly or not present(workspace, entry)):
        related = {version.id for version in Tracer(workspace, changes).trace([entry]).versions}
        rivals = {e.id: e for e in loose if e.id not in related and e.text != entry.text}
        if rivals:
            raise lookup.ambiguity(target, [entry, *rivals.values()])
    return entry


def present(workspace: Workspace, version: Entry) -> Entry | None:
    """The entry that `version` is a version of, unless it is gone or another has its id."""
    entry = workspace.get(version.id)
    return entry if entry and entry.name == version.name else None


def _is_guess(change: Change) -> bool:
    is_about_fact = all(entry.name is None for entry in change.before)
    return change.author == OUTSIDE and change.action == "replace" and is_about_fact


def _is_exactly(workspace: Workspace, target: Target, entry: Entry) -> bool:
    if target.id:
        return entry.id == target.id
    if target.name:
        name = lookup.unwrapped(target.name)
        return name == entry.name or lookup.is_at(workspace, entry, name)
    return entry.text == target.old_text


def _is_called(workspace: Workspace, entry: Entry, name: str) -> bool:
    return present(workspace, entry) is not None and lookup.is_called(workspace, entry, name)


def _loose_matches(target: Target, past: list[Entry]) -> list[Entry]:
    if target.name:
        folded = fold_name(lookup.unwrapped(target.name))
        return [entry for entry in past if entry.name and fold_name(entry.name) == folded]
    if target.old_text:
        return lookup.by_text(
            [e for e in past if lookup.may_match_text(target, e)], target.old_text
        )
    return []
