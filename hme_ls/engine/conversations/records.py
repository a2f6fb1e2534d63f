"""What is known of one conversation: what its model has seen, and what it has lately done."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Literal

import msgspec

from hme_ls.engine.conversations.retries import Retry, ToolCall
from hme_ls.engine.conversations.saved import LIFETIME, Saved
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry, in_context
from hme_ls.text.names import digest, fold_spacing

Cause = Literal["prompt", "failure", "path"]

_KEPT_REMINDERS = 10


class ConversationRecord(msgspec.Struct, omit_defaults=True):
    revision: str | None = None
    """Of the snapshot that the model has. None before the first, and after a compaction."""
    is_just_compacted: bool = False
    """No snapshot has followed the last compaction yet."""
    compacted: float = 0.0
    """When the conversation was last compacted. The next three fields count from then."""
    seen: set[str] = set()
    """The fingerprints of the entries that the model was shown."""
    touched: set[str] = set()
    """The files that it has read or edited, by a digest of their paths."""
    has_seen_digest: bool = False
    calls: list[ToolCall] = []
    """Its latest tool calls, masked and cut short."""
    lessons: set[str] = set()
    """The retries that have worked, by a digest of their signatures."""
    first_prompt: str = ""
    changed_files: list[str] = []

    def has_seen(self, entry: Entry) -> bool:
        return fingerprint(entry) in self.seen

    def see(self, entries: Iterable[Entry]) -> None:
        self.seen.update(map(fingerprint, entries))

    def has_touched(self, path: str) -> bool:
        return digest(path) in self.touched

    def touch(self, path: str) -> None:
        self.touched.add(digest(path))

    def learn(self, retry: Retry) -> bool:
        """Note a retry, and return whether it is the first of its kind."""
        lesson = digest("\n".join(retry.signature))
        is_new = lesson not in self.lessons
        self.lessons.add(lesson)
        return is_new

    def compact(self, now: float) -> None:
        """The host has replaced the history with a summary, so the model has seen nothing."""
        self.is_just_compacted, self.compacted = True, now
        self.forget_what_was_shown()

    def forget_what_was_shown(self) -> None:
        self.revision, self.has_seen_digest = None, False
        self.seen, self.touched = set(), set()


class Reminded(msgspec.Struct):
    """A reminder that was given, for a person who wonders why."""

    at: float
    session: str
    cause: Cause
    trigger: str
    """The start of the prompt or of the failed command, or the path."""
    entries: tuple[str, ...]
    """A note's name, or the start of a fact."""


class _Reminders(msgspec.Struct):
    newest_first: list[Reminded] = []


def fingerprint(entry: Entry) -> str:
    """Goes by the text, so a copy or a moved entry counts as seen, and a rewritten one does not."""
    return digest(fold_spacing(in_context(entry) if entry.name is None else entry.text))


def read(workspace: Workspace, session: str | None) -> ConversationRecord:
    return (
        _file(workspace, session).read() if session and workspace.mounts else ConversationRecord()
    )


def changing(
    workspace: Workspace, session: str | None = None
) -> AbstractContextManager[ConversationRecord]:
    """A conversation's record: by default, that of the one that asks. With no session, a blank."""
    session = session or workspace.author.session
    if not session or not workspace.mounts:
        return nullcontext(ConversationRecord())
    return _file(workspace, session).changing()


def note_seen(workspace: Workspace, entries: Iterable[Entry]) -> None:
    """The conversation that asks has been given these entries, so it needs no reminder of them."""
    if workspace.author.session:
        with changing(workspace) as record:
            record.see(entries)


def note_reminder(workspace: Workspace, reminded: Reminded) -> None:
    with _reminders(workspace).changing() as reminders:
        reminders.newest_first = [reminded, *reminders.newest_first][:_KEPT_REMINDERS]


def last_reminders(workspace: Workspace, limit: int = 5) -> list[Reminded]:
    """Newest first, from all of the project's conversations."""
    given = _reminders(workspace).read().newest_first if workspace.mounts else []
    return [reminded for reminded in given if workspace.now - reminded.at < LIFETIME][:limit]


def file_name(session: str) -> str:
    return f"record-{digest(session, 10)}.json"


def _file(workspace: Workspace, session: str) -> Saved[ConversationRecord]:
    return Saved(workspace, file_name(session), ConversationRecord)


def _reminders(workspace: Workspace) -> Saved[_Reminders]:
    return Saved(workspace, "reminders.json", _Reminders)
