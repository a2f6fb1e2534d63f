"""Which entries cite what the code no longer has. Only `wait` waits for the answer."""

import math
import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hme_ls.engine.codebase.codebase import Codebase
from hme_ls.engine.codebase.resolving import Resolved, Stale, resolve, sole_files, stale_among
from hme_ls.engine.codebase.tracker import Tracker
from hme_ls.engine.entries.ages import Ages
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.model import Entry
from hme_ls.storage.store import Store
from hme_ls.text.lines import one_line

CODE = "stale-path"
_MOST_NAMED = 3


class Staleness(NamedTuple):
    gone: tuple[Stale, ...] = ()
    changed: tuple[str, ...] = ()
    """The cited files that have changed since the entry was last written."""

    @property
    def remark(self) -> str:
        """For a model, such as "gone: a.py (now b.py); changed since this was written: c.py"."""
        lists = {
            "gone": list(map(_with_destination, self.gone)),
            "changed since this was written": list(self.changed),
        }
        return one_line("; ".join(f"{k}: {_first_few(v)}" for k, v in lists.items() if v))


class StaleEntry(NamedTuple):
    entry: Entry
    gone: tuple[Stale, ...]


def of(workspace: Workspace, entry: Entry) -> Staleness:
    """What has become of the things that a fact or a live note cites."""
    if not is_wanted(workspace) or (tracker := follow(workspace)) is None:
        return Staleness()
    found = _resolved(workspace, tracker, entry)
    codebase, files = tracker.codebase, sole_files(found)
    if codebase is None or not files:
        return Staleness(stale_among(found))
    written = _written_by(workspace, codebase, entry)
    changed = tuple(path for path in files if codebase.changed_at(path) > written)
    return Staleness(stale_among(found), changed)


def gone_paths(workspace: Workspace, hits: Sequence[Entry]) -> list[list[str]]:
    """What is gone, as each entry writes it. Far quicker than `of`, which needs their ages."""
    if not is_wanted(workspace) or (tracker := follow(workspace)) is None:
        return [[] for _ in hits]
    found = (_resolved(workspace, tracker, entry) for entry in hits)
    return [[stale.written for stale in stale_among(one)] if one else [] for one in found]


def _resolved(workspace: Workspace, tracker: Tracker, entry: Entry) -> list[Resolved]:
    """An entry's citations as they are on the disk now. Before the first survey, the saved ones."""
    mount = workspace.mount_of(entry)
    cited = tracker.cited_by(mount.contents.tag, entry)
    is_retired = not entry.live and entry.name is not None
    if (cited and not any(cited)) or is_retired or not is_checked(workspace, mount):
        return []
    if tracker.codebase:
        return resolve(tracker.codebase, mount.contents, entry, cited)
    return [
        Resolved(entry.source.index(stale.written), stale.written, stale=stale)
        for stale in _still_cited(entry, tracker.findings.get(entry.id, ()))
        if not (stale.path and os.path.lexists(os.path.join(tracker.root, stale.path)))
    ]


def entries(workspace: Workspace) -> list[StaleEntry]:
    """The live entries that cite something that is gone, those with the most first."""
    if not is_wanted(workspace) or (tracker := follow(workspace)) is None:
        return []
    found = []
    for id, stale in tracker.findings.items():
        entry = workspace.get(id)
        if entry and entry.live and (gone := _still_cited(entry, stale)):
            found.append(StaleEntry(entry, gone))
    return sorted(found, key=lambda stale: (-len(stale.gone), stale.entry.path, stale.entry.line))


def follow(workspace: Workspace, *, needs_code: bool = False) -> Tracker | None:
    """Ask for a fresh look at the code, in the background. None if there is no code to look at."""
    if tracker := _tracker(workspace):
        tracker.needs_code |= needs_code
        has_new_store = not workspace.mounts.keys() <= tracker.known_tags
        if has_new_store or not workspace.background.has(tracker):
            tracker.known_tags.update(workspace.mounts)
            tracker.start(_stores(workspace), workspace.background)
    return tracker


def version(workspace: Workspace) -> int:
    """Grows whenever a citation may have changed its meaning."""
    tracker = _tracker(workspace)
    return tracker.version if tracker else 0


def wait(workspace: Workspace, seconds: float = math.inf) -> None:
    """Bring the results up to date now. The first time, this reads the history of git."""
    if is_wanted(workspace) and (tracker := _tracker(workspace)):
        tracker.wait(_stores(workspace), seconds)


def listen(workspace: Workspace, callback: Callable[[], None]) -> Callable[[], None]:
    """Call `callback`, from any thread, when results change. Returns the way to stop that."""
    tracker = _tracker(workspace)
    listeners = tracker.listeners if tracker else []
    listeners.append(callback)
    return lambda: listeners.remove(callback)


def code_root(workspace: Workspace) -> str | None:
    """The folder that citations are relative to: the worktree, and never the home folder."""
    if (project := workspace.project) is None:
        return None
    if project.checkout:
        return project.checkout.root
    holds_home = f"{workspace.state.home}{os.sep}".startswith(project.root.rstrip(os.sep) + os.sep)
    return None if holds_home else project.root


def is_wanted(workspace: Workspace) -> bool:
    """Switching the diagnostic off also stops the remarks to a model."""
    return CODE not in workspace.settings.disabled_diagnostics


def is_checked(workspace: Workspace, mount: Mount) -> bool:
    """Whether a store is about this project's code. Global ones and other projects' are not."""
    place = mount.place
    if place.scope != "project":
        return False
    is_own = any(place.root == own.root for own in workspace.layout.reasons)
    return is_own or (place.fence is not None and place.fence == code_root(workspace))


def _tracker(workspace: Workspace) -> Tracker | None:
    root, project = code_root(workspace), workspace.project
    if root is None or project is None or not workspace.settings.enabled:
        return None
    return workspace.trackers.of(root, project.checkout, workspace.state, workspace.state_folder)


def _stores(workspace: Workspace) -> dict[str, Store]:
    return {tag: m.store for tag, m in workspace.mounts.items() if is_checked(workspace, m)}


def _still_cited(entry: Entry, found: tuple[Stale, ...]) -> tuple[Stale, ...]:
    return tuple(stale for stale in found if stale.written in entry.source)


def _written_by(workspace: Workspace, codebase: Codebase, entry: Entry) -> float:
    """A time at which the entry was already as it is.

    A note that was committed along with a change to the code is taken to know of that change.
    """
    mount = workspace.mount_of(entry)
    document = mount.contents.document(entry.path)
    age = Ages(mount, workspace.now).age(entry)
    has_own_file = mount.contents.stem(entry) is not None
    committed = codebase.record.committed(document.data) if has_own_file else None
    return max(age.time if age else document.modified, committed or 0)


def _with_destination(stale: Stale) -> str:
    if stale.moved_to is None:
        return stale.written
    return f"{stale.written} ({'now' if stale.is_recorded else 'perhaps now'} {stale.moved_to})"


def _first_few(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
