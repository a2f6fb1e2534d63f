"""Candidates: lessons that wait outside the tiers until someone accepts or discards them."""

import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from hme_ls.dialects import candidate_file
from hme_ls.dialects.contents import Edit
from hme_ls.engine.changes import write
from hme_ls.engine.changes.transaction import Transaction, check_writable, transact
from hme_ls.engine.conversations.retries import Retry
from hme_ls.engine.stores.workspace import Mount, Workspace
from hme_ls.errors import Refusal
from hme_ls.model import Candidate, Place, Scope
from hme_ls.storage import files
from hme_ls.text.document import Document

MOST_CANDIDATES = 30


class _Queue(NamedTuple):
    folder: str
    place: Place | None
    """The store that the folder is in. Without one, it is in our own state."""
    accepted_folder: str | None = None
    """Where that store keeps a candidate once it has become a note."""


class _Queued(NamedTuple):
    candidate: Candidate
    document: Document
    queue: _Queue


def waiting(workspace: Workspace) -> list[Candidate]:
    """Oldest first."""
    return [queued.candidate for queued in _queued(workspace)]


def accepted(mount: Mount) -> list[Candidate]:
    """The ones that a store keeps after they have become notes."""
    if (folder := mount.contents.accepted_folder) is None:
        return []
    found = _read(_Queue(folder, mount.place))
    return [item.candidate for item in found if item.candidate.name.startswith("pending-")]


def count(workspace: Workspace) -> int:
    return sum(name.endswith(".md") for q in _queues(workspace) for name in files.names(q.folder))


def capture(workspace: Workspace, retry: Retry) -> Candidate | None:
    """Queue a retry, unless it is already waiting. A full queue lets go of our oldest."""
    settings = workspace.settings
    if not (settings.auto_pending and settings.enabled) or settings.read_only:
        return None
    queued = _queued(workspace)
    if any(set(retry.signature) <= set(item.candidate.text.split("\n")) for item in queued):
        return None
    queue = _queues(workspace)[0]
    name = f"pending-{round(workspace.now * 1000)}-{secrets.token_hex(3)}.md"
    path, session = os.path.join(queue.folder, name), workspace.author.session
    candidate = Candidate(name, retry.describe(), session, retry.events, workspace.now, path)
    _put(workspace, queue, path, candidate_file.render(candidate))
    ours = [
        item for item in queued if item.queue == queue and "\n- Worked: " in item.candidate.text
    ]
    for item in ours[: max(len(ours) + 1 - MOST_CANDIDATES, 0)]:
        _put(workspace, queue, item.document.path, None)
    return candidate


def accept(workspace: Workspace, name: str, scope: Scope, content: write.Content) -> write.Written:
    """Turn a candidate into a note with its provenance. Without text, it says what was captured."""
    candidate, document, queue = _find(workspace, name)
    content = content._replace(
        text=content.text or candidate.text,
        evidence=content.evidence or "A tool call failed, and worked after this change.",
    )

    def plan(transaction: Transaction) -> write.Written:
        written = write.add(transaction, "note", scope, content)
        transaction.other_edits.append((Edit(document.path, document, None), None))
        if queue.accepted_folder:
            kept = os.path.join(queue.accepted_folder, candidate.name)
            if not os.path.exists(kept):
                transaction.other_edits.append((Edit(kept, None, document), None))
        return written

    author = replace(workspace.author, session=candidate.session, events=candidate.events)
    written = transact(workspace.by(author), plan)
    if not written.is_changed:
        discard(workspace, name)
    return written


def discard(workspace: Workspace, name: str) -> Candidate:
    check_writable(workspace)
    queued = _find(workspace, name)
    _put(workspace, queued.queue, queued.document.path, None)
    return queued.candidate


def _put(workspace: Workspace, queue: _Queue, path: str, text: str | None) -> None:
    workspace.state.rewrite(path, lambda _: text, queue.place)
    workspace.notes(workspace.nearest_scope).store.announce([path], workspace.client)


def _find(workspace: Workspace, name: str) -> _Queued:
    queued = _queued(workspace)
    for item in queued:
        if item.candidate.name in (name, f"{name}.md"):
            return item
    names = ", ".join(item.candidate.name for item in queued[-5:]) or "none"
    raise Refusal("no-match", f"No candidate has that name. Waiting now: {names}.")


def _queues(workspace: Workspace) -> list[_Queue]:
    """The folders that hold candidates. New ones go to the first."""
    if not workspace.mounts:
        return []
    home = workspace.notes(workspace.nearest_scope)
    queues = [
        _Queue(folder, mount.place, mount.contents.accepted_folder)
        for mount in workspace
        if (folder := mount.contents.candidates_folder)
    ]
    facts = next(mount for mount in workspace if mount.contents.holds_facts)
    ours = _Queue(os.path.join(facts.store.state_folder, "pending"), None)
    return sorted([ours, *queues], key=lambda queue: queue.place != home.place)


def _queued(workspace: Workspace) -> list[_Queued]:
    found = [item for queue in _queues(workspace) for item in _read(queue)]
    return sorted(found, key=lambda item: item.candidate.captured)


def _read(queue: _Queue) -> Iterator[_Queued]:
    for name in files.names(queue.folder):
        with suppress(files.Unreadable):
            if name.endswith(".md") and (document := files.read(os.path.join(queue.folder, name))):
                yield _Queued(candidate_file.parse(document), document, queue)
