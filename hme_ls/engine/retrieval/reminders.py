"""Reminders: the entries that a prompt, a failure or a file calls for, and the model has not seen.

How likely an entry is to matter is decided in `relevance`. This module decides what is searched
for, and what is held back although it matches.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from hme_ls.engine.conversations.records import Record, fingerprint
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.retrieval import relevance
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry

MOST_ENTRIES = 3
_CONSIDERED = 12
"""More than are shown, since the best matches may all have been seen."""
_CALLS_ITSELF_SUPERSEDED = re.compile(
    r"\W{0,6}(?:status\W{1,4})?(?:superseded|obsolete|deprecated|已废弃|已过时|已作废)(?:\s+by\b|\s*[^\w\s]|$)",
    re.IGNORECASE,
)


class Audience(NamedTuple):
    """What the model that would be reminded has before it."""

    record: Record
    has_in_view: Callable[[Entry], bool]
    """Whether an entry's line in a core or an index is in the model's context."""


def for_text(
    workspace: Workspace, audience: Audience, text: str, cause: relevance.Cause
) -> list[relevance.Match]:
    """What a prompt, or a failed command with its output, brings to mind. Best first."""
    matches = relevance.rank(workspace, text, cause, _CONSIDERED).matches
    return _unseen(workspace, audience, filter(_is_strong_enough, matches))


def _is_strong_enough(match: relevance.Match) -> bool:
    """Someone retired an archived note, whereas the archive is simply where a fact is kept."""
    is_retired = match.entry.name is not None and not match.entry.live
    return match.very_strong if is_retired else match.strong


def _unseen(
    workspace: Workspace, audience: Audience, matches: Iterable[relevance.Match]
) -> list[relevance.Match]:
    """The first few matches that are news to the model, each text once."""
    chosen: dict[str, relevance.Match] = {}
    for match in matches:
        entry = match.entry
        if not _is_known(workspace, audience, entry) and not _is_superseded(workspace, entry):
            chosen.setdefault(fingerprint(entry), match)
        if len(chosen) == MOST_ENTRIES:
            break
    return list(chosen.values())


def _is_known(workspace: Workspace, audience: Audience, entry: Entry) -> bool:
    """Whether the model has read or written the entry, or sees all of it in the snapshot."""
    if audience.record.has_seen(entry):
        return True
    is_whole_in_its_line = entry.name is None or entry.text in entry.pointer
    if is_whole_in_its_line and audience.has_in_view(entry):
        return True
    written = Heat(workspace.mount_of(entry), workspace.now).with_provenance(entry)
    is_own = written.session is not None and written.session == workspace.author.session
    return is_own and written.updated >= audience.record.compacted


def _is_superseded(workspace: Workspace, entry: Entry) -> bool:
    return entry.name is not None and any(
        map(_CALLS_ITSELF_SUPERSEDED.match, (entry.description, entry.text))
    )
