"""Reading history: the log of a workspace, and which of its changes concern one entry."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.dialects.layered.contents import Layered
from hme_ls.engine.entries import lookup
from hme_ls.engine.entries.lookup import Target
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.errors import Refusal
from hme_ls.model import Author, Change, Entry
from hme_ls.storage import files
from hme_ls.storage.history import outline
from hme_ls.text.names import digest, fold_name

_PLUGIN = Author("dsh-layered-memory")

_Life = tuple[str, str | None, int]
"""An id can be used again: by a note in the file of a removed one, or by a fact's old wording."""


class Lineage(NamedTuple):
    """An entry, with all that it was made from and all that was made from it."""

    entries: list[Entry]
    """Those that exist now."""
    changes: list[Change]
    """Newest first."""


def log(workspace: Workspace) -> list[Change]:
    """Every change to the workspace's stores, newest first."""
    changes: dict[str, Change] = {}
    for mount in workspace:
        own = mount.store.history.changes()
        kept = {(e.id, round(change.at * 1000)) for change in own for e in change.before}
        native = (
            c for c in _native_changes(mount) if (c.before[0].id, round(c.at * 1000)) not in kept
        )
        changes |= {change.id: change for change in (*native, *own)}
    return sorted(changes.values(), key=lambda change: change.at)[::-1]


def trace(workspace: Workspace, target: Target) -> Lineage:
    """The lineage of the entry that `target` means, which need not exist any more."""
    changes = log(workspace)
    lives, reuses = _lives(workspace, changes)
    entry = _identify(workspace, target, changes)
    concerning: dict[_Life, list[str]] = defaultdict(list)
    for change_id, concerned in lives.items():
        for life in concerned:
            concerning[life].append(change_id)
    latest = entry.id, entry.name, reuses[entry.id]
    past = (life for life in reversed(concerning) if life[:2] == latest[:2])
    waiting = [latest if present(workspace, entry) else next(past, latest)]
    reached = set(waiting)
    while waiting:
        for change_id in concerning[waiting.pop()]:
            waiting += lives[change_id] - reached
            reached |= lives[change_id]
    existing = filter(None, map(workspace.get, sorted({id for id, _, _ in reached})))
    return Lineage(
        [entry for entry in existing if (entry.id, entry.name, reuses[entry.id]) in reached],
        [change for change in changes if lives[change.id] & reached],
    )


def present(workspace: Workspace, version: Entry) -> Entry | None:
    """The entry that `version` is a version of, unless it is gone or another has its id."""
    entry = workspace.get(version.id)
    return entry if entry and entry.name == version.name else None


def native_versions(mount: Mount, folder: str) -> Iterator[tuple[str, float, Entry]]:
    """The copies that the `layered` dialect keeps in one of its own folders: path, time, entry."""
    contents = mount.contents
    if isinstance(contents, Layered):
        for name in files.names(contents.file(folder)):
            with suppress(files.Unreadable):
                document = files.read(os.path.join(contents.file(folder), name))
                if document and (version := contents.old_version(document)):
                    yield document.path, *version


def _native_changes(mount: Mount) -> Iterator[Change]:
    for path, at, version in native_versions(mount, ".history"):
        yield Change(digest(path), at, "replace", _PLUGIN, (version,), (outline(version),))


def _lives(
    workspace: Workspace, changes: list[Change]
) -> tuple[dict[str, set[_Life]], Counter[str]]:
    """The lives that each change concerns, oldest first, and how often each id was used anew."""
    lives: dict[str, set[_Life]] = {}
    reuses: Counter[str] = Counter()
    reworded: set[str] = set()
    for change in reversed(changes):
        results = {entry.id for entry in change.after}
        if change.action == "add":
            reuses.update(results & reworded)
        if results:
            reworded.update(entry.id for entry in change.before if entry.name is None)
            reworded -= results
        lives[change.id] = {(e.id, e.name, reuses[e.id]) for e in change.before + change.after}
    # Wording that is back without a change that says so was typed anew.
    reuses.update(filter(workspace.get, reworded))
    return lives, reuses


def _identify(workspace: Workspace, target: Target, changes: list[Change]) -> Entry:
    """The entry that `target` means, as it is now or else as it last was."""
    target = lookup.interpret(workspace, target)
    past = [entry for change in changes for entry in change.before if target.admits(entry)]
    found = [entry for entry in past if _is_exactly(workspace, target, entry)]
    try:
        entry = lookup.find(workspace, target)
    except Refusal as refusal:
        if refusal.reason == "no-match" and target.name:
            found = found or [e for e in past if fold_name(e.name or "") == fold_name(target.name)]
        elif refusal.reason == "no-match" and target.old_text:
            found = found or lookup.by_text(past, target.old_text)
        rivals = (e for e in found if e.text != found[0].text and e.id != found[0].id)
        if not found or (not target.name and any(rivals)):
            raise
        return found[0]
    # What was changed last and is gone beats a looser match, and a global one, among the living.
    is_farther = found and (entry.scope, found[0].scope) == ("global", "project")
    is_looser = not _is_exactly(workspace, target, entry)
    return found[0] if found and (is_farther or is_looser) else entry


def _is_exactly(workspace: Workspace, target: Target, entry: Entry) -> bool:
    if target.id:
        return entry.id == target.id
    if target.name:
        mount = workspace.mounts.get(entry.id[:TAG_LENGTH])
        return target.name in (entry.name, mount and mount.contents.stem(entry))
    return entry.text == (target.old_text or "").strip()
