"""The entries that may say the same as another, or the opposite."""

from collections.abc import Iterator

from hme_ls.engine.retrieval.relevance import rank
from hme_ls.engine.stores.workspace import Workspace
from hme_ls.model import Entry

_MOST = 3


def closest(workspace: Workspace, entry: Entry) -> list[Entry]:
    """Up to three other entries in force, from any tier and scope, best first."""

    def accept(other: Entry) -> bool:
        return other.id != entry.id and _is_in_force(other)

    matches = rank(workspace, entry.text, "prompt", _MOST, accept).matches
    return [match.entry for match in matches if match.strong]


def close_pairs(workspace: Workspace) -> Iterator[tuple[Entry, Entry, float]]:
    """Each pair of entries that `closest` would bring together, once, likeliest first."""
    from hme_ls.search.similarity import similar_pairs

    entries = {entry.id: entry for entry in workspace.entries() if _is_in_force(entry)}
    pairs = similar_pairs({id: entry.text for id, entry in entries.items()}, 0.45)
    for first, second, likeness in sorted(pairs, key=lambda pair: -pair[2]):
        yield entries[first], entries[second], likeness


def _is_in_force(entry: Entry) -> bool:
    """A fact in the archive still holds. An archived note has been retired."""
    return entry.live or entry.name is None
