"""The entries that may say the same as another, or the opposite. Only a reader can tell which.

Nothing here loads the model. It is used if a search has loaded it.
"""

import heapq
from collections.abc import Iterator
from operator import itemgetter
from typing import TYPE_CHECKING

from hme_ls.embedding.entry_texts import texts_to_encode
from hme_ls.engine.entries.heat import Heat
from hme_ls.engine.retrieval import meaning
from hme_ls.engine.retrieval.meaning import Meaning
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry

if TYPE_CHECKING:
    from hme_ls.search.vectors import Closeness

NEAR_DUPLICATE = 0.85
_MOST = 3
_CANDIDATES = 6
_LIKELY = 0.5
_LONGEST_COMPARED = 600
_MOST_TOKENS = 64
_MOST_PAIRED = 300
"""Upkeep asks this many of the latest entries for their closest, among all."""
_PAIRED_IN_A_STEP = 8
_NEAR_DUPLICATE_CANDIDATES = 16

Pair = tuple[Entry, Entry, float]


def closest(workspace: Workspace, entry: Entry) -> list[Entry]:
    """Up to three other entries in force, from any tier and scope, likeliest first."""
    known = meaning.if_loaded(workspace)
    closeness = known.closeness(_subject(entry)[1], _MOST_TOKENS) if known else None
    return [other for other, _ in _likely(workspace, entry, closeness)]


def close_pairs(workspace: Workspace) -> Iterator[Pair]:
    """The pairs that `closest` would bring together, each once, likeliest first."""
    pairs = [pair for step in close_pairs_in_steps(workspace) for pair in step]
    return iter(sorted(pairs, key=itemgetter(2), reverse=True))


def close_pairs_in_steps(workspace: Workspace) -> Iterator[list[Pair]]:
    """The same pairs in any order, a few milliseconds' work at a time."""
    known, heats = meaning.if_loaded(workspace), [Heat(m, workspace.now) for m in workspace]
    dated = (
        (heat.updated(entry), entry.line, entry.id)
        for mount, heat in zip(workspace, heats, strict=True)
        for entry in filter(_is_in_force, mount.contents.entries.values())
    )
    latest = list(
        filter(None, (workspace.get(id) for *_, id in heapq.nlargest(_MOST_PAIRED, dated)))
    )
    seen = set()
    for start in range(0, len(latest), _PAIRED_IN_A_STEP):
        step = []
        for entry in latest[start : start + _PAIRED_IN_A_STEP]:
            for other, chance in _likely(workspace, entry, _stored_closeness(known, entry)):
                if (other.id, entry.id) not in seen:
                    seen.add((entry.id, other.id))
                    step.append((other, entry, chance))
        yield step


def near_duplicates(workspace: Workspace, entry: Entry) -> list[Entry]:
    """The other entries that have nearly all the same words, most alike first."""
    from hme_ls.search.ranking import most_alike
    from hme_ls.search.similarity import similarity

    ids = most_alike(meaning.word_indexes(workspace), entry.text, _NEAR_DUPLICATE_CANDIDATES)
    others = filter(None, (workspace.get(id) for id in ids if id != entry.id))
    alike = [(other, similarity(entry.text, other.text)) for other in others]
    alike.sort(key=itemgetter(1), reverse=True)
    return [other for other, share in alike if share >= NEAR_DUPLICATE]


def _likely(
    workspace: Workspace, entry: Entry, closeness: "Closeness | None"
) -> list[tuple[Entry, float]]:
    from hme_ls.search import likelihood, ranking

    def accept(id: str) -> bool:
        return id != entry.id and (other := workspace.get(id)) is not None and _is_in_force(other)

    indexes, words = meaning.word_indexes(workspace), _subject(entry)[0]
    hits = ranking.search(indexes, words, _CANDIDATES, accept, closeness=closeness, is_typed=False)
    chances = [(workspace.get(hit.key), likelihood.same_subject(hit.signals)) for hit in hits]
    likely = [(other, chance) for other, chance in chances if other and chance >= _LIKELY]
    return sorted(likely, key=itemgetter(1), reverse=True)[:_MOST]


def _subject(entry: Entry) -> tuple[str, str]:
    words = f"{entry.name or ''}\n{entry.description}\n{entry.text}"[:_LONGEST_COMPARED]
    return words, texts_to_encode(entry)[0]


def _stored_closeness(known: Meaning | None, entry: Entry) -> "Closeness | None":
    for store in known.stores if known else ():
        if known and len(vectors := store.index.vectors(entry.id)):
            return known.closeness_to(vectors[0])
    return None


def _is_in_force(entry: Entry) -> bool:
    """A fact in the archive still holds. An archived note has been retired."""
    return entry.live or entry.name is None
