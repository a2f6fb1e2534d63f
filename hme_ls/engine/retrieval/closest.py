"""The entries that may say the same as another, or the opposite. Only a reader can tell which.

Nothing here loads the model. It is used if a search has loaded it.
"""

import heapq
import re
from collections.abc import Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

from hme_ls.dialects.contents import TAG_LENGTH
from hme_ls.embedding.entry_texts import texts_to_encode
from hme_ls.engine.entries.ages import Ages
from hme_ls.engine.retrieval import meaning
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry

if TYPE_CHECKING:
    from hme_ls.search.vectors import Closeness

NEAR_DUPLICATE = 0.85
"""The share of their words that two entries have in common."""

_MOST_CLOSEST = 3
_LIKELY = 0.5
_LIKELY_UNASKED = 0.85
"""For upkeep, which tries hundreds of entries, and so would list each one's false alarms."""
_CANDIDATES = 6
_DUPLICATE_CANDIDATES = 16
_SUBJECT_LENGTH = 400
_SUBJECT_TOKENS = 64
_MOST_PAIRED = 300
"""Upkeep asks this many of the latest entries for their closest, among all."""
_PAIRED_IN_A_STEP = 8
_WIKI_LINK = re.compile(r"\[\[[^\]\n]*\]\]")

Pair = tuple[Entry, Entry, float]


class Neighbours(NamedTuple):
    closest: list[Entry]
    """Up to three other entries in force, from any tier and scope, likeliest first."""
    near_duplicate: Entry | None
    """Another entry of the same store that has nearly all the same words."""


def neighbours(workspace: Workspace, entry: Entry) -> Neighbours:
    """What to show beside an entry that has just been written. A write never waits for long."""
    if any(mount.indexer.is_slow_to_build() for mount in workspace):
        meaning.start_indexing(workspace)
        return Neighbours([], None)
    known = meaning.if_loaded(workspace)
    closeness = known.closeness(texts_to_encode(entry)[0], _SUBJECT_TOKENS) if known else None
    likely = [other for other, _ in _likely(workspace, entry, closeness)]
    same_store = [other for other in likely if other.id[:TAG_LENGTH] == entry.id[:TAG_LENGTH]]
    return Neighbours(
        list(filter(_is_in_force, likely))[:_MOST_CLOSEST],
        next(iter(_nearly_same(entry, same_store)), None),
    )


def close_pairs_in_steps(workspace: Workspace) -> Iterator[list[Pair]]:
    """The likeliest of the pairs that `neighbours` finds, each once, in short steps."""
    known, latest = meaning.if_loaded(workspace), _latest(workspace)
    seen = set()
    for start in range(0, len(latest), _PAIRED_IN_A_STEP):
        step = []
        for entry in latest[start : start + _PAIRED_IN_A_STEP]:
            closeness = known.closeness_to_entry(entry.id) if known else None
            for other, chance in _likely(workspace, entry, closeness):
                is_new = (other.id, entry.id) not in seen
                if chance >= _LIKELY_UNASKED and is_new and _is_in_force(other):
                    seen.add((entry.id, other.id))
                    step.append((other, entry, chance))
        yield step


def near_duplicates(workspace: Workspace, entry: Entry) -> list[Entry]:
    """The other entries of any store that have nearly all the same words, most alike first."""
    from hme_ls.search.ranking import most_alike

    ids = most_alike(meaning.word_indexes(workspace), entry.text, _DUPLICATE_CANDIDATES)
    return _nearly_same(entry, [e for id in ids if id != entry.id and (e := workspace.get(id))])


def _likely(
    workspace: Workspace, entry: Entry, closeness: "Closeness | None"
) -> list[tuple[Entry, float]]:
    """The entries that are probably on the same subject, and how probably, likeliest first."""
    from hme_ls.search import likelihood, ranking

    hits = ranking.search(
        meaning.word_indexes(workspace),
        _subject(entry),
        _CANDIDATES,
        entry.id.__ne__,
        closeness=closeness,
        is_typed=False,
    )
    chances = [(workspace.get(hit.key), likelihood.same_subject(hit.signals)) for hit in hits]
    likely = [(other, chance) for other, chance in chances if other and chance >= _LIKELY]
    likely = [pair for pair in likely if not _is_only_linked(entry, pair[0])]
    return sorted(likely, key=itemgetter(1), reverse=True)


def _subject(entry: Entry) -> str:
    """What an entry is about. A link to another note says that this one is about something else."""
    start = _WIKI_LINK.sub("", entry.text[:_SUBJECT_LENGTH])
    description = "" if entry.description in start else entry.description
    return f"{entry.name or ''}\n{description}\n{start}"


def _is_only_linked(one: Entry, other: Entry) -> bool:
    """Whether one links to the other, and so shares its name without being on its subject."""
    return f"[[{one.name}]]" in other.text or f"[[{other.name}]]" in one.text


def _nearly_same(entry: Entry, others: list[Entry]) -> list[Entry]:
    from hme_ls.search.similarity import similarity

    size = len(entry.text)
    sized = (other for other in others if size / 2 <= len(other.text) <= size * 2)
    alike = [(other, similarity(entry.text, other.text)) for other in sized]
    alike.sort(key=itemgetter(1), reverse=True)
    return [other for other, share in alike if share >= NEAR_DUPLICATE]


def _latest(workspace: Workspace) -> list[Entry]:
    dated: list[tuple[float, int, Entry]] = []
    for mount in workspace:
        updated, entries = Ages(mount, workspace.now).updated, mount.contents.entries.values()
        dated += [(updated(entry), entry.line, entry) for entry in filter(_is_in_force, entries)]
    return [entry for *_, entry in heapq.nlargest(_MOST_PAIRED, dated, key=itemgetter(0, 1))]


def _is_in_force(entry: Entry) -> bool:
    """A fact in the archive still holds. An archived note has been retired."""
    return entry.live or entry.name is None
