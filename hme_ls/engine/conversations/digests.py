"""Where we left off: one short, private digest of each conversation, made without a model.

A digest's file is named after its time and its session, so the latest is found without reading any.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

import msgspec

from hme_ls.engine.conversations import paths, records, saved
from hme_ls.engine.conversations.records import ConversationRecord
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry
from hme_ls.storage import derived
from hme_ls.storage.state import State
from hme_ls.text import credentials, names
from hme_ls.text.lines import shorten

_MOST_FILES = 20
_PROMPT_LENGTH = 200
_OUTCOME_LENGTH = 500
_MARGIN = 20_000
"""Characters that are masked beyond the part that is kept, so that no credential is cut in two."""
_MOST_KEY_WORDS = 8
_NAMES_THEM = re.compile(
    r"(?:(?:the|our|my|most) )*(?:last|latest|previous|recent) "
    r"(?:session|conversation|chat|work|time)s?\b(?! (?:id|token|cookie))",
    re.IGNORECASE,
)
"""How a search for them starts, as in `last session recent work`."""
_ASKS_ABOUT_THEM = re.compile(
    r"\b(?:(?:last|previous|earlier|recent) (?:session|conversation|chat)s?(?:\W*$|[?,.])"
    r"|our (?:last|previous|earlier) (?:conversation|chat)"
    r"|what (?:did|were|was|have) (?:we|you|I)\b.{0,40}"
    r"\b(?:yesterday|recently|last (?:time|session|week|night)|last\W*$)"
    r"|what (?:were we|was I) (?:working on|doing)\W*$"
    r"|where (?:did |have )?\w+ (?:(?:left|leave) off|stop(?:ped)?\W*$)"
    r"|where were we|from last time)"
    r"|(?:上一?次|上回|昨天).{0,6}(?:[做干聊改]了?(?:什么|啥|到哪)|会话|对话|进度)"
    r"|(?:继续|接着)(?:上次|昨天)",
    re.IGNORECASE,
)


class Digest(msgspec.Struct):
    session: str
    at: float
    branch: str
    prompt: str
    """The conversation's first."""
    outcome: str
    """The end of the last answer, or the start of the host's summary if that is newer."""
    files: list[str]
    """Those that the agent's file tools changed, relative to the workspace."""

    @property
    def when_and_where(self) -> str:
        """Such as `2027-01-02 14:05 on main`, in local time."""
        when = f"{datetime.fromtimestamp(self.at).astimezone():%Y-%m-%d %H:%M}"
        return f"{when} on {self.branch}" if self.branch else when


def note_prompt(workspace: Workspace, record: ConversationRecord, prompt: str) -> None:
    if _are_kept(workspace) and not record.first_prompt:
        record.first_prompt = opening(prompt, _PROMPT_LENGTH)


def note_changed_file(workspace: Workspace, record: ConversationRecord, path: str) -> None:
    """Only the project's own files are listed: the rest are scratch files."""
    if _are_kept(workspace) and (relative := paths.relative(workspace, path)):
        record.changed_files = list(dict.fromkeys([*record.changed_files, relative]))[:_MOST_FILES]


def save(
    workspace: Workspace, record: ConversationRecord, *, answer: str = "", summary: str = ""
) -> None:
    """Write the conversation's digest anew. With neither text, it keeps its earlier outcome."""
    session = workspace.author.session
    if not session or not _are_kept(workspace):
        return
    files, ending = saved.files_of(workspace, derived.DIGESTS), _name_ending(session)
    old_names = [name for name in files.names() if name.endswith(ending)]
    old = saved.decode(files.read(old_names[-1]), Digest) if old_names else None
    checkout = workspace.project and workspace.project.checkout
    outcome = opening(summary, _OUTCOME_LENGTH) or _end(answer, _OUTCOME_LENGTH)
    digest = Digest(
        session=session,
        at=workspace.now,
        branch=checkout.branch() if checkout else "",
        prompt=old.prompt if old and old.prompt else record.first_prompt,
        outcome=outcome or (old.outcome if old else ""),
        files=record.changed_files,
    )
    if not (digest.prompt or digest.outcome or digest.files):
        return
    name = f"{round(digest.at * 1000):015}{ending}"
    if files.write(name, msgspec.json.encode(digest), last_purge=workspace.last_purge):
        for outdated in set(old_names) - {name}:
            files.discard(outdated)


def recent(workspace: Workspace) -> Iterator[Digest]:
    """The project's digests of the last 30 days, newest first."""
    if not workspace.settings.enabled or not workspace.settings.digests:
        return
    files = saved.files_of(workspace, derived.DIGESTS)
    for name in reversed(files.names()):
        digest = saved.decode(files.read(name), Digest)
        if digest and workspace.now - digest.at < saved.LIFETIME:
            yield digest


def earlier(workspace: Workspace) -> Iterator[Digest]:
    """The digests of all conversations but the one that asks, newest first."""
    return (digest for digest in recent(workspace) if digest.session != workspace.author.session)


def sessions_shown(state: State, entries: Sequence[Entry]) -> Iterator[str]:
    """The conversations, in any project, that have a digest and were shown one of the entries."""
    fingerprints = set(map(records.fingerprint, entries))
    for project in state.project_folders():
        digest_files = derived.Derived(state, derived.DIGESTS, project)
        record_files = derived.Derived(state, derived.CONVERSATIONS, project)
        for name in digest_files.names():
            if digest := saved.decode(digest_files.read(name), Digest):
                data = record_files.read(records.file_name(digest.session))
                if (
                    record := saved.decode(data, ConversationRecord)
                ) and fingerprints & record.seen:
                    yield digest.session


def are_asked_for(text: str) -> bool:
    """Whether a prompt or a query is like "What did we do last time?"."""
    start = text[:1000]
    is_key_words = len(start.split()) <= _MOST_KEY_WORDS and _NAMES_THEM.match(start)
    return bool(is_key_words or _ASKS_ABOUT_THEM.search(start))


def latest_line(workspace: Workspace) -> str:
    """One quoted line about the latest other conversation, for the snapshot. Empty if none."""
    digest = next(earlier(workspace), None)
    if digest is None:
        return ""
    parts = digest.when_and_where, shorten(digest.prompt, 80), _end(digest.outcome, 120)
    return "> " + " | ".join(filter(None, parts))


def opening(text: str, size: int) -> str:
    """The start of something said in a conversation, fit to be stored."""
    return shorten(_masked_line(text[: size + _MARGIN]), size)


def _are_kept(workspace: Workspace) -> bool:
    settings = workspace.settings
    return settings.enabled and settings.digests and not settings.read_only


def _name_ending(session: str) -> str:
    return f"-{names.digest(session, 10)}.json"


def _end(text: str, size: int) -> str:
    line = _masked_line(text[-size - _MARGIN :])
    return line if len(line) <= size else f"…{line[1 - size :].lstrip()}"


def _masked_line(text: str) -> str:
    """Masked before it is stored, and eagerly, since nobody chose these words for keeping."""
    return names.fold_spacing(credentials.mask(text, eager=True))
