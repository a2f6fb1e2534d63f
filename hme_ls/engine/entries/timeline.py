"""Every change to a workspace's stores, put together from the history of each."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from operator import attrgetter, itemgetter

from msgspec.structs import replace

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.errors import Refusal
from hme_ls.model import Author, Change, Entry, Place
from hme_ls.storage import files
from hme_ls.storage.history import History
from hme_ls.storage.history.external_edits import OUTSIDE, change_of
from hme_ls.storage.history.versions import Part
from hme_ls.text.names import digest, fold_spacing


def log(
    workspace: Workspace, limit: int | None = None, among: Sequence[History] | None = None
) -> list[Change]:
    """The latest `limit` changes, or all, newest first. `among` are other histories to read."""
    changes = joined(among or histories(workspace), limit)
    kept = {(e.id, round(change.at * 1000)) for change in changes for e in change.before}
    for mount in workspace:
        foreign = _foreign_changes(mount)
        changes += [c for c in foreign if (c.before[0].id, round(c.at * 1000)) not in kept]
    return sorted(changes, key=attrgetter("sequence"), reverse=True)[:limit]


def histories(workspace: Workspace) -> list[History]:
    """That of each store, and of the stores that went before it, such as a removed worktree's."""
    own = [mount.store.history for mount in workspace]
    places = [(m, place) for m in workspace for place in workspace.former_places(m.place)]
    return own + [_former_history(workspace, mount, place) for mount, place in places]


def joined(
    histories: Sequence[History], limit: int | None = None, ids: Sequence[str] | None = None
) -> list[Change]:
    """Whole changes, newest first. Each store keeps only its own part of a change."""
    parts: dict[str, list[Part]] = defaultdict(list)
    for history in histories:
        latest = history.change_ids()[-limit:] if limit else None
        for part in history.parts(latest if ids is None else list(dict.fromkeys(ids))):
            parts[part.change.id].append(part)
    in_view = {history.key[:TAG_LENGTH] for history in histories}
    changes = (_whole(group, in_view) for group in parts.values())
    return sorted(changes, key=attrgetter("sequence"), reverse=True)


def latest_change(workspace: Workspace, entry: Entry) -> Change | None:
    origin = workspace.mount_of(entry).store.history.origins().get(entry.id)
    found = joined([m.store.history for m in workspace], ids=[origin.change]) if origin else []
    return found[0] if found else None


def made_by_call(workspace: Workspace, call: str) -> list[Change]:
    """The changes that one request has made, oldest first."""
    own = [mount.store.history for mount in workspace]
    ids = [id for history in own for id in history.change_ids(call)]
    return [c for c in reversed(joined(own, ids=ids)) if not is_undone(workspace, c)]


def is_undone(workspace: Workspace, change: Change) -> bool:
    """Whether things already stand as they did before the change."""
    results = {entry.id for entry in change.after} - {entry.id for entry in change.before}
    stands = (any(m.contents.has_unchanged(e) for m in workspace) for e in change.before)
    return all(stands) and not any(map(workspace.get, results))


def mentioning(changes: Iterable[Change], query: str) -> list[Change]:
    """The changes whose names and whole texts, before or after, have every word of `query`."""
    words = fold_spacing(query).casefold().split()

    def has_words(change: Change) -> bool:
        texts = (f"{entry.name or ''}\n{entry.text}" for entry in change.before + change.after)
        whole = "\n".join([change.action, change.author.name, *texts]).casefold()
        return all(word in whole for word in words)

    return list(filter(has_words, changes))


def foreign_versions(mount: Mount, folder: str) -> Iterator[tuple[str, float, Entry]]:
    """The old versions that a dialect keeps in a folder of its own: path, time and entry."""
    for name in files.names(folder):
        with suppress(files.Unreadable):
            document = files.read(os.path.join(folder, name), mount.place.fence)
            if document and (version := mount.contents.old_version(document)):
                yield document.path, *version


def _foreign_changes(mount: Mount) -> Iterator[Change]:
    """What the dialect's own program has replaced, which has only the clock to order it by."""
    if folder := mount.contents.history_folder:
        author = Author(mount.contents.other_writer)
        for path, at, version in foreign_versions(mount, folder):
            id = digest(os.path.basename(path))
            yield Change(id, at, "replace", author, (version,), (version,), sequence=int(at * 1e6))


def _whole(parts: list[Part], in_view: set[str]) -> Change:
    def ordered(placed: Iterable[tuple[int, Entry]]) -> tuple[Entry, ...]:
        return tuple(entry for _, entry in sorted(placed, key=itemgetter(0)))

    change = parts[0].change
    return replace(
        change,
        before=ordered(
            e for p in parts for e in zip(p.before_positions, p.change.before, strict=True)
        ),
        after=ordered(
            e for p in parts for e in zip(p.after_positions, p.change.after, strict=True)
        ),
        elsewhere=tuple(tag for tag in change.elsewhere if tag not in in_view),
    )


def _former_history(workspace: Workspace, mount: Mount, place: Place) -> History:
    """The history of a store that is gone, told as if its entries had been `mount`'s.

    Whatever it held that `mount` never has is logged as removed, so a rollback brings it here.
    """
    history = History(workspace.state, place.key, mount.place.root, mount.contents.tag)
    with suppress(OSError, Refusal):
        history.take_in_older_format()
        if history.seen_versions():
            with history.locked():
                last, now = history.seen_versions(), workspace.now
                lost = (entry for entry in last.values() if not mount.store.history.holds(entry))
                numbered = enumerate(lost, history.next_sequence(now))
                history.record(
                    [change_of((e, None), now, OUTSIDE, n) for n, e in numbered], (), last
                )
    return history
