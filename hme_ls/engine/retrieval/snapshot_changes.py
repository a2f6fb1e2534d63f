"""What has changed since an earlier snapshot, whose lines are kept under its revision."""

import os
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.engine.retrieval.snapshot_sections import Quoted
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.storage import derived

_KEPT_REVISIONS = 200
_MOST_CHANGES = 40


def keep(workspace: Workspace, revision: str, record: bytes) -> None:
    """Revisions outlive the process, so that a resumed conversation only gets what is new."""
    revisions = _revisions(workspace)
    is_new = not os.path.exists(revisions.path(revision))
    if is_new and revisions.write(revision, record, last_purge=workspace.last_purge):
        names = revisions.names()
        if len(names) > 2 * _KEPT_REVISIONS:
            with suppress(OSError):
                names.sort(key=lambda name: os.path.getmtime(revisions.path(name)))
                for name in names[:-_KEPT_REVISIONS]:
                    revisions.discard(name)


def kept(workspace: Workspace, revision: str) -> list[Quoted] | None:
    is_ours = revision.isalnum() and len(revision) == 16
    record = _revisions(workspace).read(revision) if is_ours else None
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(record, type=list[Quoted]) if record else None
    return None


def render(workspace: Workspace, earlier: list[Quoted], now: list[Quoted]) -> list[str]:
    """A paragraph for each section and kind of change. Each line comes with its headings."""
    changes = [
        (what, line)
        for what, line in _changes(workspace, earlier, now)
        if not _is_own(workspace, line)
    ]
    groups: dict[str, list[Quoted]] = {}
    for what, line in changes[:_MOST_CHANGES]:
        groups.setdefault(f"## {line.section}: {what}" if line.section else "", []).append(line)
    parts = ["\n".join([title, *_in_context(lines)]).strip() for title, lines in groups.items()]
    if len(changes) > _MOST_CHANGES:
        parts.append(f"{len(changes) - _MOST_CHANGES} more changes; `recall` finds what holds now.")
    return parts


def _in_context(lines: list[Quoted]) -> Iterator[str]:
    shown: tuple[str, ...] = ()
    for line in lines:
        chain = (*line.under, line.text)
        is_continued = shown[: len(line.under)] == line.under
        yield from [line.text] if is_continued else chain
        shown = chain


def _changes(
    workspace: Workspace, earlier: list[Quoted], now: list[Quoted]
) -> Iterator[tuple[str, Quoted]]:
    before, after = _by_meaning(earlier), _by_meaning(now)
    shown = {id for line in now for id in line.ids}
    for key, line in before.items():
        # A line that only cooled off and left the view is still true.
        is_hidden = any((e := workspace.get(id)) and e.live and id not in shown for id in line.ids)
        if key not in after and line.section and not is_hidden:
            yield "no longer there", line
    for key, line in after.items():
        if key not in before:
            yield "new", line
        elif before[key].notes != line.notes:
            yield "rewritten, read again before use", line


def _by_meaning(lines: list[Quoted]) -> dict[tuple[str, ...], Quoted]:
    """A line under other headings is another line. A heading only counts with what is under it."""
    headings = {(line.section, *line.under) for line in lines}
    keyed = (((line.section, *line.under, line.text), line) for line in lines)
    return {key: line for key, line in keyed if line.ids or key not in headings}


def _is_own(workspace: Workspace, line: Quoted) -> bool:
    """Whether the conversation that asks made this change, and so knows of it."""
    session = workspace.author.session
    if not session:
        return False
    for id in line.ids:
        mount = workspace.mounts.get(id[:TAG_LENGTH])
        origin = mount.store.history.origins().get(id) if mount else None
        if origin and origin.author.session == session:
            return True
    return False


def _revisions(workspace: Workspace) -> derived.Derived:
    return derived.Derived(workspace.state, derived.SNAPSHOTS, workspace.state.root)
