"""Where we left off: one short, private digest of each conversation, made without a model."""

import os
from datetime import datetime

import msgspec

from hme_ls.engine.conversations import saved
from hme_ls.engine.conversations.records import LIFETIME, Record
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.storage.path_cache import PathCache
from hme_ls.text import credentials
from hme_ls.text.lines import shorten
from hme_ls.text.names import fold_spacing

_MOST_DIGESTS = 200
_MOST_FILES = 20
_PROMPT_LENGTH = 200
_OUTCOME_LENGTH = 500
_MARGIN = 20_000
"""Characters that are masked beyond the part that is kept, so that no credential is cut in two."""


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


class _Digests(msgspec.Struct):
    newest_first: list[Digest] = []


def are_kept(workspace: Workspace) -> bool:
    settings = workspace.settings
    return settings.enabled and settings.digests and not settings.read_only


def note_prompt(workspace: Workspace, record: Record, prompt: str) -> None:
    if are_kept(workspace) and not record.first_prompt:
        record.first_prompt = _start(prompt, _PROMPT_LENGTH)


def note_changed_file(workspace: Workspace, record: Record, path: str) -> None:
    """Only the project's own files are listed: the rest are scratch files."""
    root = os.path.join(workspace.project.workspace, "") if workspace.project else None
    if are_kept(workspace) and root and path.startswith(root):
        relative = path.removeprefix(root).replace(os.sep, "/")
        record.changed_files = list(dict.fromkeys([*record.changed_files, relative]))[:_MOST_FILES]


def save(workspace: Workspace, record: Record, *, answer: str = "", summary: str = "") -> None:
    """Write the conversation's digest anew. With neither text, it keeps its earlier outcome."""
    session = workspace.author.session
    outcome = _start(summary, _OUTCOME_LENGTH) or _end(answer, _OUTCOME_LENGTH)
    if not session or not are_kept(workspace) or not (record.first_prompt or outcome):
        return
    with _file(workspace).changing() as digests:
        kept = {digest.session: digest for digest in _unexpired(workspace, digests)}
        earlier = kept.pop(session, None)
        digest = Digest(
            session=session,
            at=workspace.now,
            branch=_branch(workspace),
            prompt=record.first_prompt,
            outcome=outcome or (earlier.outcome if earlier else ""),
            files=record.changed_files,
        )
        digests.newest_first = [digest, *kept.values()][:_MOST_DIGESTS]


def recent(workspace: Workspace) -> list[Digest]:
    """The project's digests, newest first."""
    settings = workspace.settings
    if not settings.enabled or not settings.digests:
        return []
    return _unexpired(workspace, _file(workspace).read())


def earlier(workspace: Workspace) -> list[Digest]:
    """The digests of all conversations but the one that asks, newest first."""
    return [digest for digest in recent(workspace) if digest.session != workspace.author.session]


def latest_line(workspace: Workspace) -> str:
    """One quoted line about the latest other conversation, for the snapshot. Empty if none."""
    for digest in earlier(workspace):
        parts = digest.when_and_where, shorten(digest.prompt, 80), _end(digest.outcome, 120)
        return "> " + " | ".join(filter(None, parts))
    return ""


def _unexpired(workspace: Workspace, digests: _Digests) -> list[Digest]:
    return [digest for digest in digests.newest_first if workspace.now - digest.at < LIFETIME]


def _start(text: str, size: int) -> str:
    return shorten(fold_spacing(credentials.mask(text[: size + _MARGIN], eager=True)), size)


def _end(text: str, size: int) -> str:
    line = fold_spacing(credentials.mask(text[-size - _MARGIN :], eager=True))
    return line if len(line) <= size else f"…{line[1 - size :].lstrip()}"


def _branch(workspace: Workspace) -> str:
    checkout = workspace.project and workspace.project.checkout
    return checkout.branch(PathCache()) if checkout else ""


def _file(workspace: Workspace) -> saved.Saved[_Digests]:
    return saved.Saved(os.path.join(saved.folder(workspace), "digests.json"), _Digests)
