"""Reminders: the entries that a prompt, a failure or a file calls for, and the model has not seen.

How likely an entry is to matter is decided in `relevance`, and what it cites in `citations`. This
module decides what is held back although it matches.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from hme_ls.engine.changes import move
from hme_ls.engine.citations import cited_files
from hme_ls.engine.conversations import paths
from hme_ls.engine.conversations.records import Cause, ConversationRecord, fingerprint
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.retrieval import file_rules, relevance
from hme_ls.engine.retrieval.file_rules import SHORT_ENTRY
from hme_ls.engine.retrieval.relevance import Match
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry

MOST_ENTRIES = 3
_CONSIDERED = 12
"""More than are shown, since the best matches may all have been seen."""
_PATH_IN_PROMPT = re.compile(r"(?<![\w/:.@-])(?:[\w.@-]+/)+[\w.@-]*[\w/]", re.ASCII)
_PROMPT_START = 500
"""Paths further down belong to something that was pasted, and not to the request."""
_LONGEST_PATH = 4096
_COMMON_FILE = re.compile(r"(?:__init__|index|main|mod|lib|README|CLAUDE|AGENTS|SKILL)\.\w+")
_CALLS_ITSELF_SUPERSEDED = re.compile(
    r"\W{0,6}(?:status\W{1,4})?(?:superseded|obsolete|已废弃|已过时|已作废)(?: by\b| ?[^\w ]|$)",
    re.IGNORECASE,
)


class Audience(NamedTuple):
    """The model that would be reminded."""

    record: ConversationRecord
    has_in_view: Callable[[Entry], bool]
    """Whether an entry's line in a core or an index is in its context."""


def find(workspace: Workspace, audience: Audience, text: str, cause: Cause) -> list[Match]:
    """Up to three entries that are news to the model, best first.

    `text` is a prompt, a failed command followed by its output, or a file's path.
    """
    if cause == "path":
        return _news(workspace, audience, _citing(workspace, text[:_LONGEST_PATH]))
    ranked = relevance.rank(workspace, text, cause, _CONSIDERED).matches
    named = _PATH_IN_PROMPT.findall(text[:_PROMPT_START]) if cause == "prompt" else []
    citing = (match for path in named[:MOST_ENTRIES] for match in _citing(workspace, path))
    # A long note that cites a file can wait until the agent opens that file.
    rules = (match for match in citing if len(match.entry.text) <= SHORT_ENTRY)
    return _news(workspace, audience, chain(filter(_is_strong_enough, ranked), rules))


def is_whole_in_its_line(entry: Entry) -> bool:
    """Whether a snapshot that lists an entry shows all of it: a fact, or a note of one line."""
    return entry.name is None or entry.text in entry.pointer


def _is_strong_enough(match: Match) -> bool:
    """Someone retired an archived note, whereas the archive is simply where a fact is kept."""
    is_retired = match.entry.name is not None and not match.entry.live
    return match.very_strong if is_retired else match.strong


def _citing(workspace: Workspace, path: str) -> Iterator[Match]:
    """The entries that cite a file, facts first: a fact that cites one is about nothing else.

    The rules that mean it in another way follow.
    """
    path = paths.absolute(workspace, path)
    found = cited_files.citing(workspace, path, include_archive=True)
    for citing in sorted(found, key=lambda citing: citing.entry.name is not None):
        if not _is_in_passing(citing):
            offset = max(citing.entry.text.find(citing.written), 0)
            yield Match(citing.entry, score=1.0, likelihood=1.0, offset=offset)
    if relative := paths.relative(workspace, path):
        for entry in file_rules.about(workspace, relative):
            yield Match(entry, score=1.0, likelihood=1.0)


def _is_in_passing(citing: cited_files.Citing) -> bool:
    """Whether a long note merely uses a word that many paths have, like `scripts/` or `main.py`."""
    entry, cited = citing.entry, citing.written
    if len(entry.text) <= SHORT_ENTRY or cited in entry.description:
        return False
    if citing.by == "folder":
        return "/" not in cited.strip("./")
    return citing.by == "name" and bool(_COMMON_FILE.fullmatch(cited))


def _news(workspace: Workspace, audience: Audience, matches: Iterable[Match]) -> list[Match]:
    """The first few matches that still hold and that the model does not know, each text once."""
    chosen: dict[str, Match] = {}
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
    if is_whole_in_its_line(entry) and audience.has_in_view(entry):
        return True
    written = Heat(workspace.mount_of(entry), workspace.now).with_provenance(entry)
    is_own = written.session is not None and written.session == workspace.author.session
    return is_own and written.updated >= audience.record.compacted


def _is_superseded(workspace: Workspace, entry: Entry) -> bool:
    says_so = any(map(_CALLS_ITSELF_SUPERSEDED.match, (entry.description, entry.text)))
    return says_so or move.is_superseded(workspace, entry)
